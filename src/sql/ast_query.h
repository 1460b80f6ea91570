// The syntax tree of queries and of the items of FROM; see sql/ast.h.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "sql/ast_expr.h"

namespace tammar::internal::ast {

struct Alias {
  Name name;
  Names columns;
};

struct Sample {
  /// A kNumber.
  ExprPtr size;
  bool is_percent = false;
  /// "reservoir", "bernoulli", "system", or empty.
  std::string method;
  std::optional<int64_t> seed;
  Span span;
};

/// A table, a view or a CTE. A path in single quotes is one part that `is_quoted`.
struct NamedTable {
  Names path;
  /// `AT (VERSION => value)` or `AT (TIMESTAMP => value)`, with that word as the alias.
  std::optional<Item> at;
  /// Whether the text that holds this name was trusted; see Source::Trusted. It is kept in the node
  /// because a view or a macro is bound as a part of another text.
  bool is_trusted = false;
};

struct TableFunction {
  /// A kCall.
  ExprPtr call;
  bool with_ordinality = false;
  /// As in NamedTable.
  bool is_trusted = false;
};

struct Join {
  enum class Kind : uint8_t { kInner, kLeft, kRight, kFull, kSemi, kAnti };
  /// kCross is CROSS JOIN or a comma, which binds more loosely than JOIN.
  enum class Method : uint8_t { kCondition, kCross, kNatural, kAsof, kPositional };

  Kind kind = Kind::kInner;
  Method method = Method::kCondition;
  TableRefPtr left;
  TableRefPtr right;
  ExprPtr on;
  Names using_columns;
};

/// `keys IN (entries)`, `keys IN (query)`, `keys IN an_enum`, or bare keys.
struct PivotField {
  Exprs keys;
  /// With several keys, each is a `row` call. A bare word is still a kName.
  std::vector<Item> entries;
  QueryPtr query;
  Name enum_name;
};

/// The PIVOT clause after a table. The statement is `SELECT * FROM` one of these.
struct Pivot {
  TableRefPtr source;
  std::vector<PivotField> fields;
  std::vector<Item> aggregates;
  std::optional<Names> group_by;
};

/// The UNPIVOT clause after a table. The statement is `SELECT * FROM` one of these.
struct Unpivot {
  TableRefPtr source;
  /// With several values, each is a `row` call.
  std::vector<Item> entries;
  /// The columns that it makes. A statement without INTO has "name" and "value" here.
  Name label;
  Names values;
  bool includes_nulls = false;
};

/// The names of variables are in upper case unless they were quoted.
struct MatchRecognize {
  enum class Rows : uint8_t { kOne, kAll, kAllOmitEmpty, kAllWithUnmatched };
  enum class Skip : uint8_t { kPastLastRow, kToNextRow, kToFirst, kToLast };

  TableRefPtr source;
  Exprs partition;
  std::vector<OrderKey> order;
  /// RUNNING and FINAL are calls of `running` and `final`.
  std::vector<Item> measures;
  Rows rows = Rows::kOne;
  Skip skip = Skip::kPastLastRow;
  Name skip_variable;
  /// The pattern's text, in the form that ops/pattern/syntax.h parses.
  Name pattern;
  ExprPtr within;
  std::vector<std::pair<Name, Names>> subsets;
  /// Each alias is a variable.
  std::vector<Item> define;
};

/// An item of FROM. The alternative TableRefPtr is a join in brackets that has an alias or a sample
/// of its own. LATERAL is not recorded, since every item can see those before it.
struct TableRef {
  std::variant<NamedTable, TableFunction, QueryPtr, TableRefPtr, Join, Pivot, Unpivot,
               MatchRecognize>
      node;
  Alias alias;
  std::optional<Sample> sample;
  Span span;
};

/// One element of GROUP BY.
struct Grouping {
  /// kKeys is a key, or several or none in brackets. The parts of kRollup and kCube are all kKeys.
  enum class Kind : uint8_t { kKeys, kRollup, kCube, kSets };

  Kind kind = Kind::kKeys;
  Exprs keys;
  std::vector<Grouping> parts;
  Span span;
};

/// `FROM t` alone, and `TABLE t`, select `*`.
struct Select {
  bool distinct = false;
  Exprs distinct_on;
  std::vector<Item> items;
  TableRefPtr from;
  ExprPtr where;
  std::vector<Grouping> group_by;
  bool group_by_all = false;
  /// GROUP BY DISTINCT, which drops repeated grouping sets.
  bool distinct_sets = false;
  ExprPtr having;
  std::vector<std::pair<Name, Window>> windows;
  ExprPtr qualify;
  std::optional<Sample> sample;
};

/// A chain of one and the same kind of UNION is one node, however long. Others have two operands.
struct SetOperation {
  enum class Kind : uint8_t { kUnion, kIntersect, kExcept };

  Kind kind = Kind::kUnion;
  bool all = false;
  bool by_name = false;
  std::vector<QueryPtr> operands;
};

struct Values {
  std::vector<Exprs> rows;
};

/// DESCRIBE, SHOW or SUMMARIZE of a query. A table has become `SELECT * FROM` it.
struct Describe {
  QueryPtr subject;
  bool summarizes = false;
};

struct Show {
  enum class Kind : uint8_t { kTables, kAllTables, kSchemas, kDatabases, kHistory };

  Kind kind = Kind::kTables;
  /// The schema of SHOW TABLES FROM, or the table of DESCRIBE HISTORY.
  Names path;
};

/// One query of a WITH clause. MATERIALIZED is only a hint, and is not recorded.
struct Cte {
  Alias alias;
  QueryPtr query;
  /// The columns and aggregates of USING KEY.
  std::vector<Item> key;
};

struct Limit {
  /// Null for LIMIT ALL, and where there is only an offset.
  ExprPtr count;
  ExprPtr offset;
  bool is_percent = false;
  bool with_ties = false;
};

/// The alternative QueryPtr is a query in brackets, where both it and this one have clauses of
/// their own, as in `(SELECT 1 LIMIT 2) LIMIT 3`.
struct Query {
  std::variant<Select, SetOperation, Values, Describe, Show, QueryPtr> body;
  std::vector<Cte> ctes;
  bool is_recursive = false;
  std::vector<OrderKey> order;
  Limit limit;
  Span span;
};

}  // namespace tammar::internal::ast

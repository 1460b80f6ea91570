// The syntax tree of DuckDB's SQL. It records what was written: no name in it is resolved yet. This
// file has the statements; queries are in ast_query.h, and expressions in ast_expr.h.
//
// Nodes are immutable once parsed, so views, macros and threads can share them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "sql/ast_query.h"

namespace tammar::internal::ast {

enum class ObjectKind : uint8_t { kTable, kView, kSchema, kMacro, kType, kDatabase };

struct ColumnDefinition {
  Name name;
  TypeName type;
  ExprPtr default_value;
  bool is_not_null = false;
  std::string collation;
};

/// One overload of a macro. A scalar macro has a `value`, and a table macro a `query`.
struct Macro {
  struct Parameter {
    Name name;
    std::optional<TypeName> type;
    ExprPtr default_value;
  };

  std::vector<Parameter> parameters;
  ExprPtr value;
  QueryPtr query;
};

struct Create {
  ObjectKind kind = ObjectKind::kTable;
  Names path;
  bool or_replace = false;
  bool if_not_exists = false;
  bool is_temporary = false;
  /// The query of a view or of CREATE TABLE ... AS.
  QueryPtr query;
  /// The span of `query`, including any brackets around it.
  Span query_span;
  Names column_names;
  std::vector<ColumnDefinition> columns;
  /// Names of columns, and calls of transforms.
  Exprs partition_by;
  std::vector<Macro> macros;
  std::optional<TypeName> type;
};

/// DROP, or DETACH, whose kind is kDatabase.
struct Drop {
  ObjectKind kind = ObjectKind::kTable;
  std::vector<Names> paths;
  bool if_exists = false;
  bool cascade = false;
};

struct Insert {
  Names path;
  Names columns;
  bool by_name = false;
  /// Null for DEFAULT VALUES.
  QueryPtr query;
};

/// ADD COLUMN sets `added`. RENAME sets `new_name`, and also `column` if it renames a column.
struct Alter {
  bool is_of_view = false;
  Names path;
  bool if_exists = false;
  std::optional<ColumnDefinition> added;
  bool if_not_exists = false;
  Name column;
  Name new_name;
};

/// One WHEN clause of MERGE.
struct MergeClause {
  enum class When : uint8_t { kMatched, kNotMatched, kNotMatchedBySource };
  enum class Action : uint8_t { kUpdate, kInsert, kDelete, kNothing, kError };
  /// Unless the values are listed, they are the source's columns. kAll is `*`, which does not say
  /// whether they are matched by name or by position.
  enum class Values : uint8_t { kListed, kAll, kByName, kByPosition };

  When when = When::kMatched;
  ExprPtr condition;
  Action action = Action::kDelete;
  Values form = Values::kListed;
  /// Empty for an INSERT that names none.
  Names columns;
  /// An ERROR may have its message here.
  Exprs values;
  Span span;
};

/// UPDATE, DELETE or MERGE. The first two have one clause, for the rows that match. TRUNCATE is a
/// DELETE.
struct Change {
  enum class Kind : uint8_t { kUpdate, kDelete, kMerge };

  Kind kind = Kind::kMerge;
  /// A query without a body, which only holds the statement's CTEs.
  Query with;
  Names path;
  Name alias;
  /// The tables after FROM or USING.
  TableRefPtr source;
  /// The condition after WHERE or ON.
  ExprPtr condition;
  Names using_columns;
  std::vector<MergeClause> clauses;
};

struct Optimize {
  Names path;
};

struct Vacuum {
  Names path;
  std::optional<int64_t> retained_hours;
};

struct Attach {
  ExprPtr location;
  Name name;
  bool or_replace = false;
  bool if_not_exists = false;
  /// These have the same form as Copy::options.
  std::vector<Item> options;
};

/// COPY ... TO. The parser turns a table into `SELECT * FROM` it.
struct Copy {
  QueryPtr query;
  ExprPtr location;
  /// Each alias is an option, and the value is null if it has none. A bare word is a kString, and
  /// a list in brackets is a `row` call.
  std::vector<Item> options;
};

/// SET, or RESET if there is no value. A bare word is a kString. SET TIME ZONE sets "timezone",
/// and USE sets "schema".
struct Set {
  Name name;
  ExprPtr value;
  bool is_variable = false;
};

struct Explain {
  QueryPtr query;
  bool analyze = false;
};

struct Statement {
  std::variant<QueryPtr, Create, Drop, Alter, Insert, Change, Optimize, Vacuum, Attach, Copy, Set,
               Explain>
      node;
  Span span;
};

}  // namespace tammar::internal::ast

// Expression trees. They name columns and functions, and are bound to a schema only when they are
// typed or evaluated, so one tree serves a stream whose types appear with its first batch.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "core/value.h"

namespace tammar::internal {

class Archive;
struct Expr;
struct AggregateCall;
struct AggregateCode;
struct ScalarCode;
using ExprPtr = std::shared_ptr<const Expr>;
using NameSet = std::set<std::string, std::less<>>;

/// A node of an expression tree. It is immutable, and only the functions below make one. Subtrees
/// may be shared.
///
/// Functions have DuckDB's names, in lower case. SQL's operators are calls too:
///   + - * / // % neg ||        = <> < <= > >=   is_distinct_from   is_not_distinct_from
///   and, or (any number of arguments)   not   is_null   is_not_null   like   ilike
///   in(value, item...)   case(when, then, ..., else)   coalesce(value...)
struct Expr {
  enum class Kind : uint8_t {
    kColumn,
    kLiteral,
    kCall,
    kCast,
    kTryCast,
    kAggregate,
    kOuterColumn,
    kLambda,
    kLambdaParameter,
  };
  /// Deeper trees are refused when they are built, so code may recurse over them.
  static constexpr int kMaxDepth = 500;

  Kind kind;
  std::string name;  ///< The name of a column, a function or a lambda's parameter.
  std::vector<ExprPtr> args;
  Value value;  ///< The value of a literal.
  Type type;    ///< The target of a cast, or the type of an outer column.
  std::shared_ptr<const AggregateCall> aggregate;
  /// Set for a call of a function that a user wrote.
  std::shared_ptr<const ScalarCode> code;
  int depth = 1;
  size_t hash = 0;

  bool is(Kind other) const { return kind == other; }
  bool is_call(std::string_view function) const { return kind == Kind::kCall && name == function; }
  /// Compares whole trees.
  friend bool operator==(const Expr& a, const Expr& b);
};

struct NamedExpr {
  std::string name;
  ExprPtr expr;
};

struct SortKey {
  ExprPtr expr;
  bool descending = false;
  bool nulls_first = false;
};

/// function([DISTINCT] args [ORDER BY order]) [FILTER (WHERE filter)]. count(*) has no arguments.
struct AggregateCall {
  std::string function;
  std::vector<ExprPtr> args;
  bool distinct = false;
  ExprPtr filter;
  std::vector<SortKey> order;
  /// Set if a user wrote the function, whose name is then only a label.
  std::shared_ptr<const AggregateCode> code;

  /// Returns a copy with `change` applied to the arguments, the filter and the sort keys.
  AggregateCall Map(const std::function<ExprPtr(const ExprPtr&)>& change) const;
  friend bool operator==(const AggregateCall& a, const AggregateCall& b);
};

/// These let an Archive serialize an Expr where the two types of code are only declared.
void Transfer(Archive& archive, std::shared_ptr<const AggregateCode>& code);
void Transfer(Archive& archive, std::shared_ptr<const ScalarCode>& code);

struct NamedAggregate {
  std::string name;
  AggregateCall call;
};

ExprPtr ColumnRef(std::string name);
ExprPtr Literal(Value value);
/// Nested calls of `and` are flattened into one, and so are those of `or`.
ExprPtr Call(std::string function, std::vector<ExprPtr> args);
ExprPtr UserCall(std::shared_ptr<const ScalarCode> code, std::vector<ExprPtr> args);
ExprPtr CastTo(ExprPtr value, Type type);
ExprPtr TryCastTo(ExprPtr value, Type type);
/// Wraps an aggregate call. It cannot be evaluated: ExtractAggregates must take it out of the tree
/// first.
ExprPtr AggregateRef(AggregateCall call);
/// A column of an enclosing query. Cannot be evaluated: see plan/subquery.h.
ExprPtr OuterColumnRef(std::string name, Type type);
/// An argument of a function such as list_transform. Its `args` are the parameters, then the body.
ExprPtr Lambda(const std::vector<std::string>& parameters, ExprPtr body);
/// Refers to the innermost lambda that has a parameter of this name.
ExprPtr LambdaParameter(std::string name);

/// Returns a reference to each column, under the column's own name.
std::vector<NamedExpr> ColumnRefs(const std::vector<std::string>& names);

/// Returns the AND of `conjuncts`, or TRUE if there are none.
ExprPtr Conjunction(std::vector<ExprPtr> conjuncts);
/// Splits an AND into its operands. A null pointer and TRUE have none.
std::vector<ExprPtr> Conjuncts(const ExprPtr& predicate);

/// Applies `change` to each direct child. Returns `expr` itself if none changed.
ExprPtr MapChildren(const ExprPtr& expr, const std::function<ExprPtr(const ExprPtr&)>& change);
/// Applies `rewrite` to every node, after its children have been rewritten. A shared subtree is
/// rewritten once, or a tree built by `x = x + x` in a loop would take exponential time.
ExprPtr RewriteBottomUp(const ExprPtr& expr, const std::function<ExprPtr(const ExprPtr&)>& rewrite);
/// Replaces the columns that `replacements` names.
ExprPtr Substitute(const ExprPtr& expr, const std::map<std::string, ExprPtr>& replacements);
/// Whether `test` holds for any node, inside aggregates too.
bool AnyNode(const ExprPtr& expr, const std::function<bool(const Expr&)>& test);
void CollectColumns(const ExprPtr& expr, NameSet& names);
NameSet ColumnsOf(const ExprPtr& expr);

/// Replaces each aggregate in `expr` by a reference to its entry in `aggregates`, which is added,
/// under a name that begins with '#', unless an equal one is there. Refuses nested aggregates.
ExprPtr ExtractAggregates(const ExprPtr& expr, std::vector<NamedAggregate>& aggregates);

}  // namespace tammar::internal

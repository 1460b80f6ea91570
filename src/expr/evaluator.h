// Types and evaluates expressions, with DuckDB's semantics and result types.
#pragma once

#include <memory>

#include "core/batch.h"
#include "expr/expr.h"

namespace tammar::internal {

/// Throws a query error for an unknown column or function, a wrong argument or an aggregate.
/// What depends on a column of unknown type is unknown, and only its names are checked.
Type TypeOf(const ExprPtr& expr, const Schema& schema);

/// Of all scalar functions and operators, sorted.
std::vector<std::string> FunctionNames();

/// Whether `expr` may give another value each time, like random().
bool IsVolatile(const ExprPtr& expr);

/// False only if no row of `schema` can make `expr` raise an error, so that it is safe to evaluate
/// on rows that an earlier filter or join would have removed.
bool CanFail(const ExprPtr& expr, const Schema& schema);

/// `expr` has no columns, and its type is not nested. Throws what evaluation throws.
Value EvaluateConstant(const ExprPtr& expr);

/// Computes expressions for batches of one schema. Constant parts and equal subtrees are computed
/// once, and functions of one dictionary column once an entry. An error is raised only for a row
/// that SQL evaluates: never for a null, an unused entry, or a CASE branch not taken.
/// Holds caches, so each channel has its own.
class Evaluator {
 public:
  Evaluator(const std::vector<ExprPtr>& exprs, const Schema& schema);
  Evaluator(Evaluator&&) noexcept;
  Evaluator& operator=(Evaluator&&) noexcept;
  ~Evaluator();

  const std::vector<Type>& types() const;
  /// A column for each expression. A bare column comes back as it is, still encoded.
  std::vector<Column> Evaluate(const Batch& batch);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// A condition on batches of one schema. A conjunct that can fail sees only the rows that passed
/// those before it. Holds caches, so each channel has its own.
class Predicate {
 public:
  /// Throws a query error unless `condition` is boolean or null.
  Predicate(const ExprPtr& condition, const Schema& schema);
  Predicate(Predicate&&) noexcept;
  Predicate& operator=(Predicate&&) noexcept;
  ~Predicate();

  /// The rows for which the condition is true, ascending; nullptr if that is all of them.
  IndicesPtr Select(const Batch& batch);

  Batch Filter(Batch batch) {
    const IndicesPtr rows = Select(batch);
    return rows ? batch.Select(rows) : std::move(batch);
  }

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tammar::internal

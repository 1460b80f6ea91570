// Types and evaluates expressions, with DuckDB's semantics and result types.
#pragma once

#include <memory>

#include "core/batch.h"
#include "expr/expr.h"

namespace tammar::internal {

/// Returns the type of `expr`. Throws a query error for an unknown column or function, a wrong
/// argument or an aggregate. An expression over a column of unknown type has an unknown type, and
/// only its names are checked.
Type TypeOf(const ExprPtr& expr, const Schema& schema);

/// Returns the names of all scalar functions and operators, sorted.
std::vector<std::string> FunctionNames();

/// Whether `expr` may give another value each time, like random().
bool IsVolatile(const ExprPtr& expr);

/// False only if no row of `schema` can make `expr` raise an error, so that it is safe to evaluate
/// on rows that an earlier filter or join would have removed.
bool CanFail(const ExprPtr& expr, const Schema& schema);

/// `expr` must use no columns, and its type must not be nested. Throws what evaluation throws.
Value EvaluateConstant(const ExprPtr& expr);

/// Computes expressions for batches of one schema. Constant parts and equal subtrees are computed
/// once, and a function of one dictionary column is computed once for each entry. Only a row that
/// SQL evaluates can raise an error: never a null, an unused entry, or a CASE branch that is not
/// taken. It holds caches and is not thread-safe, so each channel has its own.
class Evaluator {
 public:
  Evaluator(const std::vector<ExprPtr>& exprs, const Schema& schema);
  Evaluator(Evaluator&&) noexcept;
  Evaluator& operator=(Evaluator&&) noexcept;
  ~Evaluator();

  const std::vector<Type>& types() const;
  /// Returns a column for each expression. A bare column comes back as it is, still encoded.
  std::vector<Column> Evaluate(const Batch& batch);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// A condition on batches of one schema. A conjunct that can fail sees only the rows that passed
/// those before it. It holds caches and is not thread-safe, so each channel has its own.
class Predicate {
 public:
  /// Throws a query error unless `condition` is boolean or null.
  Predicate(const ExprPtr& condition, const Schema& schema);
  Predicate(Predicate&&) noexcept;
  Predicate& operator=(Predicate&&) noexcept;
  ~Predicate();

  /// Returns the rows for which the condition is true, in ascending order, or null if it is true
  /// for all.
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

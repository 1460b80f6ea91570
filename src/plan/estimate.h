// Cardinality estimation: how many rows a plan gives, and how many distinct values its columns
// have. The estimates start from the tables' statistics, and assume that values are uniform and
// that conditions are independent. Only the speed of a query depends on them.
#pragma once

#include "plan/rewrite.h"

namespace tammar::internal {

/// With fewer rows than this, one thread finishes before a plan that spreads them pays off.
inline constexpr double kManyRows = 1 << 17;

struct ColumnEstimate {
  double distinct = 1;
  /// The number of distinct values before conditions on other columns removed rows.
  double domain = 1;
  double null_share = 0;
  /// The least and the greatest value. They are null for text, and where they are not known.
  Value min;
  Value max;
  /// The node that made the column, and that node's rows before any filter.
  const Plan* origin = nullptr;
  double origin_rows = 1;
};

struct Estimate {
  double rows = 1;
  std::map<std::string, ColumnEstimate, std::less<>> columns;

  /// Estimates an expression over these columns.
  ColumnEstimate Of(const ExprPtr& expr) const;
};

/// Estimates plans and caches the results, which keeps the plans alive. Not thread-safe.
class Estimator {
 public:
  const Estimate& Of(const PlanPtr& plan);

 private:
  std::unordered_map<PlanPtr, Estimate> known_;
};

/// The share of rows for which all of `conjuncts` are true.
double Selectivity(const Exprs& conjuncts, const Estimate& input);

using KeyEstimates = std::vector<std::pair<ColumnEstimate, ColumnEstimate>>;

/// The share of all pairs of rows in which each pair of columns is equal.
double KeySelectivity(const KeyEstimates& keys);

/// The rows that a join emits for each left row, leaving aside unmatched right ones. A right semi
/// or anti join counts as a left one: the caller swaps the sides.
double JoinGrowth(JoinKind kind, const KeyEstimates& keys, double right_rows,
                  double residual_selectivity);

/// The average number of rows of `side` that have the same join key. `own` is &JoinKey::left or
/// &JoinKey::right, whichever `side` is.
double RowsPerKey(const Estimate& side, const std::vector<JoinKey>& keys, ExprPtr JoinKey::* own);

/// Multiplies the values of a map whose keys are the addresses of nodes. It takes them in ascending
/// order, since otherwise the rounding would depend on the addresses, and ties between plans would
/// fall differently in each run.
template <class Key>
double ProductOfValues(const std::map<Key, double>& factors) {
  std::multiset<double> ascending;
  for (const auto& [key, factor] : factors) ascending.insert(factor);
  double product = 1;
  for (const double factor : ascending) product *= factor;
  return product;
}

/// The approximate size of a row of `schema`.
double RowBytes(const Schema& schema);

}  // namespace tammar::internal

// Guesses at the size of a plan's result. Only the speed of a query depends on them.
#pragma once

#include "plan/rewrite.h"

namespace tammar::internal {

/// One thread gets through fewer rows sooner than a plan that spreads them could start.
inline constexpr double kManyRows = 1 << 17;

struct ColumnEstimate {
  double distinct = 1;
  /// How many values it could have, before conditions on other columns removed rows.
  double domain = 1;
  double null_share = 0;
  /// The bounds of numbers and times.
  Value min;
  Value max;
  /// The node that made the column, and that node's rows before any filter.
  const Plan* origin = nullptr;
  double origin_rows = 1;
};

struct Estimate {
  double rows = 1;
  std::map<std::string, ColumnEstimate, std::less<>> columns;

  /// `expr` reads only these columns.
  ColumnEstimate Of(const ExprPtr& expr) const;
};

/// Remembers its answers, and keeps the plans alive.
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

/// How many rows of `side` agree in its sides of `keys`, on average.
double RowsPerKey(const Estimate& side, const std::vector<JoinKey>& keys, ExprPtr JoinKey::* own);

/// For a map by the addresses of nodes. It multiplies in ascending order, since rounding that went
/// by addresses would break ties between plans differently in each run.
template <class Key>
double ProductOfValues(const std::map<Key, double>& factors) {
  std::multiset<double> ascending;
  for (const auto& [key, factor] : factors) ascending.insert(factor);
  double product = 1;
  for (const double factor : ascending) product *= factor;
  return product;
}

/// What a row of `schema` takes, roughly.
double RowBytes(const Schema& schema);

}  // namespace tammar::internal

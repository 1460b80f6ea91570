#include "physical/hot_keys.h"

#include <algorithm>

#include "plan/sample.h"

namespace tammar::internal {
namespace {

SampledKeys SampleKeys(const PlanPtr& side, const std::vector<JoinKey>& keys,
                       ExprPtr JoinKey::* of_side, Estimator& estimator) {
  // The driver reads the sample alone, so it must stay small beside what the workers read.
  constexpr double kRowsForItem = 4 << 20;
  constexpr double kMinItems = 4;
  constexpr double kMaxItems = 32;
  Exprs exprs;
  for (const JoinKey& key : keys) exprs.push_back(key.*of_side);
  const double rows = estimator.Of(side).rows;
  const double items = std::clamp(rows / kRowsForItem, kMinItems, kMaxItems);
  return {rows, SharesOfHashes(Sample(side, std::move(exprs), static_cast<size_t>(items)))};
}

}  // namespace

std::vector<uint64_t> HotKeys(const SampledKeys& left, const SampledKeys& right, int shards) {
  // A key is hot if it adds this much to a worker's fair share of the rows.
  constexpr double kOverload = 0.2;
  // A rarer key is in the sample too few times for its share to be known.
  constexpr double kMinShare = 0.001;
  const double hot_share = std::max(kMinShare, kOverload / shards);
  std::vector<uint64_t> hot;
  for (const auto& [hash, share] : left.shares) {
    const double right_share = right.shares.contains(hash) ? right.shares.at(hash) : 0;
    const double copies = right_share * right.rows * shards;
    if (share >= hot_share && copies < share * left.rows) hot.push_back(hash);
  }
  return hot;
}

std::optional<std::vector<uint64_t>> SampleHotKeys(const Plan& join,
                                                   const std::vector<JoinKey>& keys, int shards,
                                                   Estimator& estimator) {
  const SampledKeys left = SampleKeys(join.inputs[0], keys, &JoinKey::left, estimator);
  if (left.shares.empty()) return std::nullopt;
  // The right side is sampled only if some key could be hot.
  if (HotKeys(left, {}, shards).empty()) return std::vector<uint64_t>();
  return HotKeys(left, SampleKeys(join.inputs[1], keys, &JoinKey::right, estimator), shards);
}

}  // namespace tammar::internal

#pragma once

#include "graph/adaptive.h"
#include "ops/exchange/hold.h"
#include "physical/requirements.h"

namespace tammar::internal {

/// The inputs of a join's exchange.
inline constexpr int kProbeInput = 0;
inline constexpr int kBuildInput = 1;

/// Roughly how many bytes it takes to send and to hold this many rows.
double BytesToSend(double rows, const Schema& schema);

/// The ways to bring a join's two sides together on a cluster, and the choice among them.
struct JoinExchange {
  Partitioner::Kind kind = Partitioner::Kind::kHash;
  int shards = 1;
  std::vector<std::string> left_keys;
  std::vector<std::string> right_keys;
  /// See Partitioner::hot_keys.
  std::vector<uint64_t> hot_keys;

  // The rest is for a choice at run time.
  /// The most bytes that the right side may have to be broadcast.
  double broadcast_limit = 0;
  /// Whether hot keys are to be found among the first rows of the left side.
  bool samples_keys = false;
  /// The estimated rows of the two sides.
  double left_rows = 0;
  double right_rows = 0;

  /// These two return the partitioner of each input. Under a broadcast, left rows stay where they
  /// are.
  std::vector<Partitioner> Broadcasting() const;
  std::vector<Partitioner> Partitioned() const;

  /// What each channel that feeds `input` has to report.
  HoldOptions HoldOf(int input, Parallelism parallelism) const;
  /// See ExchangePlanner.
  std::optional<ExchangePlan> Plan(std::span<const InputStatistics> inputs) const;
};

}  // namespace tammar::internal

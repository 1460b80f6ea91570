#include "physical/join_exchange.h"

#include "physical/hot_keys.h"
#include "plan/sample.h"

namespace tammar::internal {
namespace {

constexpr double kBytesOfRow = 8;

SampledKeys KeysOf(const InputStatistics& input, double estimated_rows) {
  const auto seen = static_cast<double>(input.rows);
  SampledKeys keys{.rows = input.is_complete() ? seen : std::max(seen, estimated_rows)};
  for (const ChannelStatistics& report : input.reports) {
    for (const auto& [hash, share] : SharesOfHashes(report.sample.columns)) {
      keys.shares[hash] += share * static_cast<double>(report.rows) / seen;
    }
  }
  return keys;
}

}  // namespace

double BytesToSend(double rows, const Schema& schema) {
  return rows * (kBytesOfRow + RowBytes(schema));
}

std::vector<Partitioner> JoinExchange::Broadcasting() const {
  return {{}, {.kind = Partitioner::Kind::kEachShard, .shards = shards}};
}

// A worker's channels share one table, so a row has only to reach the right worker.
std::vector<Partitioner> JoinExchange::Partitioned() const {
  const Partitioner left{.kind = kind,
                         .keys = left_keys,
                         .shards = shards,
                         .chooses_shard = true,
                         .hot_keys = hot_keys};
  Partitioner right = left;
  right.keys = right_keys;
  right.copies_hot_keys = !hot_keys.empty();
  return {left, right};
}

HoldOptions JoinExchange::HoldOf(int input, Parallelism parallelism) const {
  constexpr size_t kWatchedRows = 1 << 15;
  constexpr size_t kSampleRows = 8192;
  constexpr size_t kMinSampleRows = 16;
  HoldOptions hold;
  if (input == kBuildInput) {
    hold.byte_limit = static_cast<size_t>(broadcast_limit);
    hold.row_limit = static_cast<size_t>(broadcast_limit / kBytesOfRow);
  } else {
    hold.reports = samples_keys;
    hold.row_limit = kWatchedRows;
  }
  if (!samples_keys) return hold;
  hold.sampled = input == kBuildInput ? right_keys : left_keys;
  hold.sample_rows = std::max(kMinSampleRows, kSampleRows / parallelism.channels());
  return hold;
}

std::optional<ExchangePlan> JoinExchange::Plan(std::span<const InputStatistics> inputs) const {
  const InputStatistics& left = inputs[kProbeInput];
  const InputStatistics& right = inputs[kBuildInput];
  const double bytes =
      static_cast<double>(right.bytes) + kBytesOfRow * static_cast<double>(right.rows);
  const bool is_large = right.has_reached_limit() || bytes > broadcast_limit;
  if (!is_large && !right.is_complete()) return std::nullopt;
  const std::string size =
      Cat("the right side has ", right.is_complete() ? "" : "at least ", right.rows, " rows");
  if (!is_large) return ExchangePlan{Broadcasting(), size + ", so it is copied to each worker"};

  JoinExchange chosen = *this;
  if (samples_keys) {
    // Half the channels are enough, since those that get few rows may not report until the end.
    const ptrdiff_t at_limit = std::ssize(left.reports) - left.complete_reports;
    const bool is_known =
        left.is_complete() || (at_limit > 0 && 2 * std::ssize(left.reports) >= left.channels);
    if (!is_known) return std::nullopt;
    chosen.hot_keys = HotKeys(KeysOf(left, left_rows), KeysOf(right, right_rows), shards);
  }
  const std::string hot =
      chosen.hot_keys.empty() ? "" : Cat("; ", chosen.hot_keys.size(), " hot spread");
  return ExchangePlan{chosen.Partitioned(), Cat(size, ", so both sides are partitioned", hot)};
}

}  // namespace tammar::internal

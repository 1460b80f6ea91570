#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/archive.h"
#include "core/batch.h"

namespace tammar::internal {

/// Rows for one target channel.
struct RoutedBatch {
  int target;
  Batch batch;
};

/// Cuts the order of some keys into consecutive ranges. Immutable.
class KeyRanges : public Portable {
 public:
  /// out[i] = the number of the range that row i of `keys` lies in.
  virtual void Assign(std::span<const Column> keys, size_t rows, uint32_t* out) const = 0;
};

/// How an edge routes rows from its source channels to its T target channels.
struct Partitioner {
  enum class Kind : uint8_t {
    /// Whole batches. A source with several targets serves them round robin.
    kPassThrough,
    kBroadcast,
    /// By the hash of `keys`, whose types must be the same on all edges that have to agree.
    kHash,
    /// A whole number goes to its value mod T, whatever its type. Other keys are hashed in a way
    /// that also agrees across types.
    kModulo,
    /// One numeric key, counted from 1, goes to (key - 1) / (total_range / T), clamped.
    kRange,
    kFunction,
    /// A copy goes to one channel of each of the target's `shards`.
    kEachShard,
    /// A row goes to the shard whose number `ranges` gives its keys. In that shard, all rows of one
    /// source go to one channel, and so keep their order.
    kSortedRanges,
  };
  /// Any channel may call it at any time. Targets out of range are an error.
  using Function = std::function<std::vector<RoutedBatch>(const Batch&, int source, int targets)>;

  Kind kind = Kind::kPassThrough;
  std::vector<std::string> keys;
  int64_t total_range = 0;
  Function function;
  int shards = 1;
  /// With kHash and kModulo: the keys choose only the target's shard, whose channels get outputs
  /// round robin. That suits channels that share their state, as those of a join do.
  bool chooses_shard = false;
  /// With kHash and `chooses_shard`: the hashes of the keys that have too many rows for one shard,
  /// ascending. Such rows stay in the shard of their source. Where there are fewer sources than
  /// shards, each source spreads them over several.
  std::vector<uint64_t> hot_keys;
  /// Every shard gets a copy of the hot keys' rows instead, as the other side of that join needs.
  bool copies_hot_keys = false;
  std::shared_ptr<const KeyRanges> ranges;

  std::string ToString() const;
};

/// Applies a partitioner for one source channel, in two phases. Route assigns rows to partitions,
/// where the sender gathers them. NextTargets then picks the channels for each sealed output. A
/// partition is usually one channel, but it may be a shard, or all shards at once. Not thread-safe.
class Router {
 public:
  /// `partitioner` must outlive the router.
  Router(const Partitioner& partitioner, int source, int sources, int targets);

  int partitions() const { return partitions_; }
  /// Splits a batch that has rows. Each `target` is a partition, and those that get no rows are
  /// left out.
  std::vector<RoutedBatch> Route(const Batch& batch);
  /// The channels that get the next output of `partition`.
  std::vector<int> NextTargets(int partition);
  /// All its state, for checkpoints: a round-robin counter for each partition that needs one, and
  /// last the counter of NextNearSource.
  std::vector<size_t>& round_robin() { return round_robin_; }

 private:
  int NextNearSource(int count);
  void AssignPartitions(const Batch& batch, uint32_t* partitions);

  const Partitioner& partitioner_;
  int source_;
  int sources_;
  int targets_;
  int partitions_;
  std::vector<size_t> round_robin_;
};

}  // namespace tammar::internal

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

/// How an edge deals rows from S source channels to T target channels.
struct Partitioner {
  enum class Kind : uint8_t {
    kPassThrough,  ///< Whole batches; a source with several targets serves them in turn.
    kBroadcast,
    kHash,    ///< By the hash of `keys`, whose types must be the same on edges that have to agree.
    kModulo,  ///< A whole number goes to value mod T, whatever its type; other keys are hashed.
    kRange,   ///< One numeric key, counted from 1, goes to (key - 1) / (total_range / T), clamped.
    kFunction,
    kEachShard,  ///< A copy for each of `shards` equal runs of targets, to one of its channels.
    /// To the shard with the number of the keys' range in `ranges`. There a source's rows all go to
    /// one channel, and so keep their order.
    kSortedRanges,
  };
  /// Any channel may call it at any time. Targets out of range are an error.
  using Function = std::function<std::vector<RoutedBatch>(const Batch&, int source, int targets)>;

  Kind kind = Kind::kPassThrough;
  std::vector<std::string> keys;
  int64_t total_range = 0;
  Function function;
  int shards = 1;
  /// With kHash and kModulo: the keys choose only among `shards` equal runs of targets, whose
  /// channels take turns. That suits channels that share their state, as those of a join do.
  bool chooses_shard = false;
  /// With kHash and `chooses_shard`: the hashes of keys that have too many rows for one shard,
  /// ascending. Such rows stay in the shard of their source, or are dealt in turn where there are
  /// fewer sources than shards.
  std::vector<uint64_t> hot_keys;
  /// Instead, every shard gets a copy of them, as the other side of that join needs.
  bool copies_hot_keys = false;
  std::shared_ptr<const KeyRanges> ranges;

  std::string ToString() const;
};

/// Applies a partitioner for one source channel, in two steps. Rows go to a partition, and gather
/// there. Then each output of that partition is dealt to its target channels. As a rule a partition
/// is one channel, but it may be a shard, or all shards at once. Not thread-safe.
class Router {
 public:
  /// `partitioner` must outlive the router.
  Router(const Partitioner& partitioner, int source, int sources, int targets);

  int partitions() const { return partitions_; }
  /// `batch` has rows. Each `target` is a partition, and those that get no rows are left out.
  std::vector<RoutedBatch> Route(const Batch& batch);
  /// The channels that get the next output of `partition`.
  std::vector<int> Deal(int partition);
  /// All its state: how many outputs of each partition it has dealt in turn, and then how many
  /// batches.
  std::vector<size_t>& turns() { return turns_; }

 private:
  int NextNearSource(int count);
  void AssignPartitions(const Batch& batch, uint32_t* partitions);

  const Partitioner& partitioner_;
  int source_;
  int sources_;
  int targets_;
  int partitions_;
  std::vector<size_t> turns_;
};

}  // namespace tammar::internal

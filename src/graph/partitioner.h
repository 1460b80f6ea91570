#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/batch.h"

namespace tammar::internal {

/// Rows for one target channel.
struct RoutedBatch {
  int target;
  Batch batch;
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
  };
  /// Any channel may call it at any time. Targets out of range are an error.
  using Function = std::function<std::vector<RoutedBatch>(const Batch&, int source, int targets)>;

  Kind kind = Kind::kPassThrough;
  std::vector<std::string> keys;
  int64_t total_range = 0;
  Function function;
  int shards = 1;

  std::string ToString() const;
};

/// Applies a partitioner for one source channel. Not thread-safe.
class Router {
 public:
  /// `partitioner` must outlive the router.
  Router(const Partitioner& partitioner, int source, int sources, int targets);

  /// `batch` has rows. Targets that get none are left out.
  std::vector<RoutedBatch> Route(const Batch& batch);
  /// All its state: how many batches it has dealt in turn.
  size_t& routed() { return routed_; }

 private:
  void AssignTargets(const Batch& batch, uint32_t* targets) const;

  const Partitioner& partitioner_;
  int source_;
  int sources_;
  int targets_;
  size_t routed_ = 0;
};

}  // namespace tammar::internal

// How many channels a node has, and how rows reach them.
#pragma once

#include "tammar/expression.h"
#include "tammar/user_code.h"

namespace tammar {

/// Deals an edge's rows to the consumer's channels. Made by the functions below. Immutable.
class Partitioner {
 private:
  friend internal::Access;
  explicit Partitioner(internal::Partitioner partitioner);

  std::shared_ptr<const internal::Partitioner> impl_;
};

/// Whole batches, for any numbers of channels.
Partitioner PassThroughPartitioner();
/// Every channel gets every row.
Partitioner BroadcastPartitioner();
/// Equal keys meet, whatever their widths. One whole number goes to its value modulo the channels.
Partitioner HashPartitioner(Names keys);
/// Cuts 1 to `total_range` into one run of keys a channel. Keys outside go to the nearest end.
Partitioner RangePartitioner(std::string key, int64_t total_range);

/// Takes rows, the sending channel and the number of targets, and gives each target's rows.
using PartitionFunction = std::function<std::map<int, ArrowTable>(const ArrowTable&, int, int)>;
/// Channels may call `function` at the same time.
Partitioner FunctionPartitioner(PartitionFunction function, const std::string& name = "lambda");

/// What an edge does to each batch: filter, partition, functions, projection. The functions come
/// before the partitioner if they make its key.
struct TargetInfo {
  Partitioner partitioner = PassThroughPartitioner();
  std::optional<Expression> predicate;
  /// The columns to keep, which stay in their order.
  std::optional<Names> projection;
  std::vector<TableFunction> batch_funcs;
};

/// Made by the functions below.
struct PlacementStrategy {
  /// Without it, there is one channel in all.
  std::optional<int> channels_per_node;
  /// If set, only machines that carry it count.
  std::optional<std::string> tag;
};

inline PlacementStrategy SingleChannelStrategy() { return {}; }
/// `channels` on each machine, times the context's io_per_node or exec_per_node.
inline PlacementStrategy CustomChannelsStrategy(int channels) { return {channels, {}}; }
inline PlacementStrategy TaggedCustomChannelsStrategy(int channels, std::string tag) {
  return {channels, std::move(tag)};
}

enum class NodeType : uint8_t { kInput, kExec };

}  // namespace tammar

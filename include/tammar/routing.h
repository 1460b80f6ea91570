// How many channels a node has, and how rows reach them.
#pragma once

#include "tammar/expression.h"
#include "tammar/user_code.h"

namespace tammar {

/// Decides which of the consumer's channels gets each row of an edge. The functions below make one.
/// Immutable.
class Partitioner {
 private:
  friend internal::Access;
  explicit Partitioner(internal::Partitioner partitioner);

  std::shared_ptr<const internal::Partitioner> impl_;
};

/// Passes whole batches on, whatever the numbers of channels on the two sides.
Partitioner PassThroughPartitioner();
/// Every channel gets every row.
Partitioner BroadcastPartitioner();
/// Sends equal keys to the same channel, even if their types differ in width. A single integer key
/// goes to the channel of its value modulo the number of channels.
Partitioner HashPartitioner(Names keys);
/// Divides the keys from 1 to `total_range` into one range for each channel. A key outside them
/// goes to the first or the last channel.
Partitioner RangePartitioner(std::string key, int64_t total_range);

/// Takes the rows, the sending channel and the number of target channels. Returns the rows for each
/// target.
using PartitionFunction = std::function<std::map<int, ArrowTable>(const ArrowTable&, int, int)>;
/// Channels may call `function` at the same time.
Partitioner FunctionPartitioner(PartitionFunction function, const std::string& name = "lambda");

/// What an edge does to each batch, in this order: the predicate, the partitioner, the functions
/// and the projection. The functions run before the partitioner if they produce its key.
struct TargetInfo {
  Partitioner partitioner = PassThroughPartitioner();
  std::optional<Expression> predicate;
  /// The columns to keep, which stay in their order.
  std::optional<Names> projection;
  std::vector<TableFunction> batch_funcs;
};

/// How many channels a node has, and on which machines. The functions below make one.
struct PlacementStrategy {
  /// If unset, the node has a single channel.
  std::optional<int> channels_per_node;
  /// If set, only the machines with this tag get channels.
  std::optional<std::string> tag;
};

inline PlacementStrategy SingleChannelStrategy() { return {}; }
/// Puts `channels`, times the context's io_per_node or exec_per_node, on each machine.
inline PlacementStrategy CustomChannelsStrategy(int channels) { return {channels, {}}; }
inline PlacementStrategy TaggedCustomChannelsStrategy(int channels, std::string tag) {
  return {channels, std::move(tag)};
}

enum class NodeType : uint8_t { kInput, kExec };

}  // namespace tammar

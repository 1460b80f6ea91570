// What each channel of a run consumed and decided: enough to produce its outputs again.
#pragma once

#include <map>

#include "graph/graph.h"

namespace tammar::internal {

/// The input of one step.
struct StepInput {
  enum class Kind : uint8_t {
    kItem,       ///< The work item `number`.
    kOutput,     ///< The next output that channel `number` sent over input `edge`.
    kEdgeEnd,    ///< Input `edge` has ended.
    kItemsEnd,   ///< No work item is left.
    kAbandoned,  ///< No consumer wants more.
  };

  Kind kind = Kind::kItemsEnd;
  uint16_t edge = 0;
  uint32_t number = 0;

  friend bool operator==(const StepInput&, const StepInput&) = default;
};

/// A channel's state between two steps, from which a replay can start instead of from the
/// beginning.
struct Checkpoint {
  /// How many steps the channel had completed.
  uint64_t steps = 0;
  /// How many outputs it had sent, by edge and target.
  std::map<std::pair<size_t, int>, uint64_t> sent;
  /// The state of the channel, its senders and its operators, as an Archive wrote it.
  std::string state;

  friend bool operator==(const Checkpoint&, const Checkpoint&) = default;
};

/// A channel's history from its start or, on a journal page, the continuation of that history.
struct ChannelLineage {
  std::vector<StepInput> steps;
  /// Which calls of ChannelContext::Decide, counted from the channel's first, answered true.
  std::vector<uint64_t> decisions;
  /// How many calls of Decide the channel had made in all.
  uint64_t decisions_asked = 0;
  /// The checksum of each output, oldest first.
  std::vector<uint64_t> checksums;
  /// The latest few checkpoints, oldest first. A replay starts from the last.
  std::vector<Checkpoint> checkpoints;
  bool is_finished = false;

  void Append(ChannelLineage later);
  /// The size of the log, not counting its checkpoints.
  size_t Bytes() const;
  friend bool operator==(const ChannelLineage&, const ChannelLineage&) = default;
};

using Lineage = std::map<ChannelId, ChannelLineage>;

/// Thrown when a replay does not repeat its lineage.
class Diverged : public Error {
 public:
  Diverged(ChannelId id, std::string_view how)
      : Error(Fault::kData, Cat("the replay of actor ", id.actor, ", channel ", id.channel, ' ',
                                how, ": its code is not deterministic")) {}
};

}  // namespace tammar::internal

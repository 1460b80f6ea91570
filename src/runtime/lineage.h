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

/// A channel's state between two steps.
struct Checkpoint {
  uint64_t steps = 0;
  /// How many outputs it had sent, by edge and target.
  std::map<std::pair<size_t, int>, uint64_t> sent;
  std::string state;

  friend bool operator==(const Checkpoint&, const Checkpoint&) = default;
};

/// A channel's history from its start, or a stretch that continues one.
struct ChannelLineage {
  std::vector<StepInput> steps;
  /// Which calls of ChannelContext::Decide, counted from the channel's first, answered true.
  std::vector<uint64_t> decisions;
  /// How many calls there were by its end.
  uint64_t decisions_asked = 0;
  /// Of each output, in the order that they were made.
  std::vector<uint64_t> checksums;
  /// The latest few, oldest first. A replay starts from the last.
  std::vector<Checkpoint> checkpoints;
  bool is_finished = false;

  void Append(ChannelLineage later);
  /// Without the checkpoints.
  size_t Bytes() const;
  friend bool operator==(const ChannelLineage&, const ChannelLineage&) = default;
};

using Lineage = std::map<ChannelId, ChannelLineage>;

/// A replay did not repeat its lineage.
class Diverged : public Error {
 public:
  Diverged(ChannelId id, std::string_view how)
      : Error(Fault::kData, Cat("the replay of actor ", id.actor, ", channel ", id.channel, ' ',
                                how, ": its code is not deterministic")) {}
};

}  // namespace tammar::internal

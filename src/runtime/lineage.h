// What each channel of a run consumed and decided: enough to produce its outputs again.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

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

struct ChannelLineage {
  std::vector<StepInput> steps;
  /// Which calls of ChannelContext::Decide, counted from 0, answered true.
  std::vector<uint64_t> decisions;
  /// Of each output, in the order that they were made.
  std::vector<uint64_t> checksums;

  friend bool operator==(const ChannelLineage&, const ChannelLineage&) = default;
};

/// By actor, then by channel.
using Lineage = std::vector<std::vector<ChannelLineage>>;

}  // namespace tammar::internal

#pragma once

#include <algorithm>
#include <deque>
#include <map>

#include "runtime/output.h"

namespace tammar::internal {

/// The outputs that wait on one input of one channel, in order of arrival. Not thread-safe.
class Inbox {
 public:
  struct Entry {
    uint32_t source;
    Output output;
  };

  bool empty() const { return entries_.empty(); }
  /// Whether an output of `bytes` may wait in memory. An inbox with nothing in memory takes an
  /// output of any size, so that a large one cannot block for ever.
  bool HasRoom(size_t bytes, size_t limit) const { return bytes_ == 0 || bytes_ + bytes <= limit; }
  size_t bytes() const { return bytes_; }
  bool HasFrom(uint32_t source) const { return shares_.contains(source); }
  /// The bytes of the outputs from `source` that wait in memory.
  size_t BytesFrom(uint32_t source) const { return HasFrom(source) ? shares_.at(source).bytes : 0; }
  uint32_t oldest_source() const { return entries_.front().source; }

  void Add(uint32_t source, Output output) {
    const size_t bytes = output.is_spilled() ? 0 : output.bytes;
    bytes_ += bytes;
    Share& share = shares_[source];
    ++share.outputs;
    share.bytes += bytes;
    entries_.push_back({source, std::move(output)});
  }

  /// Removes the oldest output of `source`, which must have one here.
  Output Take(uint32_t source) {
    const auto entry = std::ranges::find(entries_, source, &Entry::source);
    Output output = std::move(entry->output);
    entries_.erase(entry);
    const size_t bytes = output.is_spilled() ? 0 : output.bytes;
    bytes_ -= bytes;
    Share& share = shares_[source];
    share.bytes -= bytes;
    --share.outputs;
    if (share.outputs == 0) shares_.erase(source);
    return output;
  }

 private:
  struct Share {
    size_t outputs = 0;
    size_t bytes = 0;
  };

  std::map<uint32_t, Share> shares_;
  std::deque<Entry> entries_;
  size_t bytes_ = 0;
};

}  // namespace tammar::internal

#pragma once

#include <algorithm>
#include <deque>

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
  /// Whether an output of `bytes` may wait in memory. An inbox with none there takes any.
  bool HasRoom(size_t bytes, size_t limit) const { return bytes_ == 0 || bytes_ + bytes <= limit; }
  size_t bytes() const { return bytes_; }
  bool HasFrom(uint32_t source) const { return Find(source) != entries_.end(); }
  uint32_t oldest_source() const { return entries_.front().source; }

  void Add(uint32_t source, Output output) {
    bytes_ += output.spilled ? 0 : output.bytes;
    entries_.push_back({source, std::move(output)});
  }

  /// The oldest output of `source`, which must have one here.
  Output Take(uint32_t source) {
    const auto entry = entries_.begin() + (Find(source) - entries_.cbegin());
    Output output = std::move(entry->output);
    entries_.erase(entry);
    bytes_ -= output.spilled ? 0 : output.bytes;
    return output;
  }

 private:
  std::deque<Entry>::const_iterator Find(uint32_t source) const {
    return std::ranges::find(entries_, source, &Entry::source);
  }

  std::deque<Entry> entries_;
  size_t bytes_ = 0;
};

}  // namespace tammar::internal

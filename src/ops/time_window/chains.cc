#include "ops/time_window/chains.h"

#include <algorithm>

namespace tammar::internal {

// The rows are cut into blocks that span less than `size`, and a chain is a key's rows in a block.
// So a frame reaches back into the block before its row's, and no further.
void ChainSliding(const TimedRows& rows, int64_t size, Chains& chains) {
  const auto none = static_cast<uint32_t>(rows.times.size());
  const auto answered = static_cast<uint32_t>(rows.answered);
  chains.none = none;
  chains.first_framed = answered;
  chains.first_head = answered;
  chains.previous.resize(none);
  chains.next.resize(none);
  chains.oldest.resize(none - answered);
  chains.newest.resize(none - answered);
  const int64_t* times = rows.times.data();
  const uint32_t* keys = rows.keys.data();
  uint32_t* previous = chains.previous.data();
  uint32_t* next = chains.next.data();
  uint32_t* oldest = chains.oldest.data();
  uint32_t* newest = chains.newest.data();
  // By key: its first row in the previous block that has not expired, and its latest row in this
  // block.
  struct Ends {
    uint32_t head;
    uint32_t tail;
  };
  std::vector<Ends> by_key(rows.key_count, {none, none});
  Ends* ends = by_key.data();

  const auto link_block = [=](uint32_t begin, uint32_t end) {
    for (uint32_t row = end; row-- > begin;) {
      Ends& own = ends[keys[row]];
      next[row] = own.head;
      own = {row, none};
    }
  };
  link_block(0, answered);
  uint32_t expired = 0;
  for (uint32_t begin = answered, end = begin; begin < none; begin = end) {
    bool has_ties = false;
    for (; end < none && !IsExpired(times[begin], times[end], size); ++end) {
      const int64_t now = times[end];
      for (; IsExpired(times[expired], now, size); ++expired) {
        ends[keys[expired]].head = next[expired];
      }
      Ends& own = ends[keys[end]];
      oldest[end - answered] = own.head;
      newest[end - answered] = end;
      previous[end] = own.tail;
      own.tail = end;
      has_ties |= end > begin && times[end - 1] == now;
    }
    for (; expired < begin; ++expired) ends[keys[expired]].head = none;
    if (end < none) {
      link_block(begin, end);
    } else {
      chains.next.resize(begin);
    }
    // Rows of one key and time all share the frame of the last of them.
    for (uint32_t row = end; has_ties && row-- > begin;) {
      const uint32_t before = previous[row];
      if (before != none && times[before] == times[row]) {
        newest[before - answered] = newest[row - answered];
      }
    }
  }
}

IndicesPtr ChainRunning(const TimedRows& rows, WindowGrid& grid, int64_t now, Chains& chains,
                        Carry* carry) {
  const auto none = static_cast<uint32_t>(rows.times.size());
  const size_t carried_rows = carry != nullptr ? rows.answered : 0;
  chains.none = none;
  chains.first_framed = rows.answered - carried_rows;
  chains.has_empty_frames = carried_rows > 0;
  chains.previous.resize(none);
  chains.newest.resize(chains.frames());
  struct Open {
    int64_t until;
    uint32_t tail;
    uint32_t carried;
  };
  const Open closed{INT64_MIN, none, none};
  std::vector<Open> by_key(rows.key_count, closed);
  for (uint32_t row = 0; row < none; ++row) {
    Open& open = by_key[rows.keys[row]];
    if (rows.times[row] > open.until) open = closed;
    open.until = grid.Until(rows.times[row]);
    chains.previous[row] = open.tail;
    if (row < carried_rows) {
      open.carried = row;
    } else {
      open.tail = row;
    }
    if (row >= chains.first_framed) chains.newest[row - chains.first_framed] = open.tail;
    if (carry == nullptr || open.carried == none) continue;
    carry->from.push_back(open.carried);
    carry->to.push_back(row);
  }

  std::vector<uint8_t> is_kept(none + 1);
  for (const Open& open : by_key) {
    if (open.until < now) continue;
    is_kept[open.tail != none ? open.tail : open.carried] = 1;
    for (uint32_t row = open.tail; carry == nullptr && row != none; row = chains.previous[row]) {
      is_kept[row] = 1;
    }
  }
  const IndicesPtr kept = Indices::FromMask(is_kept.data(), none);
  if (carry != nullptr) carry->kept.assign(kept->begin(), kept->end());
  return kept;
}

}  // namespace tammar::internal

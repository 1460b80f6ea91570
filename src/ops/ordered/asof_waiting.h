#pragma once

#include <deque>

#include "graph/spillable_rows.h"
#include "ops/ordered/asof_axis.h"
#include "ops/ordered/row_store.h"

namespace tammar::internal {

/// The left rows of an as-of join that looks forward, in order, until their matches are known.
///
/// The rows of a key between two of its right rows all await the same one. The first of them opens
/// a ticket, and the answer is filed with that row's batch, so both can spill and are read once.
/// Not thread-safe.
class AsofWaiting {
 public:
  /// The key of left rows that match nothing, or need no later row.
  static constexpr uint32_t kNoKey = 0;

  /// The last column of `right` is its times' ordinals. All references outlive it.
  AsofWaiting(const SchemaPtr& right, const AsofAxis& axis, ChannelContext& context,
              MemoryMeter& meter);

  void SetKeyCount(size_t keys);

  // Rows of both sides are noted in the order of time.
  void NoteLeft(uint32_t key) {
    const bool opens = key != kNoKey && tickets_[key].batch == kClosed;
    if (opens) tickets_[key] = {first_ + held_.size(), static_cast<uint32_t>(opens_.size())};
    opens_.push_back(opens ? 1 : 0);
    keys_.push_back(key);
  }
  void NoteRight(uint32_t key, uint32_t row) {
    if (tickets_[key].batch == kClosed) return;
    answered_.push_back({std::exchange(tickets_[key], {}), key, row});
  }
  /// Must follow NoteRight before another batch's rows are noted, and before Next.
  void EndRight(const Batch& right);
  /// `left` has the rows noted since the last call, and last their times' ordinals. `earlier` has
  /// their backward matches, or no schema if those do not count.
  void EndLeft(const Batch& left, const Batch& earlier, Mark first_mark);

  /// The oldest rows and their matches, if these are final, given that no right row to come has an
  /// ordinal below `progress`; without `progress`, none is to come.
  bool Next(std::optional<int64_t> progress, Batch& left, Batch& matches);
  bool empty() const { return held_.empty(); }
  Mark first_mark() const { return held_.front().first_mark; }
  /// Call between the others.
  void SpillIfNeeded();

 private:
  static constexpr uint64_t kClosed = UINT64_MAX;
  struct Ticket {
    uint64_t batch = kClosed;
    uint32_t row = 0;
  };
  struct Answered {
    Ticket ticket;
    uint32_t key;
    uint32_t row;
  };
  struct Held {
    SpillableRows left;  // Then each row's key, and whether it opens a ticket.
    SpillableRows earlier;
    SpillableRows answers;  // Then the row that opened the ticket.
    int64_t open_tickets = 0;
    int64_t last_time = INT64_MIN;
    Mark first_mark;
  };

  Held& HeldAt(uint64_t number);
  void Put(SpillableRows& pile, const Batch& batch, std::span<const uint32_t> rows);
  Batch TakeAll(SpillableRows& pile);
  Batch Match(Held& held, const Batch& left);

  const AsofAxis& axis_;
  ChannelContext& context_;
  Reservation reservation_;
  SpillFilePtr file_;
  SchemaPtr right_;
  SchemaPtr answer_schema_;
  SchemaPtr left_schema_;
  SchemaPtr bare_left_schema_;

  std::deque<Held> held_;
  uint64_t first_ = 0;  // The number of the oldest held batch.
  size_t bytes_ = 0;
  Held noted_;
  std::vector<uint32_t> keys_;
  std::vector<uint8_t> opens_;
  std::vector<Ticket> tickets_;  // By key.
  std::vector<Answered> answered_;
  // Open tickets of batches that a tolerance let go.
  int64_t orphans_ = 0;

  // By key: the answer to the last ticket that has come out.
  RowStore store_;
  std::vector<RowStore::Ref> next_;
  std::vector<int64_t> next_times_;
};

}  // namespace tammar::internal

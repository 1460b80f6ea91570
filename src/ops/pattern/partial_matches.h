#pragma once

#include "graph/context.h"
#include "ops/pattern/condition.h"
#include "ops/pattern/event_sequence.h"

namespace tammar::internal::pattern {

/// The sequences of events that have begun, for all keys of a channel. Of each it remembers the
/// first row and those that later conditions read, so sequences that agree in these are one.
/// Not thread-safe.
class PartialMatches {
 public:
  /// The notes that a row needs.
  static size_t NoteBytes(const SequenceOptions& options) { return options.conditions.size() + 1; }

  /// `store` has no rows yet, and its BIGINT column `time` has their times, in whose units `span`
  /// is. The first three arguments outlive it.
  PartialMatches(const SequenceOptions& options, RowStore& store, const RunContext& run,
                 size_t time, int64_t span);

  size_t bytes() const { return slots_ * sizeof(Slot) + lists_.size() * sizeof(Slots); }

  /// Prepares for `rows`, which are new, and whose keys are below `keys`.
  void Screen(std::span<const Slot> rows, size_t keys);
  /// Offers the next row. Returns, until the next call, the first rows of the sequences that it
  /// completes.
  std::span<const Slot> Offer(uint32_t key, Slot row);

  /// Drops what cannot be completed from `now` on, and adds the rest to `lists`.
  void Sweep(int64_t now, std::vector<std::span<Slot>>& lists);

 private:
  // What holds for the sequences that have had some number of events.
  struct Stage {
    // The events whose rows they remember, in that order. The first event is always one.
    std::vector<uint32_t> remembered;
    // Where each event's row is among those.
    std::vector<uint32_t> places;
  };

  void DropStale(size_t stage, int64_t now, Slots& list);
  void Test(size_t stage, Slot row, const Slots& list);
  void MoveOn(size_t stage, Slot row, Slots& list, Slots& next);
  int64_t TimeOf(Slot row) const { return store_.values(time_).values<int64_t>()[row]; }
  uint8_t& LeastStage(Slot first) { return store_.note(first, conditions_.size()); }

  const SequenceOptions& options_;
  RowStore& store_;
  const RunContext& run_;
  size_t time_;
  uint64_t span_;
  std::vector<Condition> conditions_;
  std::vector<Stage> stages_;
  // For each key and stage from 1 on, the remembered rows of one sequence after another.
  std::vector<Slots> lists_;
  size_t slots_ = 0;
  std::vector<uint32_t> passed_;
  std::vector<uint32_t> unsettled_;
  Slots moved_;
  Slots completed_;
};

}  // namespace tammar::internal::pattern

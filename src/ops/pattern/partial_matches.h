// The automaton that finds sequences of events.
#pragma once

#include "graph/context.h"
#include "ops/pattern/condition.h"
#include "ops/pattern/event_sequence.h"

namespace tammar::internal::pattern {

/// Holds the sequences of events that have begun, for all keys of a channel. A sequence is at
/// *step* n once it has had n events. Of its rows, only the first and those that later conditions
/// read are remembered, so sequences that agree in these are merged into one. Not thread-safe.
class PartialMatches {
 public:
  /// The bytes of notes that each row of the store needs.
  static size_t NoteBytes(const SequenceOptions& options) { return options.conditions.size() + 1; }

  /// `store` has no rows yet. Its BIGINT column `time` holds their times, and `span` is in the same
  /// units. The first three arguments must outlive it.
  PartialMatches(const SequenceOptions& options, RowStore& store, const RunContext& run,
                 size_t time, int64_t span);

  size_t bytes() const { return slots_ * sizeof(Slot) + lists_.size() * sizeof(Slots); }

  /// Prepares for `rows`, which are new, and whose keys are below `keys`.
  void Screen(std::span<const Slot> rows, size_t keys);
  /// Offers the next row to the sequences of its key. Returns the first rows of those that it
  /// completes, which are valid until the next call.
  std::span<const Slot> Offer(uint32_t key, Slot row);

  /// Drops the sequences that cannot be completed from `now` on, and adds the rows of the rest to
  /// `lists`.
  void Sweep(int64_t now, std::vector<std::span<Slot>>& lists);

 private:
  // Describes the sequences that are at one step.
  struct Step {
    // The events whose rows they remember, in order. The first event is always among them.
    std::vector<uint32_t> remembered;
    // For each event, its index in `remembered`.
    std::vector<uint32_t> places;
  };

  void DropStale(size_t step, int64_t now, Slots& list);
  void Test(size_t step, Slot row, const Slots& list);
  void MoveOn(size_t step, Slot row, Slots& list, Slots& next);
  int64_t TimeOf(Slot row) const { return store_.values(time_).values<int64_t>()[row]; }
  // The sequences that begin with `first` are obsolete if they are at an earlier step than this.
  uint8_t& MinStep(Slot first) { return store_.note(first, conditions_.size()); }

  const SequenceOptions& options_;
  RowStore& store_;
  const RunContext& run_;
  size_t time_;
  uint64_t span_;
  std::vector<Condition> conditions_;
  std::vector<Step> steps_;
  // For each key and step from 1 on, the remembered rows of one sequence after another.
  std::vector<Slots> lists_;
  size_t slots_ = 0;
  std::vector<uint32_t> passed_;
  std::vector<uint32_t> unsettled_;
  Slots moved_;
  Slots completed_;
};

}  // namespace tammar::internal::pattern

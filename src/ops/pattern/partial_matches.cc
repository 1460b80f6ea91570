#include "ops/pattern/partial_matches.h"

#include <algorithm>
#include <numeric>

namespace tammar::internal::pattern {

PartialMatches::PartialMatches(const SequenceOptions& options, RowStore& store,
                               const RunContext& run, size_t time, int64_t span)
    : options_(options), store_(store), run_(run), time_(time), span_(span) {
  const size_t events = options.conditions.size();
  std::vector<size_t> last_reader(events);
  last_reader[0] = events;
  for (size_t event = 0; event < events; ++event) {
    conditions_.emplace_back(options.conditions[event], store, event);
    for (const Term& term : options.conditions[event].terms) {
      if (!term.is_local()) last_reader[term.row.set] = std::max(last_reader[term.row.set], event);
    }
  }
  MinStep(kNoRow) = UINT8_MAX;
  steps_.resize(events + 1);
  for (size_t step = 1; step <= events; ++step) {
    auto& [remembered, places] = steps_[step];
    for (uint32_t event = 0; event < step; ++event) {
      places.push_back(remembered.size());
      if (last_reader[event] >= step) remembered.push_back(event);
    }
  }
}

void PartialMatches::Screen(std::span<const Slot> rows, size_t keys) {
  lists_.resize(keys * (conditions_.size() - 1));
  for (Condition& condition : conditions_) condition.Screen([&](int32_t) { return rows; });
}

std::span<const Slot> PartialMatches::Offer(uint32_t key, Slot row) {
  const size_t last = conditions_.size() - 1;
  const auto list_of = [&](size_t step) -> Slots& { return lists_[key * last + step - 1]; };
  completed_.clear();
  // Later steps go first, so that no sequence takes the row twice.
  for (size_t step = last; step > 0; --step) {
    if (conditions_[step].Screened(row) == ConditionResult::kFalse) continue;
    Slots& list = list_of(step);
    DropStale(step, TimeOf(row), list);
    if (list.empty()) continue;
    run_.CheckCancelled();
    Test(step, row, list);
    if (!passed_.empty()) MoveOn(step, row, list, step == last ? completed_ : list_of(step + 1));
  }
  ConditionResult starts = conditions_[0].Screened(row);
  if (starts == ConditionResult::kNeedsSelect) {
    Test(0, row, {row});
    starts = passed_.empty() ? ConditionResult::kFalse : ConditionResult::kTrue;
  }
  if (starts == ConditionResult::kTrue) {
    list_of(1).push_back(row);
    ++slots_;
  }
  slots_ -= completed_.size();
  return completed_;
}

void PartialMatches::DropStale(size_t step, int64_t now, Slots& list) {
  const size_t width = steps_[step].remembered.size();
  size_t kept = 0;
  for (size_t i = 0; i < list.size(); i += width) {
    const uint64_t age = static_cast<uint64_t>(now) - static_cast<uint64_t>(TimeOf(list[i]));
    if (age > span_ || MinStep(list[i]) > step) continue;
    for (size_t j = 0; j < width; ++j) list[kept + j] = list[i + j];
    kept += width;
  }
  slots_ -= list.size() - kept;
  list.resize(kept);
}

// Finds the sequences of `list` that can take `row`, and leaves their offsets in `passed_`.
void PartialMatches::Test(size_t step, Slot row, const Slots& list) {
  const Step& present = steps_[step];
  Condition& condition = conditions_[step];
  const auto locate = [&](const RowPointer& pointer, size_t at) {
    return pointer.set == Variables::kAllRows ? row : list[at + present.places[pointer.set]];
  };
  const bool is_last = step + 1 == conditions_.size();
  passed_.clear();
  unsettled_.clear();
  for (size_t at = 0; at < list.size(); at += std::max<size_t>(present.remembered.size(), 1)) {
    if (is_last && TimeOf(list[at]) == TimeOf(row)) continue;
    const ConditionResult result =
        condition.Compare(row, [&](const RowPointer& pointer) { return locate(pointer, at); });
    if (result == ConditionResult::kTrue) passed_.push_back(at);
    if (result == ConditionResult::kNeedsSelect) unsettled_.push_back(at);
  }
  if (unsettled_.empty()) return;
  std::vector<Column> terms;
  Slots rows(unsettled_.size());
  for (const Term& term : options_.conditions[step].terms) {
    for (size_t i = 0; i < rows.size(); ++i) rows[i] = locate(term.row, unsettled_[i]);
    terms.push_back(store_.Read(term, rows));
  }
  IndicesPtr selected = condition.Select(std::move(terms), rows.size());
  if (!selected) selected = Indices::Sequence(0, rows.size());
  for (const uint32_t i : *selected) passed_.push_back(unsettled_[i]);
}

// Copies the sequences in `passed_` from `list` to `next`, with `row` as their new event.
void PartialMatches::MoveOn(size_t step, Slot row, Slots& list, Slots& next) {
  const Step& from = steps_[step];
  const std::vector<uint32_t>& remembered = steps_[step + 1].remembered;
  const size_t width = remembered.size();
  const bool remembers_row = remembered.back() == step;
  moved_.clear();
  for (const uint32_t at : passed_) {
    for (const uint32_t event : remembered) {
      moved_.push_back(event == step ? row : list[at + from.places[event]]);
    }
    // If nothing else is remembered, this sequence stays ahead of all others with its first row.
    if (width == 1) MinStep(list[at]) = step + 1;
    // A later row would only lead to the same sequence, so the old one is retired. DropStale
    // removes it, since kNoRow is obsolete at every step.
    if (!remembers_row) list[at] = kNoRow;
  }
  const auto sequence = [&](uint32_t i) { return std::span(moved_).subspan(i * width, width); };
  std::iota(passed_.begin(), passed_.end(), 0);
  if (width < from.remembered.size() + (remembers_row ? 1 : 0)) {
    std::ranges::sort(passed_, std::ranges::lexicographical_compare, sequence);
    passed_.erase(std::ranges::unique(passed_, std::ranges::equal, sequence).begin(),
                  passed_.end());
  }
  for (const uint32_t i : passed_) std::ranges::copy(sequence(i), std::back_inserter(next));
  slots_ += passed_.size() * width;
  CheckRoom(*run_.memory, bytes());
}

void PartialMatches::Sweep(int64_t now, std::vector<std::span<Slot>>& lists) {
  for (size_t i = 0; i < lists_.size(); ++i) {
    Slots& list = lists_[i];
    DropStale(i % (conditions_.size() - 1) + 1, now, list);
    if (list.capacity() > 4 * list.size()) list.shrink_to_fit();
    if (!list.empty()) lists.emplace_back(list);
  }
}

}  // namespace tammar::internal::pattern

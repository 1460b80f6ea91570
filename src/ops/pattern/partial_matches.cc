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
  LeastStage(kNoRow) = UINT8_MAX;
  stages_.resize(events + 1);
  for (size_t stage = 1; stage <= events; ++stage) {
    auto& [remembered, places] = stages_[stage];
    for (uint32_t event = 0; event < stage; ++event) {
      places.push_back(remembered.size());
      if (last_reader[event] >= stage) remembered.push_back(event);
    }
  }
}

void PartialMatches::Screen(std::span<const Slot> rows, size_t keys) {
  lists_.resize(keys * (conditions_.size() - 1));
  for (Condition& condition : conditions_) condition.Screen([&](int32_t) { return rows; });
}

std::span<const Slot> PartialMatches::Offer(uint32_t key, Slot row) {
  const size_t last = conditions_.size() - 1;
  const auto list_of = [&](size_t stage) -> Slots& { return lists_[key * last + stage - 1]; };
  completed_.clear();
  // Later stages go first, so that no sequence takes the row twice.
  for (size_t stage = last; stage > 0; --stage) {
    if (conditions_[stage].Screened(row) == Verdict::kFalse) continue;
    Slots& list = list_of(stage);
    DropStale(stage, TimeOf(row), list);
    if (list.empty()) continue;
    run_.CheckCancelled();
    Test(stage, row, list);
    if (!passed_.empty()) MoveOn(stage, row, list, stage == last ? completed_ : list_of(stage + 1));
  }
  Verdict starts = conditions_[0].Screened(row);
  if (starts == Verdict::kUnknown) {
    Test(0, row, {row});
    starts = passed_.empty() ? Verdict::kFalse : Verdict::kTrue;
  }
  if (starts == Verdict::kTrue) {
    list_of(1).push_back(row);
    ++slots_;
  }
  slots_ -= completed_.size();
  return completed_;
}

void PartialMatches::DropStale(size_t stage, int64_t now, Slots& list) {
  const size_t width = stages_[stage].remembered.size();
  size_t kept = 0;
  for (size_t i = 0; i < list.size(); i += width) {
    const uint64_t age = static_cast<uint64_t>(now) - static_cast<uint64_t>(TimeOf(list[i]));
    if (age > span_ || LeastStage(list[i]) > stage) continue;
    for (size_t j = 0; j < width; ++j) list[kept++] = list[i + j];
  }
  slots_ -= list.size() - kept;
  list.resize(kept);
}

// Leaves in `passed_` where the sequences that can take `row` begin in `list`.
void PartialMatches::Test(size_t stage, Slot row, const Slots& list) {
  const Stage& present = stages_[stage];
  Condition& condition = conditions_[stage];
  const auto locate = [&](const RowPointer& pointer, size_t at) {
    return pointer.set == Variables::kAllRows ? row : list[at + present.places[pointer.set]];
  };
  const bool is_last = stage + 1 == conditions_.size();
  passed_.clear();
  unsettled_.clear();
  for (size_t at = 0; at < list.size(); at += std::max<size_t>(present.remembered.size(), 1)) {
    if (is_last && TimeOf(list[at]) == TimeOf(row)) continue;
    const Verdict verdict =
        condition.Compare(row, [&](const RowPointer& pointer) { return locate(pointer, at); });
    if (verdict == Verdict::kTrue) passed_.push_back(at);
    if (verdict == Verdict::kUnknown) unsettled_.push_back(at);
  }
  if (unsettled_.empty()) return;
  std::vector<Column> terms;
  Slots rows(unsettled_.size());
  for (const Term& term : options_.conditions[stage].terms) {
    for (size_t i = 0; i < rows.size(); ++i) rows[i] = locate(term.row, unsettled_[i]);
    terms.push_back(store_.Read(term, rows));
  }
  IndicesPtr selected = condition.Select(std::move(terms), rows.size());
  if (!selected) selected = Indices::Sequence(0, rows.size());
  for (const uint32_t i : *selected) passed_.push_back(unsettled_[i]);
}

void PartialMatches::MoveOn(size_t stage, Slot row, Slots& list, Slots& next) {
  const Stage& from = stages_[stage];
  const std::vector<uint32_t>& remembered = stages_[stage + 1].remembered;
  const size_t width = remembered.size();
  const bool remembers_row = remembered.back() == stage;
  moved_.clear();
  for (const uint32_t at : passed_) {
    for (const uint32_t event : remembered) {
      moved_.push_back(event == stage ? row : list[at + from.places[event]]);
    }
    // With nothing else to remember, this one is ahead of all others from its first row for good.
    if (width == 1) LeastStage(list[at]) = stage + 1;
    // A later row would lead to the same place. kNoRow is at no stage, so DropStale takes it.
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

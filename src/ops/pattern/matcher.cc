#include "ops/pattern/matcher.h"

namespace tammar::internal::pattern {

void Search::Restart(int64_t start, int64_t number) {
  trail_.Truncate(0);
  trail_.start = start;
  trail_.number = number;
  at_ = idle_rounds_ = 0;
  readings_ = 0;
  forks_.clear();
  if (dead_ends_.empty()) first_dead_end_row_ = start;
}

size_t Search::bytes() const {
  return sizeof(Search) + trail_.bytes() + forks_.capacity() * sizeof(Fork) +
         dead_ends_.capacity() * sizeof(uint64_t);
}

Matcher::Matcher(const MatchOptions& options, RowStore& store, const RunContext& run)
    : program_(options.program), run_(run), words_per_row_((program_.states + 63) / 64) {
  for (const Formula& formula : options.conditions) {
    conditions_.emplace_back(formula, store, conditions_.size());
    readers_.emplace_back(formula.terms, options.variables, store, run);
    for (const Term& term : formula.terms) AddViews(term);
  }
}

void Matcher::AddViews(const Term& term) {
  using Kind = Term::Kind;
  if (term.is_local() || term.kind == Kind::kMatchNumber) return;
  const RowPointer& row = term.row;
  View view{row.set, row.from_first, row.skipped + size_t{1}, term.kind == Kind::kClassifier};
  if (term.kind == Kind::kCount) {
    view.rows = 0;
  } else if (term.kind == Kind::kAggregate) {
    view.rows = SIZE_MAX;
    view.sees_labels = ColumnsOf(AggregateRef(term.call)).contains(kClassifierColumn);
  } else if (view.sees_labels && row.set == Variables::kAllRows) {
    view.rows += std::abs(row.moved);
  } else if (view.sees_labels && row.moved != 0) {
    views_.push_back({Variables::kAllRows, true, SIZE_MAX, true});
  }
  views_.push_back(view);
}

Matcher::Outcome Matcher::Run(Search& search, const KeptRows& rows, int64_t screened,
                              bool is_whole) {
  using Op = Instruction::Op;
  if (situation_bytes_ > 0) {
    dead_situations_ = {};
    situation_bytes_ = 0;
  }
  while (true) {
    const Instruction& instruction = program_.code[search.at_];
    const int64_t position = search.trail_.start + static_cast<int64_t>(search.trail_.size());
    uint32_t next = search.at_ + 1;
    bool holds = true;
    switch (instruction.op) {
      case Op::kRow:
        if (position == screened && !is_whole) return Outcome::kNeedsRows;
        holds = position < screened && TakeRow(search, rows, instruction);
        break;
      case Op::kBranch:
        holds = Branch(search, instruction);
        next = instruction.target;
        break;
      case Op::kJump:
        next = instruction.target;
        break;
      case Op::kBeginRound:
        ++search.idle_rounds_;
        break;
      case Op::kEndRound:
        if (search.idle_rounds_ == 0) break;
        --search.idle_rounds_;
        next = instruction.target;
        break;
      case Op::kAtStart:
        holds = position == 0;
        break;
      case Op::kAtEnd:
        holds = position == rows.end();
        if (holds && !is_whole) return Outcome::kNeedsRows;
        break;
      case Op::kAccept:
        return Outcome::kMatch;
    }
    search.at_ = next;
    if (!holds && !Backtrack(search)) return Outcome::kNoMatch;
  }
}

bool Matcher::TakeRow(Search& search, const KeptRows& rows, const Instruction& instruction) {
  Trail& trail = search.trail_;
  Condition& condition = conditions_[instruction.variable];
  const Slot row = rows.At(trail.start + static_cast<int64_t>(trail.size()));
  Verdict verdict = condition.Screened(row);
  if (verdict == Verdict::kFalse) return false;
  trail.Add({instruction.variable, instruction.is_excluded});
  search.idle_rounds_ = 0;
  if (verdict == Verdict::kTrue) return true;
  run_.CheckCancelled();
  if (condition.reads_match()) ++search.readings_;
  verdict = condition.Compare(
      row, [&](const RowPointer& pointer) { return trail.Locate(pointer, trail.size(), rows); });
  if (verdict != Verdict::kUnknown) return verdict == Verdict::kTrue;
  return condition.Select(readers_[instruction.variable].ReadLast(trail, rows), 1) == nullptr;
}

bool Matcher::Branch(Search& search, const Instruction& instruction) {
  const uint32_t state = instruction.state + search.idle_rounds_;
  const size_t bit = DeadEndBit(search, state);
  if (bit / 64 < search.dead_ends_.size() && (search.dead_ends_[bit / 64] >> bit % 64 & 1) != 0) {
    return false;
  }
  if (situation_bytes_ > 0 && dead_situations_.contains(Situation(search, state))) {
    ++search.readings_;
    return false;
  }
  if (search.forks_.size() == search.forks_.capacity()) {
    run_.CheckCancelled();
    CheckRoom(*run_.memory, search.bytes());
  }
  search.forks_.push_back({search.at_, static_cast<uint32_t>(search.trail_.size()),
                           search.readings_, search.idle_rounds_, false});
  return true;
}

bool Matcher::Backtrack(Search& search) {
  constexpr size_t kMostSituationBytes = size_t{32} << 20;
  constexpr size_t kBytesPerEntry = 80;
  for (; !search.forks_.empty(); search.forks_.pop_back()) {
    Search::Fork& fork = search.forks_.back();
    const Instruction& branch = program_.code[fork.at];
    search.trail_.Truncate(fork.length);
    if (!std::exchange(fork.took_fallback, true)) {
      search.at_ = branch.fallback;
      search.idle_rounds_ = fork.idle_rounds;
      return true;
    }
    const uint32_t state = branch.state + fork.idle_rounds;
    if (fork.readings == search.readings_) {
      NoteDeadEnd(search, state);
    } else if (IsStruggling(search)) {
      if (situation_bytes_ > kMostSituationBytes) {
        dead_situations_.clear();
        situation_bytes_ = 0;
      }
      const std::string& situation = *dead_situations_.insert(Situation(search, state)).first;
      situation_bytes_ += kBytesPerEntry + situation.size();
    }
  }
  return false;
}

size_t Matcher::DeadEndBit(const Search& search, uint32_t state) const {
  const size_t row = search.trail_.start - search.first_dead_end_row_ + search.trail_.size();
  return row * words_per_row_ * 64 + state;
}

void Matcher::NoteDeadEnd(Search& search, uint32_t state) const {
  std::vector<uint64_t>& words = search.dead_ends_;
  if (DeadEndBit(search, state) / 64 >= words.capacity()) {
    // Before it grows, it drops the rows that the search has left behind, if they are most.
    const size_t passed = (search.trail_.start - search.first_dead_end_row_) * words_per_row_;
    if (2 * passed >= words.size()) {
      words.erase(words.begin(),
                  words.begin() + static_cast<ptrdiff_t>(std::min(passed, words.size())));
      search.first_dead_end_row_ = search.trail_.start;
    }
  }
  const size_t bit = DeadEndBit(search, state);
  if (bit / 64 >= words.size()) words.resize(bit / 64 + 1);
  words[bit / 64] |= uint64_t{1} << bit % 64;
}

// Situations are dear to describe, so they are noted only where they can save much.
bool Matcher::IsStruggling(const Search& search) const {
  constexpr uint64_t kFewReadings = 64;
  return program_.has_many_paths && search.readings_ > kFewReadings;
}

// A state, with all that conditions could still learn of the path to it.
std::string Matcher::Situation(const Search& search, uint32_t state) const {
  const Trail& trail = search.trail_;
  std::string text;
  const auto add = [&](size_t number) {
    const auto narrow = static_cast<uint32_t>(number);
    text.append(reinterpret_cast<const char*>(&narrow), sizeof narrow);
  };
  add(state);
  add(trail.size());
  for (const View& view : views_) {
    const size_t count = trail.Count(view.set, trail.size());
    const size_t seen = std::min(count, view.rows);
    add(view.rows == 0 ? count : seen);
    for (size_t i = 0; i < seen; ++i) {
      const size_t offset = trail.Member(view.set, view.from_first ? i : count - 1 - i);
      add(offset);
      if (view.sees_labels) add(trail[offset].variable);
    }
  }
  return text;
}

}  // namespace tammar::internal::pattern

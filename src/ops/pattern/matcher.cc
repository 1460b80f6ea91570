#include "ops/pattern/matcher.h"

namespace tammar::internal::pattern {

void Search::Restart(int64_t start, int64_t number) {
  path_.Truncate(0);
  path_.start = start;
  path_.number = number;
  at_ = 0;
  idle_rounds_ = 0;
  match_reads_ = 0;
  forks_.clear();
  if (dead_ends_.empty()) first_dead_end_row_ = start;
}

size_t Search::bytes() const {
  return sizeof(Search) + path_.bytes() + forks_.capacity() * sizeof(Fork) +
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
                              bool has_ended) {
  using Op = Instruction::Op;
  if (history_bytes_ > 0) {
    dead_histories_ = {};
    history_bytes_ = 0;
  }
  while (true) {
    const Instruction& instruction = program_.code[search.at_];
    const int64_t position = search.path_.start + static_cast<int64_t>(search.path_.size());
    uint32_t next = search.at_ + 1;
    bool holds = true;
    switch (instruction.op) {
      case Op::kRow:
        if (position == screened && !has_ended) return Outcome::kNeedsRows;
        holds = position < screened;
        if (holds) holds = TakeRow(search, rows, instruction);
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
        if (holds && !has_ended) return Outcome::kNeedsRows;
        break;
      case Op::kAccept:
        return Outcome::kMatch;
    }
    search.at_ = next;
    if (holds) continue;
    const bool has_alternative = Backtrack(search);
    if (!has_alternative) return Outcome::kNoMatch;
  }
}

bool Matcher::TakeRow(Search& search, const KeptRows& rows, const Instruction& instruction) {
  MatchPath& path = search.path_;
  Condition& condition = conditions_[instruction.variable];
  const Slot row = rows.At(path.start + static_cast<int64_t>(path.size()));
  ConditionResult result = condition.Screened(row);
  if (result == ConditionResult::kFalse) return false;
  path.Add({instruction.variable, instruction.is_excluded});
  search.idle_rounds_ = 0;
  if (result == ConditionResult::kTrue) return true;
  run_.CheckCancelled();
  if (condition.reads_match()) ++search.match_reads_;
  result = condition.Compare(
      row, [&](const RowPointer& pointer) { return path.Locate(pointer, path.size(), rows); });
  if (result != ConditionResult::kNeedsSelect) return result == ConditionResult::kTrue;
  return condition.Select(readers_[instruction.variable].ReadLast(path, rows), 1) == nullptr;
}

bool Matcher::Branch(Search& search, const Instruction& instruction) {
  const uint32_t state = instruction.state + search.idle_rounds_;
  const size_t bit = DeadEndBit(search, state);
  if (bit / 64 < search.dead_ends_.size() && (search.dead_ends_[bit / 64] >> bit % 64 & 1) != 0) {
    return false;
  }
  if (history_bytes_ > 0 && dead_histories_.contains(HistoryKey(search, state))) {
    ++search.match_reads_;
    return false;
  }
  if (search.forks_.size() == search.forks_.capacity()) {
    run_.CheckCancelled();
    CheckRoom(*run_.memory, search.bytes());
  }
  search.forks_.push_back({search.at_, static_cast<uint32_t>(search.path_.size()),
                           search.match_reads_, search.idle_rounds_, false});
  return true;
}

bool Matcher::Backtrack(Search& search) {
  constexpr size_t kMaxHistoryBytes = size_t{32} << 20;
  constexpr size_t kBytesPerEntry = 80;
  for (; !search.forks_.empty(); search.forks_.pop_back()) {
    Search::Fork& fork = search.forks_.back();
    const Instruction& branch = program_.code[fork.at];
    search.path_.Truncate(fork.length);
    if (!fork.took_fallback) {
      fork.took_fallback = true;
      search.at_ = branch.fallback;
      search.idle_rounds_ = fork.idle_rounds;
      return true;
    }
    const uint32_t state = branch.state + fork.idle_rounds;
    if (fork.match_reads == search.match_reads_) {
      NoteDeadEnd(search, state);
    } else if (ShouldMemoizeHistories(search)) {
      if (history_bytes_ > kMaxHistoryBytes) {
        dead_histories_.clear();
        history_bytes_ = 0;
      }
      std::string key = HistoryKey(search, state);
      history_bytes_ += kBytesPerEntry + key.size();
      dead_histories_.insert(std::move(key));
    }
  }
  return false;
}

size_t Matcher::DeadEndBit(const Search& search, uint32_t state) const {
  const size_t row = search.path_.start - search.first_dead_end_row_ + search.path_.size();
  return row * words_per_row_ * 64 + state;
}

void Matcher::NoteDeadEnd(Search& search, uint32_t state) const {
  std::vector<uint64_t>& words = search.dead_ends_;
  if (DeadEndBit(search, state) / 64 >= words.capacity()) {
    // Before the bits grow, those of the rows before the start are dropped, if they are at least
    // half.
    const size_t passed = (search.path_.start - search.first_dead_end_row_) * words_per_row_;
    if (2 * passed >= words.size()) {
      words.erase(words.begin(),
                  words.begin() + static_cast<ptrdiff_t>(std::min(passed, words.size())));
      search.first_dead_end_row_ = search.path_.start;
    }
  }
  const size_t bit = DeadEndBit(search, state);
  if (bit / 64 >= words.size()) words.resize(bit / 64 + 1);
  words[bit / 64] |= uint64_t{1} << bit % 64;
}

// History keys are expensive to make, so they are used only where they can save much.
bool Matcher::ShouldMemoizeHistories(const Search& search) const {
  constexpr uint64_t kFewMatchReads = 64;
  return program_.has_many_paths && search.match_reads_ > kFewMatchReads;
}

// Encodes a state together with all that conditions could still learn of the path to it.
std::string Matcher::HistoryKey(const Search& search, uint32_t state) const {
  const MatchPath& path = search.path_;
  std::string text;
  const auto add = [&](size_t number) {
    const auto narrow = static_cast<uint32_t>(number);
    text.append(reinterpret_cast<const char*>(&narrow), sizeof narrow);
  };
  add(state);
  add(path.size());
  for (const View& view : views_) {
    const size_t count = path.Count(view.set, path.size());
    const size_t seen = std::min(count, view.rows);
    add(view.rows == 0 ? count : seen);
    for (size_t i = 0; i < seen; ++i) {
      const size_t offset = path.Member(view.set, view.from_first ? i : count - 1 - i);
      add(offset);
      if (view.sees_labels) add(path[offset].variable);
    }
  }
  return text;
}

}  // namespace tammar::internal::pattern

// Finds the preferred match from one row on, by a backtracking search that can wait for more rows.
#pragma once

#include <unordered_set>

#include "ops/pattern/condition.h"
#include "ops/pattern/match_recognize.h"
#include "ops/pattern/term_reader.h"

namespace tammar::internal::pattern {

/// Where the search stands in one partition.
class Search {
 public:
  explicit Search(const Variables& variables) : trail_(variables) {}

  const Trail& trail() const { return trail_; }
  /// Begins again at `start`, which is later than the last unless Forget was called.
  void Restart(int64_t start, int64_t number);
  /// Readies it for another partition.
  void Forget() { dead_ends_.clear(); }
  size_t bytes() const;

 private:
  friend class Matcher;

  // A branch on the path to the present state.
  struct Fork {
    uint32_t at;
    uint32_t length;
    uint64_t readings;
    uint32_t idle_rounds;
    bool took_fallback;
  };

  Trail trail_;
  uint32_t at_ = 0;
  uint32_t idle_rounds_ = 0;
  std::vector<Fork> forks_;
  // How often, since the start, an outcome has depended on what had been matched.
  uint64_t readings_ = 0;
  // A bit for each state from which no path accepts, whatever came before it. They hold for later
  // starts too, which makes the search linear in the rows unless conditions read the match.
  std::vector<uint64_t> dead_ends_;
  int64_t first_dead_end_row_ = 0;
};

/// Not thread-safe.
class Matcher {
 public:
  enum class Outcome : uint8_t { kMatch, kNoMatch, kNeedsRows };

  /// All arguments outlive it. `store` has no rows yet, and a note for each condition.
  Matcher(const MatchOptions& options, RowStore& store, const RunContext& run);

  std::span<Condition> conditions() { return conditions_; }

  /// Goes on with `search`. The conditions have screened the rows before `screened`; if
  /// `is_whole`, there are no others.
  Outcome Run(Search& search, const KeptRows& rows, int64_t screened, bool is_whole);

 private:
  bool TakeRow(Search& search, const KeptRows& rows, const Instruction& instruction);
  bool Branch(Search& search, const Instruction& instruction);
  bool Backtrack(Search& search);
  size_t DeadEndBit(const Search& search, uint32_t state) const;
  void NoteDeadEnd(Search& search, uint32_t state) const;
  bool IsStruggling(const Search& search) const;
  std::string Situation(const Search& search, uint32_t state) const;

  // What a term can tell of the path: some rows at one end of a set, or their number alone.
  struct View {
    uint32_t set;
    bool from_first;
    size_t rows;
    bool sees_labels;
  };
  void AddViews(const Term& term);

  const Program& program_;
  const RunContext& run_;
  size_t words_per_row_;
  std::vector<Condition> conditions_;
  std::vector<TermReader> readers_;
  std::vector<View> views_;
  // The dead ends of the present call that hold only for one history.
  std::unordered_set<std::string> dead_situations_;
  size_t situation_bytes_ = 0;
};

}  // namespace tammar::internal::pattern

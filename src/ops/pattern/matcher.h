// Finds the preferred match from one row on, by a backtracking search that can wait for more rows.
//
// The search runs a Program. At each branch it takes the preferred way and remembers a *fork*. When
// a row fails its condition, it goes back to the last fork and takes the other way. For `A+ B` on
// rows that satisfy A, A and both, and then neither:
//
//   A A A    A fails on row 4, so it leaves the loop, but B fails too
//   A A B    back at the fork before row 3, it leaves the loop there: a match
//
// Plain backtracking can take exponential time, so failures are memoized. If no way from a branch
// leads to a match, that branch and row are a *dead end*, and are never tried again, even from a
// later start. This holds only if no condition on the way read the match, as `price > FIRST(price)`
// does. Otherwise the failure is memoized together with all that conditions could read of the path.
#pragma once

#include <unordered_set>

#include "ops/pattern/condition.h"
#include "ops/pattern/match_recognize.h"
#include "ops/pattern/term_reader.h"

namespace tammar::internal::pattern {

/// The state of the search in one partition.
class Search {
 public:
  explicit Search(const Variables& variables) : path_(variables) {}

  const MatchPath& path() const { return path_; }
  /// Begins a search for match `number` at row `start`, which must be later than the previous start
  /// unless Forget was called.
  void Restart(int64_t start, int64_t number);
  /// Drops the dead ends, so that it can serve another partition.
  void Forget() { dead_ends_.clear(); }
  size_t bytes() const;

 private:
  friend class Matcher;

  // A branch on the path to the present state, with what is needed to go back to it.
  struct Fork {
    uint32_t at;
    uint32_t length;
    uint64_t match_reads;
    uint32_t idle_rounds;
    bool took_fallback;
  };

  MatchPath path_;
  uint32_t at_ = 0;
  uint32_t idle_rounds_ = 0;
  std::vector<Fork> forks_;
  // How often, since the start, a condition has depended on what had been matched.
  uint64_t match_reads_ = 0;
  // A bit for each row and state from which no path accepts, whatever came before it. They hold for
  // later starts too, which makes the search linear in the rows unless conditions read the match.
  std::vector<uint64_t> dead_ends_;
  int64_t first_dead_end_row_ = 0;
};

/// Runs searches, for any number of partitions. Not thread-safe.
class Matcher {
 public:
  enum class Outcome : uint8_t { kMatch, kNoMatch, kNeedsRows };

  /// All arguments must outlive it. `store` has no rows yet, and one byte of notes for each
  /// condition.
  Matcher(const MatchOptions& options, RowStore& store, const RunContext& run);

  std::span<Condition> conditions() { return conditions_; }

  /// Continues `search`. The conditions have screened the rows before `screened`. If `has_ended`,
  /// there are no others.
  Outcome Run(Search& search, const KeptRows& rows, int64_t screened, bool has_ended);

 private:
  bool TakeRow(Search& search, const KeptRows& rows, const Instruction& instruction);
  bool Branch(Search& search, const Instruction& instruction);
  bool Backtrack(Search& search);
  size_t DeadEndBit(const Search& search, uint32_t state) const;
  void NoteDeadEnd(Search& search, uint32_t state) const;
  bool ShouldMemoizeHistories(const Search& search) const;
  std::string HistoryKey(const Search& search, uint32_t state) const;

  // What a term can see of the path: `rows` rows at one end of a set or, if that is 0, only their
  // number.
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
  // The dead ends that hold only for one history. They are kept for one call of Run.
  std::unordered_set<std::string> dead_histories_;
  size_t history_bytes_ = 0;
};

}  // namespace tammar::internal::pattern

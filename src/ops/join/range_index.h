// Finds the matches of range, band and interval joins without trying all pairs.
//
// The rows of each chain of a JoinIndex are sorted by the right side of the first bound. The bounds
// on that expression then leave a probe row one range of the chain, which two binary searches find.
//
// A bound on a second expression, such as the end of an interval, is met by a tree of maxima. That
// expression's value is a row's *reach*, and the tree leads from one row that reaches far enough to
// the one before. For `start <= 6 AND end >= 6`:
//
//   start   1  2  3  5 | 8  9      the search keeps the first four rows
//   end     7  3  4  9 |           the tree skips those that end at 3 and 4
//
// So a probe row costs a logarithm for itself, and another for each candidate.
#pragma once

#include <atomic>

#include "expr/evaluator.h"
#include "ops/join/join.h"
#include "ops/join/join_index.h"

namespace tammar::internal {

/// The sorted chains of one table. It is made in two phases: the constructor, and SortSomeChains,
/// which threads may share. After that it is thread-safe.
class RangeIndex {
 public:
  /// Returns null if the chains are too short to repay the work, or if a bound cannot be computed
  /// for every row. The arguments must outlive the result, and `index` must be complete.
  static std::unique_ptr<RangeIndex> Make(const std::vector<JoinBound>& bounds, const Batch& rows,
                                          JoinIndex& index, const RunContext& run);
  RangeIndex(const std::vector<JoinBound>& bounds, const std::vector<Column>& values,
             JoinIndex& index, const RunContext& run);

  /// Sorts one group of chains. Returns false if no group was left to begin.
  bool SortSomeChains();

 private:
  friend class RangeProbe;

  // Maps the values of one expression to *ordinals*: integers that have the same order.
  class Axis {
   public:
    Axis(const Column& values, const RunContext& run);
    // Takes values of the same type, which need not occur in the table.
    std::vector<int64_t> OrdinalsOf(const Column& column) const;

    Column values;
    std::vector<int64_t> ordinals;

   private:
    // Set for the types that do not fit an integer. Their ordinals come from ranks among these
    // values.
    VectorPtr sorted_;
  };

  // Some sorted chains, stored one after the other. One thread makes each group.
  struct ChainGroup {
    // Returns the position just after the last row of [begin, end) that reaches `least`. If there
    // is none, the result is at most `begin`. The range must lie in one chain.
    size_t LastReaching(size_t begin, size_t end, int64_t least) const;

    std::vector<uint32_t> rows;
    std::vector<int64_t> ordinals;
    // Level 0 has each row's reach, and each further one the maxima of blocks of the one before.
    std::vector<std::vector<int64_t>> reaches;
    std::vector<int64_t> reach_so_far;  // The maximum since the start of the chain.
  };
  // Where a chain lies in its group.
  struct ChainRange {
    uint32_t group;
    uint32_t begin;
    uint32_t end;
  };

  void AddReaches(ChainGroup& group, std::span<const uint32_t> starts) const;

  const std::vector<JoinBound>& bounds_;
  JoinIndex& index_;
  const RunContext& run_;
  std::vector<Axis> axes_;
  size_t chains_in_group_;
  std::vector<ChainGroup> groups_;
  std::atomic<size_t> next_group_ = 0;
  Buffer chain_ranges_;  // The ChainRange of each chain, by the row at its head.
};

/// Goes through the candidates of one batch after another. Not thread-safe.
class RangeProbe {
 public:
  /// `bounds` must outlive it.
  RangeProbe(const std::vector<JoinBound>& bounds, const Schema& probe);

  /// Finds the candidates of a batch, given the head of each probe row's chain. Returns false, with
  /// no candidates, if a bound cannot be computed for some row. The caller then follows the chains
  /// in full, so that the join's condition decides whether that is an error.
  bool Start(const Batch& probe, const RowPairs& chains, const RangeIndex& index);
  bool has_candidates() const { return next_ < cursors_.size(); }
  /// Takes the next `count` candidates, or all that are left.
  RowPairs Take(size_t count);
  /// Takes a few candidates of each row that is not yet `settled`, for joins that need only one
  /// match a row.
  RowPairs TakeFromUnsettled(size_t count, const uint8_t* settled);

 private:
  // The candidates that one probe row has left.
  struct Cursor {
    const RangeIndex::ChainGroup* group;
    int64_t least_reach;
    uint32_t row;
    uint32_t begin;
    uint32_t end;
  };

  // Narrows each cursor to the rows that `bound` allows, given the probe rows' `ordinals`.
  void Narrow(const JoinBound& bound, const std::vector<int64_t>& ordinals);
  static size_t Advance(Cursor& cursor, const RowPairs& pairs, size_t from, size_t to);

  const std::vector<JoinBound>& bounds_;
  Evaluator evaluator_;
  std::vector<Cursor> cursors_;
  size_t next_ = 0;
};

}  // namespace tammar::internal

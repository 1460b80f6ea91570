// Reads the values of a formula's terms from matches.
#pragma once

#include "graph/context.h"
#include "ops/pattern/match_path.h"

namespace tammar::internal::pattern {

/// Computes the terms of a formula, for many rows of many matches at a time. Not thread-safe.
class TermReader {
 public:
  /// All arguments must outlive it.
  TermReader(std::span<const Term> terms, const Variables& variables, const RowStore& store,
             const RunContext& run);
  TermReader(TermReader&&) noexcept;
  ~TermReader();

  /// Requests one row of values for each of `lengths`. A length of n gives the values that hold
  /// while row n of `path`, counted from 1, is the current one.
  void Add(const MatchPath& path, const KeptRows& rows, std::span<const size_t> lengths);
  /// Returns a column for each term, with the rows requested since the last call. The store must
  /// not have dropped rows meanwhile.
  std::vector<Column> Take();

  /// Does Add and Take for the last row of a path that may still grow or shrink. Over a growing
  /// path each call takes constant time, unless an aggregate needs all its values.
  std::vector<Column> ReadLast(MatchPath& path, const KeptRows& rows);

 private:
  class Aggregation;
  struct Pending {
    Slots slots;  // For a classifier, indices into `names_`.
    std::vector<int64_t> numbers;
    std::unique_ptr<Aggregation> aggregation;
  };

  void AddValue(size_t term, const MatchPath& path, const KeptRows& rows, size_t length);
  Column TakeValues(size_t term);

  std::span<const Term> terms_;
  const RowStore& store_;
  VectorPtr names_;  // A null, then the variables.
  std::vector<Pending> pending_;
};

/// Copies `numbers` into a BIGINT column.
Column NumberColumn(std::span<const int64_t> numbers);

}  // namespace tammar::internal::pattern

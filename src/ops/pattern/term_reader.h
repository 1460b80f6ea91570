#pragma once

#include "graph/context.h"
#include "ops/pattern/trail.h"

namespace tammar::internal::pattern {

/// Computes the terms of a formula, for many rows of many matches at a time. Not thread-safe.
class TermReader {
 public:
  /// All arguments outlive it.
  TermReader(std::span<const Term> terms, const Variables& variables, const RowStore& store,
             const RunContext& run);
  TermReader(TermReader&&) noexcept;
  ~TermReader();

  /// Asks for one row of values for each of `lengths`: those that hold while the last of so many
  /// rows of `trail` is the current one.
  void Add(const Trail& trail, const KeptRows& rows, std::span<const size_t> lengths);
  /// A column for each term, with the rows asked for since the last call. The store must not have
  /// dropped rows meanwhile.
  std::vector<Column> Take();

  /// Add and Take for the last row of a trail that may yet grow or shrink. Over a growing trail it
  /// takes constant time, unless an aggregate needs all its values.
  std::vector<Column> ReadLast(Trail& trail, const KeptRows& rows);

 private:
  class Aggregation;
  struct Pending {
    Slots slots;  // For a classifier, indices into `names_`.
    std::vector<int64_t> numbers;
    std::unique_ptr<Aggregation> aggregation;
  };

  void AddValue(size_t term, const Trail& trail, const KeptRows& rows, size_t length);
  Column TakeValues(size_t term);

  std::span<const Term> terms_;
  const RowStore& store_;
  VectorPtr names_;  // A null, then the variables.
  std::vector<Pending> pending_;
};

/// A BIGINT column.
Column NumberColumn(std::span<const int64_t> numbers);

}  // namespace tammar::internal::pattern

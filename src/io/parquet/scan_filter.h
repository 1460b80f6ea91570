#pragma once

#include "expr/evaluator.h"
#include "graph/runtime_filter.h"
#include "io/parquet/column_reader.h"

namespace tammar::internal::pq {

/// One test that a scan's rows go through, with counts of how it has fared in this work item.
/// Each channel has its own.
class ScanFilter {
 public:
  /// `inputs` are the columns of `schema` by their place in the scan. A condition that is not
  /// `movable` can fail or is volatile: it is tested on rows only, never on a dictionary's entries.
  ScanFilter(const ExprPtr& condition, SchemaPtr schema, std::vector<size_t> inputs, bool movable);
  ScanFilter(std::shared_ptr<RuntimeFilterSlot> keys, size_t input);

  const std::vector<size_t>& inputs() const { return inputs_; }
  bool is_movable() const { return is_movable_; }
  bool is_runtime_filter() const { return keys_ != nullptr; }
  /// Null for a condition, and if the join offers no filter.
  const RuntimeFilter* keys() const { return keys_ ? keys_->filter.get() : nullptr; }

  /// Begins a work item, with a relative `cost` a row and a guess at the `share` that will pass.
  void Reset(double cost, double share);
  /// For a runtime filter whose slot now holds a stricter one.
  void NoteTightened() { Reset(cost_, share() / 2); }
  /// The cost of each row rejected: filters with a low rank should go first.
  double rank() const;
  /// Whether this is a runtime filter that rejects too little to pay.
  bool is_futile() const;

  /// The rows of `columns`, its inputs, that pass; nullptr if that is all of them. `rows_ahead`
  /// guesses how many more it will see in this work item. May replace a column by an equal one.
  IndicesPtr Select(std::span<Column> columns, size_t rows, double rows_ahead);

 private:
  double share() const;
  void JudgeEntries(const VectorPtr& dictionary);
  IndicesPtr SelectByCodes(const Indices& codes);
  IndicesPtr SelectByValues(std::span<Column> columns, size_t rows);

  std::vector<size_t> inputs_;
  bool is_movable_ = true;
  SchemaPtr schema_;
  std::optional<Predicate> predicate_;
  std::shared_ptr<RuntimeFilterSlot> keys_;

  double cost_ = 1;
  double guessed_share_ = 1;
  size_t seen_ = 0;
  size_t passed_ = 0;

  VectorPtr judged_;  // The dictionary for whose entries `verdicts_` holds 0 or 1.
  Buffer verdicts_;
  size_t passing_entries_ = 0;
  Buffer mask_;
};

}  // namespace tammar::internal::pq

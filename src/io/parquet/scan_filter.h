#pragma once

#include "expr/evaluator.h"
#include "graph/runtime_filter.h"
#include "io/parquet/column_reader.h"

namespace tammar::internal::pq {

/// One filter of a scan: a condition, or a runtime filter. It counts the rows that it passes in the
/// current work item, so that the scan can run the best filters first. Each channel has its own.
class ScanFilter {
 public:
  /// `inputs` has, for each column of `schema`, its position among the scan's columns. A condition
  /// that can fail or is volatile is not `movable`. It runs after the others, and is never tested
  /// on a dictionary's entries, which may belong to rejected rows.
  ScanFilter(const ExprPtr& condition, SchemaPtr schema, std::vector<size_t> inputs, bool movable);
  ScanFilter(std::shared_ptr<RuntimeFilterSlot> keys, size_t input);

  const std::vector<size_t>& inputs() const { return inputs_; }
  bool is_movable() const { return is_movable_; }
  bool is_runtime_filter() const { return keys_ != nullptr; }
  /// Returns null for a condition, and if the join has published no filter.
  const RuntimeFilter* keys() const { return keys_ ? keys_->filter.get() : nullptr; }

  /// Begins a work item. `cost` is the relative cost for each row, and `share` estimates how many
  /// of the rows will pass.
  void Reset(double cost, double share);
  /// Call this when the slot of a runtime filter has received a stricter one.
  void NoteTightened() { Reset(cost_, share() / 2); }
  /// Returns the cost for each rejected row. Filters with a low rank should run first.
  double rank() const;
  /// Whether this is a runtime filter that rejects too few rows to be worth running.
  bool is_futile() const;

  /// Returns the rows that pass, or null if all do. `columns` are the filter's inputs, and each may
  /// be replaced by an equal one. `rows_ahead` estimates how many more rows the filter will see in
  /// this work item, which decides whether testing a whole dictionary pays.
  IndicesPtr Select(std::span<Column> columns, size_t rows, double rows_ahead);

 private:
  double share() const;
  void TestEntries(const VectorPtr& dictionary);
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

  VectorPtr tested_dictionary_;  // The dictionary for whose entries `entry_passes_` has a 0 or a 1.
  Buffer entry_passes_;
  size_t passing_entries_ = 0;
  Buffer mask_;
};

}  // namespace tammar::internal::pq

#pragma once

#include "ops/pattern/match_recognize.h"
#include "ops/pattern/term_reader.h"

namespace tammar::internal::pattern {

/// Turns matches into the rows of MATCH_RECOGNIZE. Not thread-safe.
class MatchOutput {
 public:
  /// All arguments outlive it.
  MatchOutput(const MatchOptions& options, const RowStore& store, const RunContext& run);

  const SchemaPtr& schema() const { return schema_; }
  /// What is waiting: the rows to emit, or the rows that were matched if those are more.
  size_t load() const { return std::max(rows_.size(), matched_rows_); }
  void AddMatch(const Trail& trail, const KeptRows& rows);
  void AddUnmatched(Slot row);
  /// The store must not have dropped rows since the last call.
  Batch Take();

 private:
  const MatchOptions& options_;
  const RowStore& store_;
  SchemaPtr schema_;
  SchemaPtr term_schema_;
  TermReader reader_;
  Evaluator evaluator_;
  Slots rows_;
  std::vector<uint32_t> measure_of_row_;  // From 1; 0 for an unmatched row.
  uint32_t measured_ = 0;
  size_t matched_rows_ = 0;
  std::vector<size_t> lengths_;
};

}  // namespace tammar::internal::pattern

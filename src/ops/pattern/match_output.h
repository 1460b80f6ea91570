// Computes the measures of matches, and forms the output of MATCH_RECOGNIZE.
#pragma once

#include "ops/pattern/match_recognize.h"
#include "ops/pattern/term_reader.h"

namespace tammar::internal::pattern {

/// Collects matches, and turns them into output rows a batch at a time. Not thread-safe.
class MatchOutput {
 public:
  /// All arguments must outlive it.
  MatchOutput(const MatchOptions& options, const RowStore& store, const RunContext& run);

  const SchemaPtr& schema() const { return schema_; }
  /// The work that is waiting for Take: the rows to emit, or the matched rows if those are more.
  size_t load() const { return std::max(rows_.size(), matched_rows_); }
  void AddMatch(const MatchPath& path, const KeptRows& rows);
  void AddUnmatched(Slot row);
  /// Returns the rows that were added since the last call. The store must not have dropped rows
  /// meanwhile.
  Batch Take();

 private:
  const MatchOptions& options_;
  const RowStore& store_;
  SchemaPtr schema_;
  SchemaPtr term_schema_;
  TermReader reader_;
  Evaluator evaluator_;
  Slots rows_;
  // For each row, its measures' number from 1, or 0 if it is unmatched.
  std::vector<uint32_t> measure_of_row_;
  uint32_t measured_ = 0;
  size_t matched_rows_ = 0;
  std::vector<size_t> lengths_;
};

}  // namespace tammar::internal::pattern

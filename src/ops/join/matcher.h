// The probe loop of a hash join.
#pragma once

#include "expr/evaluator.h"
#include "ops/join/coded_matches.h"
#include "ops/join/join_table.h"

namespace tammar::internal {

/// Probes join tables with batches of one schema, and forms the join's output. The caller calls
/// Start for each batch, and then Next until that returns false. Not thread-safe.
class Matcher {
 public:
  /// `options` must outlive it. Throws a query error if the two sides of a key cannot be compared.
  Matcher(const JoinOptions& options, const Schema& probe, const BuildLayout& build,
          const RunContext& run);

  /// The types in which keys are compared. A table's keys must have them.
  const std::vector<Type>& key_types() const { return key_types_; }
  const SchemaPtr& output_schema() const { return output_; }
  std::vector<Column> Keys(const Batch& probe) { return keys_of_->Evaluate(probe); }

  /// Begins to probe with a batch. `table` must live until Next has returned false.
  void Start(Batch probe, JoinTable& table);
  /// Does a bounded amount of work and stores the resulting rows, which may be none. Returns false
  /// if the batch is done.
  bool Next(Batch& out);

  /// Whether a probe row's output depends on whether it has any match, as in a left or semi join.
  ///
  /// If so, and the build side comes as several tables, the caller must carry has_matched(), a byte
  /// for each row of the batch, from the end of one table to the start of the next. For all tables
  /// but the last, it must also call WithholdProbeRows after Start.
  bool emits_by_probe_row() const { return emits_by_probe_row_; }
  uint8_t* has_matched() { return settled_.as<uint8_t>(); }
  void WithholdProbeRows() { owes_probe_rows_ = false; }

  /// Returns those of `count` build rows from `first` that the kind emits last. All probing must be
  /// over.
  Batch BuildRows(JoinTable& table, size_t first, size_t count) const;

 private:
  enum class Side : uint8_t { kProbe, kBuild, kMark };
  // Where the columns of a batch of pairs come from.
  struct Columns {
    Columns(const std::vector<std::string>& names, const std::string& mark, const Schema& probe,
            const Schema& build);
    // If `probe` or `build` is null, its columns are nulls. If `probe_rows` is null, it stands for
    // all rows.
    Batch Assemble(const Batch* probe, const IndicesPtr& probe_rows, const Batch* build,
                   const IndicesPtr& build_rows) const;

    SchemaPtr schema;
    std::vector<std::pair<Side, size_t>> sources;
  };

  RowPairs TakeCandidates();
  RowPairs KeepMatches(RowPairs pairs);
  void NoteMatches(const RowPairs& pairs);
  void DropFinishedChains();
  // Returns null if `probe_rows` is every row in order, so that no selection is needed.
  IndicesPtr NullIfAllRows(const IndicesPtr& probe_rows) const;
  Batch ProbeRows();

  const JoinOptions& options_;
  size_t batch_rows_;
  bool emits_pairs_;
  bool emits_by_probe_row_;
  std::vector<Type> key_types_;
  std::optional<Evaluator> keys_of_;
  Columns output_columns_;
  SchemaPtr output_;
  std::optional<Columns> residual_columns_;
  std::optional<Predicate> residual_;
  std::optional<RangeProbe> ranges_;  // While it has candidates, `chains_` has none.

  // Unset where a replay must repeat the order of the output, whatever the input's encoding.
  std::optional<CodedMatches> coded_;

  Batch probe_;
  JoinTable* table_ = nullptr;
  std::vector<Column> keys_;
  RowPairs chains_;                // The next candidate of each probe row that has one.
  bool has_exact_chains_ = false;  // Whether each chain is one row whose key is known to be equal.
  // By probe row: whether it has matched. For the kinds that emit only build rows: whether another
  // probe has flagged the rest of its chain.
  Buffer settled_;
  bool owes_probe_rows_ = false;
};

}  // namespace tammar::internal

#pragma once

#include "expr/evaluator.h"
#include "ops/aggregate/aggregate.h"
#include "ops/aggregate/aggregator.h"
#include "ops/aggregate/group_table.h"

namespace tammar::internal {

/// The groups of one channel's aggregation, with their states. It is filled, then drained, any
/// number of times. Not thread-safe.
class GroupedState {
 public:
  /// `input` is the schema of state if `is_state`, else of rows. `options` and `run` outlive it.
  GroupedState(const AggregateOptions& options, const Schema& input, bool is_state,
               const RunContext& run);

  /// Takes a batch of the input's schema, which has rows.
  void Add(const Batch& batch);
  /// Takes a batch that Drain gave.
  void AddState(const Batch& state);
  /// A batch of the input as state, with a group for each row. There must be no groups.
  Batch Convert(const Batch& batch);

  /// Without keys there is always one.
  size_t groups() const { return table_ ? table_->size() : 1; }
  /// See GroupTable::is_clustered.
  bool is_clustered() const { return table_ && table_->is_clustered(); }
  /// A function of the rows' values alone.
  size_t value_bytes() const { return (table_ ? table_->key_bytes() : 0) + aggregator_.bytes(); }
  size_t bytes() const { return (table_ ? table_->bytes() : 0) + aggregator_.bytes(); }

  const Aggregator& aggregator() const { return aggregator_; }

  /// The state of up to `count` more groups. With the last of them, this becomes empty again.
  Batch Drain(size_t count);
  bool is_draining() const { return drained_ > 0; }
  /// The keys and values for drained state.
  Batch Finish(const Batch& state);

 private:
  Assignment Assign(std::span<const Column> keys, size_t rows);
  Batch StateBatch(std::vector<Column> keys, size_t first, size_t count);
  void Clear();

  const AggregateOptions& options_;
  bool collide_;
  Aggregator aggregator_;
  std::optional<Evaluator> evaluator_;  // Of the keys and the aggregator's inputs.
  std::vector<Type> key_types_;
  std::optional<GroupTable> table_;
  std::vector<uint32_t> zeros_;
  std::vector<Column> drained_keys_;
  size_t drained_ = 0;
  SchemaPtr state_schema_;
  SchemaPtr result_schema_;
};

}  // namespace tammar::internal

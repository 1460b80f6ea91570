// A GroupTable and an Aggregator together: the hash table of an aggregation.
#pragma once

#include "expr/evaluator.h"
#include "ops/aggregate/aggregate.h"
#include "ops/aggregate/aggregator.h"
#include "ops/aggregate/group_table.h"

namespace tammar::internal {

/// Holds the groups of one channel's aggregation, with their states. It is filled and then drained,
/// any number of times. Not thread-safe.
class GroupedState {
 public:
  /// `input` is the schema of state if `is_state`, and else of rows. `options` and `run` must
  /// outlive it.
  GroupedState(const AggregateOptions& options, const Schema& input, bool is_state,
               const RunContext& run);

  /// Adds a batch of the input's schema, which must not be empty.
  void Add(const Batch& batch);
  /// Adds a batch that Drain gave.
  void AddState(const Batch& state);
  /// Turns a batch of the input into state without grouping it, so each row is a group. The table
  /// must be empty.
  Batch Convert(const Batch& batch);

  /// Without keys there is always exactly one group.
  size_t groups() const { return table_ ? table_->size() : 1; }
  /// See GroupTable::is_clustered.
  bool is_clustered() const { return table_ && table_->is_clustered(); }
  /// The size without the index, which depends only on the rows' values.
  size_t value_bytes() const { return (table_ ? table_->key_bytes() : 0) + aggregator_.bytes(); }
  size_t bytes() const { return (table_ ? table_->bytes() : 0) + aggregator_.bytes(); }

  const Aggregator& aggregator() const { return aggregator_; }

  /// Removes up to `count` groups, and returns their state. Once draining has begun, nothing may be
  /// added until the last group is out.
  Batch Drain(size_t count);
  bool is_draining() const { return drained_ > 0; }
  /// Turns drained state into the keys and the aggregates' results.
  Batch Finish(const Batch& state);

 private:
  GroupAssignment Assign(std::span<const Column> keys, size_t rows);
  Batch StateBatch(std::vector<Column> keys, size_t first, size_t count);
  void Clear();

  const AggregateOptions& options_;
  bool collide_;
  Aggregator aggregator_;
  // Computes the keys and the aggregator's inputs. Unset if the input is state.
  std::optional<Evaluator> evaluator_;
  std::vector<Type> key_types_;
  std::optional<GroupTable> table_;
  std::vector<uint32_t> zeros_;
  std::vector<Column> drained_keys_;
  size_t drained_ = 0;
  SchemaPtr state_schema_;
  SchemaPtr result_schema_;
};

}  // namespace tammar::internal

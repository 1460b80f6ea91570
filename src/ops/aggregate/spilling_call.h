// One aggregate call over one group whose rows do not fit in memory.
#pragma once

#include "graph/operator.h"
#include "ops/aggregate/aggregator.h"

namespace tammar::internal {

/// Computes one group's result for a call that keeps its rows. The rows pass through the distinct
/// and sort operators as the call needs, and both can spill. So all rows are in memory at once only
/// if the result contains them all. Not thread-safe.
class SpillingCall {
 public:
  /// `types` are those of the kept columns. `call`, `context` and `meter` must outlive it.
  SpillingCall(const AggregateCall& call, const Aggregator::KeptRows& kept,
               std::span<const Type> types, ChannelContext& context, MemoryMeter& meter);
  SpillingCall(const SpillingCall&) = delete;
  SpillingCall& operator=(const SpillingCall&) = delete;
  ~SpillingCall();

  void Add(std::vector<Column> columns);
  /// Returns the result, as one row.
  Column Finish();

  /// Makes the result from the arguments, which come distinct and in order.
  class Consumer;

 private:
  // Pushes `rows` into operator number `step` or, past the last one, into the consumer.
  void Push(size_t step, const Batch& rows);
  void Drain(size_t step);

  const RunContext& run_;
  SchemaPtr schema_;
  size_t arguments_;
  std::vector<OperatorSpecPtr> specs_;
  std::vector<std::unique_ptr<Operator>> operators_;
  std::unique_ptr<Consumer> consumer_;
};

}  // namespace tammar::internal

#pragma once

#include "graph/operator.h"
#include "ops/aggregate/aggregator.h"

namespace tammar::internal {

/// One group's result of a call that keeps its rows. They pass through the distinct and sort
/// operators, which spill, so only a result that has them all needs them all in memory.
/// Not thread-safe.
class SpillingCall {
 public:
  /// `types` are those of the kept columns. `call`, `context` and `meter` outlive it.
  SpillingCall(const AggregateCall& call, const Aggregator::KeptRows& kept,
               std::span<const Type> types, ChannelContext& context, MemoryMeter& meter);
  SpillingCall(const SpillingCall&) = delete;
  SpillingCall& operator=(const SpillingCall&) = delete;
  ~SpillingCall();

  void Add(std::vector<Column> columns);
  /// One row.
  Column Finish();

  /// Makes the result from the arguments, which come distinct and in order.
  class Consumer;

 private:
  // Gives `rows` to a stage or, past the last, to the consumer.
  void Push(size_t stage, const Batch& rows);
  void Drain(size_t stage);

  const RunContext& run_;
  SchemaPtr schema_;
  size_t arguments_;
  std::vector<OperatorSpecPtr> specs_;
  std::vector<std::unique_ptr<Operator>> stages_;
  std::unique_ptr<Consumer> consumer_;
};

}  // namespace tammar::internal

#include "ops/aggregate/spilling_call.h"

#include "core/builder.h"
#include "graph/pending_input.h"
#include "ops/aggregate/aggregate.h"
#include "ops/aggregate/stored_ranks.h"
#include "ops/aggregate/user_accumulator.h"
#include "ops/common/flat_lists.h"
#include "ops/sort/sort.h"

namespace tammar::internal {

class SpillingCall::Consumer {
 public:
  virtual ~Consumer() = default;

  virtual void Take(std::span<const Column> args) = 0;
  virtual Column Finish() = 0;
};

namespace {

// Serves a function that has accumulators.
class AccumulatorConsumer final : public SpillingCall::Consumer {
 public:
  AccumulatorConsumer(const AggregateCall& call, std::span<const Type> types, const RunContext& run)
      : call_(call), function_(FunctionOf(call)), run_(run) {
    for (const AccumulatorKind* kind : function_.accumulators) {
      accumulators_.push_back(call.code ? MakeUserAccumulator(*call.code, run) : kind->make(types));
      accumulators_.back()->Resize(1);
    }
  }

  void Take(std::span<const Column> args) override {
    const std::vector<uint32_t> zeros(args[0].size());
    for (size_t i = 0; i < accumulators_.size(); ++i) {
      Feed(*accumulators_[i], false, args, function_.accumulators[i]->skip, nullptr,
           GroupAssignment(zeros, 1, false));
    }
  }

  Column Finish() override {
    std::vector<Column> state;
    for (const AccumulatorPtr& accumulator : accumulators_) accumulator->Export(0, 1, state);
    return function_.finish({call_, 1, state, {}, run_});
  }

 private:
  const AggregateCall& call_;
  const AggregateFunction& function_;
  const RunContext& run_;
  std::vector<AccumulatorPtr> accumulators_;
};

// Serves a function that needs all its values at once.
class ListConsumer final : public SpillingCall::Consumer {
 public:
  ListConsumer(const AggregateCall& call, std::span<const Type> types, const RunContext& run)
      : call_(call), run_(run) {
    for (const Type& type : types) values_.emplace_back(type);
  }

  void Take(std::span<const Column> args) override {
    offsets_[1] = ListEnd(offsets_[1] + args[0].size());
    for (size_t i = 0; i < values_.size(); ++i) values_[i].Append(args[i]);
  }

  Column Finish() override {
    std::vector<Column> columns;
    for (ColumnBuilder& values : values_) columns.emplace_back(values.Finish());
    return FunctionOf(call_).finish({call_, 1, columns, offsets_, run_});
  }

 private:
  const AggregateCall& call_;
  const RunContext& run_;
  std::vector<ColumnBuilder> values_;
  std::array<uint32_t, 2> offsets_{};
};

// Serves a function of ranks. Its values come sorted, and stay on disk.
class RankConsumer final : public SpillingCall::Consumer {
 public:
  RankConsumer(const AggregateCall& call, const Type& type, RunContext& run)
      : call_(call), ranks_(type, run) {}

  void Take(std::span<const Column> args) override {
    ranks_.Append(args[0], args.size() > 1 ? &args[1] : nullptr);
  }

  Column Finish() override { return FunctionOf(call_).from_ranks(call_, ranks_); }

 private:
  const AggregateCall& call_;
  StoredRanks ranks_;
};

}  // namespace

SpillingCall::SpillingCall(const AggregateCall& call, const Aggregator::KeptRows& kept,
                           std::span<const Type> types, ChannelContext& context, MemoryMeter& meter)
    : run_(context.run()), arguments_(types.size() - kept.sort_keys) {
  std::vector<Field> fields;
  for (const Type& type : types) fields.push_back({Cat(fields.size()), type});
  schema_ = MakeSchema(std::move(fields));
  std::vector<std::string> names = schema_->names();
  std::vector<SortKey> order(call.order.begin(),
                             call.order.begin() + static_cast<ptrdiff_t>(kept.sort_keys));
  for (size_t i = 0; i < order.size(); ++i) order[i].expr = ColumnRef(names[arguments_ + i]);

  const AggregateFunction& function = FunctionOf(call);
  if (!function.accumulators.empty()) {
    consumer_ = std::make_unique<AccumulatorConsumer>(call, types.first(arguments_), run_);
  } else if (function.from_ranks != nullptr) {
    consumer_ = std::make_unique<RankConsumer>(call, types[0], context.run());
    order = {{.expr = ColumnRef(names[0]), .nulls_first = false}};
  } else {
    consumer_ = std::make_unique<ListConsumer>(call, types.first(arguments_), run_);
  }
  names.resize(kept.distinct_columns);
  if (!names.empty()) specs_.push_back(DistinctSpec(std::move(names)));
  if (!order.empty()) specs_.push_back(SortSpec({std::move(order)}));
  for (const OperatorSpecPtr& spec : specs_) operators_.push_back(spec->Open(context, meter));
}

SpillingCall::~SpillingCall() = default;

void SpillingCall::Add(std::vector<Column> columns) {
  const size_t count = columns[0].size();
  PendingInput rows;
  rows.Set({schema_, std::move(columns), count});
  while (rows.has_rows()) Push(0, rows.Take());
}

void SpillingCall::Push(size_t step, const Batch& rows) {
  run_.CheckCancelled();
  if (rows.rows == 0) return;
  if (step == operators_.size()) {
    consumer_->Take(std::span(rows.columns).first(arguments_));
    return;
  }
  operators_[step]->Push(rows, 0);
  Drain(step);
}

void SpillingCall::Drain(size_t step) {
  for (Poll poll = Poll::kYield; poll == Poll::kYield || poll == Poll::kOutput;) {
    Batch rows;
    poll = operators_[step]->Pull(rows);
    Push(step + 1, rows);
  }
}

Column SpillingCall::Finish() {
  for (size_t step = 0; step < operators_.size(); ++step) {
    operators_[step]->Finish(0);
    Drain(step);
    operators_[step].reset();
  }
  return consumer_->Finish();
}

}  // namespace tammar::internal

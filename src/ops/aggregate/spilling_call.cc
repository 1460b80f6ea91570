#include "ops/aggregate/spilling_call.h"

#include <map>

#include "core/builder.h"
#include "core/comparable.h"
#include "ops/aggregate/aggregate.h"
#include "ops/aggregate/user_accumulator.h"
#include "ops/sort/holding.h"
#include "ops/sort/row_compare.h"
#include "ops/sort/sort.h"

namespace tammar::internal {

class SpillingCall::Consumer {
 public:
  virtual ~Consumer() = default;

  /// Sees all rows on their way into the last stage.
  virtual void Preview(const Batch& /*rows*/) {}
  virtual void Take(std::span<const Column> args) = 0;
  virtual Column Finish() = 0;
};

namespace {

class Accumulating final : public SpillingCall::Consumer {
 public:
  Accumulating(const AggregateCall& call, std::span<const Type> types, const RunContext& run)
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
           Assignment(zeros, 1, false));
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

// For a result that has all the values.
class Listing final : public SpillingCall::Consumer {
 public:
  Listing(const AggregateCall& call, const Type& type, const RunContext& run)
      : call_(call), run_(run), values_(type) {}

  void Take(std::span<const Column> args) override {
    if (values_.size() + args[0].size() > INT32_MAX) {
      Fail(Fault::kResources, call_.function, " cannot join more than ", INT32_MAX, " values");
    }
    values_.Append(args[0]);
  }

  Column Finish() override {
    const std::array<uint32_t, 2> offsets = {0, static_cast<uint32_t>(values_.size())};
    const Column values(values_.Finish());
    return FunctionOf(call_).finish({call_, 1, {&values, 1}, offsets, run_});
  }

 private:
  const AggregateCall& call_;
  const RunContext& run_;
  ColumnBuilder values_;
};

// What a function of ranks asks of its group: rows of the picked values.
struct Questions {
  size_t count = 0;
  std::map<size_t, uint32_t> row_of_rank;
  std::optional<bool> prefers_greatest;  // Set if it asks for the most frequent value.
};

class PickedRanks final : public RankedGroups {
 public:
  PickedRanks(Column picked, Questions& questions)
      : RankedGroups(std::move(picked), 1), questions_(questions) {}

  size_t Open(size_t /*group*/) override { return questions_.count; }
  uint32_t RowAt(size_t rank) override { return questions_.row_of_rank[rank]; }
  uint32_t MostFrequent(bool prefers_greatest) override {
    questions_.prefers_greatest = prefers_greatest;
    return values.size() - 1;
  }

 private:
  Questions& questions_;
};

// Runs the function on the first value alone, to learn what it will ask. Then it picks the answers
// as the sorted values pass.
class Picking final : public SpillingCall::Consumer {
 public:
  Picking(const AggregateCall& call, const Type& type) : call_(call), picked_(type) {}

  void Preview(const Batch& rows) override {
    for (size_t i = 0; i < rows.rows; ++i) questions_.count += rows.columns[0].IsValid(i) ? 1 : 0;
  }

  void Take(std::span<const Column> args) override {
    if (seen_ == questions_.count) return;
    const Column values = args[0].Slice(0, std::min(args[0].size(), questions_.count - seen_));
    if (seen_ == 0) Ask(values.Slice(0, 1));
    for (auto& [rank, row] : questions_.row_of_rank) {
      if (rank < seen_ || rank >= seen_ + values.size()) continue;
      row = picked_.size();
      picked_.Append(values.Slice(rank - seen_, 1));
    }
    if (questions_.prefers_greatest) CountRepeats(values);
    seen_ += values.size();
  }

  Column Finish() override {
    EndRepeat();
    if (most_frequent_.count > 0)
      picked_.Append(most_frequent_.values->Slice(most_frequent_.row, 1));
    return Ask(Column(picked_.Finish()));
  }

 private:
  struct Repeat {
    std::shared_ptr<const Column> values;
    size_t row = 0;
    size_t count = 0;
  };

  Column Ask(Column values) {
    PickedRanks ranks(std::move(values), questions_);
    return FunctionOf(call_).from_ranks(call_, ranks);
  }

  void CountRepeats(const Column& values) {
    const Column key = ComparableForm(values);
    std::vector<uint8_t> changes(values.size());
    MarkChanges({&key, 1}, values.size(), changes.data());
    if (seen_ > 0) {
      const SortOrder ascending;
      changes[0] = CompareRows({&key, 1}, 0, {&last_key_, 1}, 0, {&ascending, 1}) != 0;
    }
    const auto shared = std::make_shared<const Column>(values);
    for (size_t row = 0; row < values.size(); ++row) {
      if (changes[row] != 0) {
        EndRepeat();
        if (current_.values != shared) current_.values = shared;
        current_.row = row;
      }
      ++current_.count;
    }
    last_key_ = key.Slice(values.size() - 1, 1);
  }

  void EndRepeat() {
    const size_t bonus = questions_.prefers_greatest.value_or(false) ? 1 : 0;
    if (current_.count + bonus > most_frequent_.count) most_frequent_ = current_;
    current_.count = 0;
  }

  const AggregateCall& call_;
  Questions questions_;
  size_t seen_ = 0;
  ColumnBuilder picked_;
  Column last_key_;
  Repeat current_;
  Repeat most_frequent_;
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
    consumer_ = std::make_unique<Accumulating>(call, types.first(arguments_), run_);
  } else if (function.from_ranks != nullptr) {
    consumer_ = std::make_unique<Picking>(call, types[0]);
    order = {{.expr = ColumnRef(names[0]), .nulls_first = false}};
  } else {
    consumer_ = std::make_unique<Listing>(call, types[0], run_);
  }
  names.resize(kept.distinct_columns);
  if (!names.empty()) specs_.push_back(DistinctSpec(std::move(names)));
  if (!order.empty()) specs_.push_back(SortSpec({std::move(order)}));
  for (const OperatorSpecPtr& spec : specs_) stages_.push_back(spec->Open(context, meter));
}

SpillingCall::~SpillingCall() = default;

void SpillingCall::Add(std::vector<Column> columns) {
  const size_t count = columns[0].size();
  PendingInput rows;
  rows.Set({schema_, std::move(columns), count});
  while (rows.has_rows()) Push(0, rows.Take());
}

void SpillingCall::Push(size_t stage, const Batch& rows) {
  run_.CheckCancelled();
  if (rows.rows == 0) return;
  if (stage == stages_.size()) return consumer_->Take(std::span(rows.columns).first(arguments_));
  if (stage + 1 == stages_.size()) consumer_->Preview(rows);
  stages_[stage]->Push(rows, 0);
  Drain(stage);
}

void SpillingCall::Drain(size_t stage) {
  for (Poll poll = Poll::kYield; poll == Poll::kYield || poll == Poll::kOutput;) {
    Batch rows;
    poll = stages_[stage]->Pull(rows);
    Push(stage + 1, rows);
  }
}

Column SpillingCall::Finish() {
  for (size_t stage = 0; stage < stages_.size(); ++stage) {
    stages_[stage]->Finish(0);
    Drain(stage);
    stages_[stage].reset();
  }
  return consumer_->Finish();
}

}  // namespace tammar::internal

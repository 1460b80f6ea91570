#include "ops/window/window.h"

#include <ranges>

#include "core/builder.h"
#include "expr/print.h"
#include "graph/pending_input.h"
#include "ops/aggregate/aggregate.h"
#include "ops/aggregate/function.h"
#include "ops/common/batch_columns.h"
#include "ops/common/memory_pressure.h"
#include "ops/sort/sort.h"
#include "ops/window/kernel.h"

namespace tammar::internal {
namespace {

// Finds the function, and checks all that does not depend on types. Returns null for an aggregate.
const PositionalFunction* LookUp(const WindowFunction& function) {
  const AggregateCall& call = function.call;
  const PositionalFunction* found = FindPositional(call.function);
  const bool is_aggregate = found == nullptr;
  if (is_aggregate && !call.code && !IsAggregateFunction(call.function)) {
    std::vector<std::string> names = AggregateFunctionNames();
    std::ranges::move(WindowFunctionNames(), std::back_inserter(names));
    FailUnknown("window function", call.function, names);
  }
  if (function.ignore_nulls && (is_aggregate || !found->can_ignore_nulls)) {
    Fail(Fault::kQuery, call.function, " does not take IGNORE NULLS");
  }
  if (is_aggregate) {
    FunctionOf(call);
    return nullptr;
  }
  CheckArgumentCount(call, found->min_args, found->max_args);
  if (call.distinct || call.filter) {
    Fail(Fault::kQuery, call.function, " takes no DISTINCT or FILTER");
  }
  if (!call.order.empty() && found->bind_ordered == nullptr) {
    Fail(Fault::kQuery, call.function, " takes no ORDER BY of its own");
  }
  return found;
}

// Replaces an aggregate such as first by the window function that does the same.
WindowFunction Resolve(WindowFunction function) {
  AggregateCall& call = function.call;
  if (call.code || call.distinct || call.filter || !IsAggregateFunction(call.function)) {
    return function;
  }
  const std::string_view positional = FunctionOf(call).in_windows;
  if (!positional.empty()) call.function = positional;
  return function;
}

WindowKernelPtr Bind(const WindowBinding& binding) {
  const PositionalFunction* positional = LookUp(binding.function);
  if (positional == nullptr) return BindAggregate(binding);
  return (binding.function.call.order.empty() ? positional->bind
                                              : positional->bind_ordered)(binding);
}

// The keys are computed once, before the sort, since they may be volatile. Those that are not
// columns of the input follow its columns.
struct WindowPlan {
  std::vector<ExprPtr> computed;
  std::vector<std::string> computed_names;
  std::vector<std::string> partition_names;
  std::vector<std::string> order_names;
  std::vector<SortKey> order;
  OperatorSpecPtr sort;
  std::vector<WindowFunction> functions;
};

WindowPlan PlanWindow(const WindowOptions& options) {
  WindowPlan plan;
  const auto column_for = [&](const ExprPtr& key) {
    if (key->is(Expr::Kind::kColumn)) return key;
    plan.computed_names.push_back(Cat("#window key ", plan.computed.size()));
    plan.computed.push_back(key);
    return ColumnRef(plan.computed_names.back());
  };
  std::vector<SortKey> keys;
  for (const ExprPtr& key : options.partition) {
    keys.push_back({column_for(key)});
    plan.partition_names.push_back(keys.back().expr->name);
  }
  for (const SortKey& key : options.order) {
    keys.push_back({column_for(key.expr), key.descending, key.nulls_first});
    plan.order_names.push_back(keys.back().expr->name);
    plan.order.push_back(keys.back());
  }
  plan.sort = SortSpec({std::move(keys)});
  std::ranges::transform(options.functions, std::back_inserter(plan.functions), Resolve);
  return plan;
}

std::vector<Column> KeysOf(const Batch& batch, const std::vector<std::string>& names) {
  return ComparableForms(batch.Project(batch.schema->IndicesOf(names), nullptr).columns);
}

class Window final : public Operator {
 public:
  Window(const WindowPlan& plan, ChannelContext& context, MemoryMeter& meter)
      : plan_(plan),
        context_(context),
        meter_(meter),
        sort_(plan.sort->Open(context, meter)),
        reservation_(*context.run().memory, meter) {}

  void Push(Batch batch, int stream) override {
    if (!held_) Start(*batch.schema);
    for (Column& key : evaluator_->Evaluate(batch)) batch.columns.push_back(std::move(key));
    batch.schema = held_->schema();
    sort_->Push(std::move(batch), stream);
  }
  void Finish(int stream) override { sort_->Finish(stream); }

  Poll Pull(Batch& out) override {
    if (output_.has_rows()) {
      out = output_.Take(context_.settings().batch_rows);
      return Poll::kOutput;
    }
    if (next_slice_) return ComputeSlice();
    if (is_sort_over_) {
      reservation_.Resize(0);
      return Poll::kFinished;
    }
    // The rows that followed a large partition come before any new ones.
    Batch sorted = std::exchange(after_large_, {});
    Poll poll = Poll::kOutput;
    if (sorted.rows == 0) poll = sort_->Pull(sorted);
    if (poll == Poll::kOutput) {
      if (large_) {
        Store(sorted);
      } else {
        Hold(sorted);
      }
      return Poll::kYield;
    }
    if (poll != Poll::kFinished || !held_) return poll;
    is_sort_over_ = true;
    if (large_) {
      SealLarge();
      return Poll::kYield;
    }
    if (held_->rows() == 0) {
      out = Batch::Empty(schema_);
      return Poll::kOutput;
    }
    output_.Set(Compute(held_->Finish()));
    return Poll::kYield;
  }

 private:
  static constexpr size_t kMaxPartitionRows = size_t{1} << 31;
  // The memory that a row needs while a function is computed, for its frame and its states, and
  // then for each function's result.
  static constexpr size_t kWorkingBytes = 64;
  static constexpr size_t kResultBytes = 16;

  void Start(const Schema& input) {
    evaluator_.emplace(plan_.computed, input);
    std::vector<Field> wide = input.fields();
    for (size_t i = 0; i < plan_.computed.size(); ++i) {
      wide.push_back({plan_.computed_names[i], evaluator_->types()[i]});
    }
    held_.emplace(MakeSchema(std::move(wide)));
    std::vector<Field> fields = input.fields();
    const Partitions none(Batch::Empty(held_->schema()), {}, {});
    for (const WindowFunction& function : plan_.functions) {
      kernels_.push_back(Bind({function, plan_.order, *held_->schema(), context_.run()}));
      fields.push_back({function.name, kernels_.back()->Compute(none).type()});
    }
    schema_ = MakeSchema(std::move(fields));
  }

  // Computes the partitions that `sorted` completes, and holds the last one.
  void Hold(const Batch& sorted) {
    if (sorted.rows == 0) return;
    const std::vector<Column> keys = KeysOf(sorted, plan_.partition_names);
    const std::vector<SortOrder> orders(keys.size());
    const size_t last = sorted.rows - 1;
    const auto is_earlier = [&](size_t row) {
      return CompareRows(keys, row, keys, last, orders) != 0;
    };
    const size_t start = *std::ranges::partition_point(
        std::views::iota(0U, static_cast<uint32_t>(sorted.rows)), is_earlier);
    if (start > 0 || (held_->rows() > 0 && CompareRows(keys, 0, held_key_, 0, orders) != 0)) {
      held_->Append(sorted.Slice(0, start));
      output_.Set(Compute(held_->Finish()));
    }
    held_->Append(sorted.Slice(start, sorted.rows - start));
    held_key_ = SelectRows(keys, Indices::Sequence(last, 1));
    CheckSize(held_->rows());
    const size_t bytes =
        held_->bytes() + held_->rows() * (kWorkingBytes + kResultBytes * kernels_.size());
    if (!MustRelease(context_, reservation_, bytes)) return;
    large_.emplace(held_->bytes() / held_->rows(), context_, meter_);
    PendingInput held;
    held.Set(held_->Finish());
    while (held.has_rows()) Store(held.Take());
    reservation_.Resize(0);
  }

  static void CheckSize(size_t rows) {
    if (rows <= kMaxPartitionRows) return;
    Fail(Fault::kResources, "a window's partition cannot have more than ", kMaxPartitionRows,
         " rows");
  }

  // Appends to the large partition the rows of `sorted` that belong to it, and seals it if others
  // follow.
  void Store(const Batch& sorted) {
    context_.run().CheckCancelled();
    const std::vector<Column> keys = KeysOf(sorted, plan_.partition_names);
    const std::vector<SortOrder> orders(keys.size());
    const auto all = std::views::iota(0U, static_cast<uint32_t>(sorted.rows));
    const auto belongs = [&](size_t row) {
      return CompareRows(keys, row, held_key_, 0, orders) == 0;
    };
    const size_t count = std::ranges::partition_point(all, belongs) - all.begin();
    CheckSize(large_->size() + count);
    const Batch rows = sorted.Slice(0, count);
    large_->Append(rows, KeysOf(rows, plan_.order_names));
    if (count == sorted.rows) return;
    after_large_ = sorted.Slice(count, sorted.rows - count);
    SealLarge();
  }

  void SealLarge() {
    large_->Seal();
    next_slice_ = 0;
    for (const WindowKernelPtr& kernel : kernels_) slice_kernels_.push_back(kernel->Over(*large_));
  }

  Poll ComputeSlice() {
    const PartitionSlice slice = large_->SliceAt(*next_slice_);
    ++*next_slice_;
    Batch batch{schema_, slice.batch.columns, slice.batch.rows};
    batch.columns.resize(schema_->size() - kernels_.size());
    for (const SliceKernel& kernel : slice_kernels_) batch.columns.push_back(kernel(slice));
    output_.Set(std::move(batch));
    if (next_slice_ == large_->blocks()) {
      slice_kernels_.clear();
      large_.reset();
      next_slice_.reset();
    }
    return Poll::kYield;
  }

  Batch Compute(Batch batch) {
    const Partitions partitions(batch, KeysOf(batch, plan_.partition_names),
                                KeysOf(batch, plan_.order_names));
    batch.columns.resize(schema_->size() - kernels_.size());
    for (const WindowKernelPtr& kernel : kernels_) {
      context_.run().CheckCancelled();
      batch.columns.push_back(kernel->Compute(partitions));
    }
    batch.schema = schema_;
    return batch;
  }

  const WindowPlan& plan_;
  ChannelContext& context_;
  MemoryMeter& meter_;
  std::unique_ptr<Operator> sort_;
  Reservation reservation_;
  std::optional<Evaluator> evaluator_;
  std::vector<WindowKernelPtr> kernels_;
  SchemaPtr schema_;
  std::optional<BatchBuilder> held_;
  std::vector<Column> held_key_;
  PendingInput output_;
  bool is_sort_over_ = false;

  std::optional<LargePartition> large_;
  Batch after_large_;  // Rows of later partitions that came in one batch with its last rows.
  std::vector<SliceKernel> slice_kernels_;
  std::optional<size_t> next_slice_;  // Set once the large partition is sealed.
};

}  // namespace

OperatorSpecPtr WindowSpec(const WindowOptions& options) {
  std::string description = Cat("Window ", ToSql(options.functions));
  if (!options.partition.empty()) description += Cat(" per ", ToSql(options.partition));
  if (!options.order.empty()) description += Cat(" by ", ToSql(options.order));
  return MakeOperatorSpec<Window>(std::move(description), PlanWindow(options));
}

Type TypeOf(const WindowFunction& function, const std::vector<SortKey>& order,
            const Schema& input) {
  const WindowFunction resolved = Resolve(function);
  const PositionalFunction* positional = LookUp(resolved);
  bool reads_order = positional != nullptr && positional->reads_order;
  NameSet used = ColumnsOf(AggregateRef(function.call));
  for (const ExprPtr& offset : {function.frame.start.offset, function.frame.end.offset}) {
    if (!offset) continue;
    CollectColumns(offset, used);
    reads_order = true;
  }
  if (reads_order) {
    for (const SortKey& key : order) CollectColumns(key.expr, used);
  }
  const SchemaPtr schema = input.Select(std::vector(used.begin(), used.end()));
  if (std::ranges::count(schema->fields(), Type(), &Field::type) > 0) return TypeId::kUnknown;
  const RunContext no_run({}, nullptr);
  return Bind({resolved, order, *schema, no_run})->Compute({Batch::Empty(schema), {}, {}}).type();
}

}  // namespace tammar::internal

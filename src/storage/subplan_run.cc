#include "storage/subplan_run.h"

#include <algorithm>

#include "core/comparable.h"
#include "core/interrupt.h"
#include "expr/evaluator.h"
#include "graph/lone_channel.h"
#include "ops/aggregate/aggregate.h"
#include "ops/basic.h"
#include "ops/join/key_sets.h"
#include "ops/sort/sort.h"
#include "storage/packed_rows.h"
#include "storage/row_group_scan.h"
#include "substrait/subplan.h"

namespace tammar::internal::storage {
namespace {

// Returns the columns that the steps after the scan read.
NameSet ComputedFrom(const Subplan& subplan) {
  NameSet names;
  for (const NamedExpr& column : subplan.columns) CollectColumns(column.expr, names);
  for (const NamedAggregate& aggregate : subplan.aggregates) {
    CollectColumns(AggregateRef(aggregate.call), names);
  }
  return names;
}

SchemaPtr InOrderOf(const Schema& table, const NameSet& names) {
  const std::vector<std::string> listed(names.begin(), names.end());
  std::vector<size_t> positions = table.IndicesOf(listed);
  std::ranges::sort(positions);
  std::vector<Field> fields;
  for (const size_t position : positions) fields.push_back(table[position]);
  return MakeSchema(std::move(fields));
}

// Drives a source through a range of its work items, on the caller's thread.
class SourceStream final : public Stream<Batch> {
 public:
  SourceStream(Owner owner, RunContext& run, SourceSpecPtr scan, size_t first, size_t end)
      : owner_(std::move(owner)), scan_(std::move(scan)), channel_(run), next_(first), end_(end) {}

  std::optional<Batch> Next() override {
    InterruptScope::Check();
    Batch batch;
    while (true) {
      if (is_in_item_) {
        if (source_->Next(batch)) return batch;
      }
      if (next_ == end_) return std::nullopt;
      source_->Start(next_);
      ++next_;
      is_in_item_ = true;
    }
  }

 private:
  Owner owner_;
  SourceSpecPtr scan_;
  LoneChannel channel_;
  std::unique_ptr<Source> source_ = scan_->Open(channel_);
  size_t next_;
  size_t end_;
  bool is_in_item_ = false;
};

// Drives an operator on the caller's thread. Each call pushes at most one batch, and pulls once.
class OperatorStream final : public Stream<Batch> {
 public:
  OperatorStream(Owner owner, RunContext& run, OperatorSpecPtr spec, StreamPtr<Batch> input)
      : owner_(std::move(owner)), spec_(std::move(spec)), input_(std::move(input)), channel_(run) {}

  bool IsReady(const std::function<void()>& wake) override {
    return !needs_input_ || input_->IsReady(wake);
  }

  std::optional<Batch> Next() override {
    if (needs_input_) Feed();
    Batch out;
    const Poll poll = operator_->Pull(out);
    needs_input_ = poll == Poll::kNeedsInput;
    if (poll == Poll::kFinished) return std::nullopt;
    return out;
  }

 private:
  void Feed() {
    std::optional<Batch> batch = input_->Next();
    if (!batch) {
      operator_->Finish(0);
    } else if (batch->schema) {
      operator_->Push(*std::move(batch), 0);
    }
  }

  Owner owner_;
  OperatorSpecPtr spec_;
  StreamPtr<Batch> input_;
  LoneChannel channel_;
  MemoryMeter meter_;
  std::unique_ptr<Operator> operator_ = spec_->Open(channel_, meter_);
  bool needs_input_ = false;
};

}  // namespace

SchemaPtr InputsOf(const Subplan& subplan, const Schema& table) {
  NameSet names = ComputedFrom(subplan);
  for (const ExprPtr& filter : subplan.filters) CollectColumns(filter, names);
  return InOrderOf(table, names);
}

SchemaPtr ResultOf(const Subplan& subplan, const SchemaPtr& inputs) {
  const auto run = std::make_shared<SubplanRun>(inputs, subplan, std::vector<ColumnFilter>());
  const SchemaPtr scanned = inputs->Select(run->scan_request().columns);
  // An operator that has received a batch emits one with its schema, even if it has no rows.
  const StreamPtr<Batch> result = run->Compute(StreamOf<Batch>({Batch::Empty(scanned)}));
  SchemaPtr schema;
  while (!schema) schema = result->Next().value().schema;
  return schema;
}

SubplanRun::SubplanRun(SchemaPtr inputs, Subplan subplan, const std::vector<ColumnFilter>& filters,
                       const SpillOptions& spilling)
    // A partial aggregate gets no memory limit. It holds little anyway, and what it emits must not
    // depend on how much memory is free.
    : run_({.spill_dir = spilling.folder},
           std::make_shared<MemoryBudget>(subplan.is_grouped ? SIZE_MAX : spilling.memory_limit)),
      inputs_(std::move(inputs)),
      scan_request_{.columns = InOrderOf(*inputs_, ComputedFrom(subplan))->names(),
                    .filters = subplan.filters} {
  AddFilters(filters);
  if (subplan.is_grouped) {
    computing_ = {AggregateSpec({subplan.columns, subplan.aggregates, kPartial})};
    merging_ = AggregateSpec({subplan.columns, subplan.aggregates, kPartialReduce});
    return;
  }
  computing_ = {ProjectSpec(subplan.columns)};
  if (subplan.limit && subplan.order.empty()) {
    merging_ = LimitSpec(0, *subplan.limit);
    computing_.push_back(merging_);
  } else if (subplan.limit) {
    AddTop(subplan);
  }
}

void SubplanRun::AddFilters(const std::vector<ColumnFilter>& filters) {
  for (const auto& [column, keys] : filters) {
    const auto id = std::make_shared<const RuntimeFilterName>();
    const auto slot = RuntimeFilterSlot::Of(id, run_);
    slot->filter = keys;
    held_.push_back(slot);
    scan_request_.runtime_filters.push_back({column, id});
  }
}

void SubplanRun::AddTop(const Subplan& subplan) {
  if (*subplan.limit == 0 || *subplan.limit > kLargestPushedTop) {
    Fail(Fault::kQuery, "the storage side sorts only for the first 1 to ", kLargestPushedTop,
         " rows");
  }
  SortOptions top{subplan.order, subplan.limit};
  merging_ = SortSpec(top);
  // If the first key is a stored column, the scan can skip rows beyond the worst key kept so far.
  const auto& [key, descending, nulls_first] = subplan.order[0];
  const auto first = std::ranges::find(subplan.columns, key->name, &NamedExpr::name);
  if (first != subplan.columns.end() && first->expr->is(Expr::Kind::kColumn) &&
      !NeedsComparableForm(inputs_->TypeOf(first->expr->name))) {
    top.bound = std::make_shared<const RuntimeFilterName>();
    LoneChannel channel(run_);
    held_.push_back(TopBound::Of(top.bound, channel));
    const bool keeps_all_rows = subplan.filters.empty() && scan_request_.runtime_filters.empty();
    scan_request_.top = {top.bound, first->expr->name, descending, nulls_first,
                         keeps_all_rows ? subplan.limit : std::nullopt};
  }
  computing_.push_back(SortSpec(std::move(top)));
}

SubplanRunPtr SubplanRun::Reading(const SchemaPtr& columns) {
  return std::make_shared<SubplanRun>(columns, Subplan{.columns = ColumnRefs(columns->names())},
                                      std::vector<ColumnFilter>());
}

SubplanRunPtr SubplanRun::Of(const Request& request, const SpillOptions& spilling) {
  substrait::NamedSubplan read = substrait::ReadSubplan(request.plan);
  if (read.table != request.table) FailUnknown("table", read.table, {&request.table, 1});
  std::vector<ColumnFilter> filters;
  for (const auto& [column, bytes] : request.filters) {
    const std::shared_ptr<const KeySet> keys = KeySet::Load(bytes);
    if (keys->type() != read.schema->TypeOf(column)) {
      Fail(Fault::kQuery, "the keys for '", column, "' have the type ", keys->type());
    }
    filters.push_back({column, keys});
  }
  return std::make_shared<SubplanRun>(read.schema, std::move(read.subplan), filters, spilling);
}

StreamPtr<Batch> SubplanRun::Scan(SourceSpecPtr scan, size_t first, size_t end) {
  return std::make_shared<SourceStream>(shared_from_this(), run_, std::move(scan), first, end);
}

StreamPtr<Batch> SubplanRun::Scan(StreamPtr<FetchedRows> packets) {
  return Flattened<Batch, FetchedRows>(
      std::move(packets), [run = shared_from_this()](FetchedRows fetched) {
        if (!fetched.parquet) return run->ScanRows(std::move(fetched.rows));
        const SourceSpecPtr scan =
            ScanRowGroups(std::move(fetched.parquet), run->scan_request_, {0});
        return run->Scan(scan, 0, scan->items());
      });
}

// Runtime filters are not applied, since these rows have already been transferred and decoded.
StreamPtr<Batch> SubplanRun::ScanRows(Packet rows) {
  StreamPtr<Batch> batches = Unpacked(std::move(rows), inputs_);
  if (!scan_request_.filters.empty()) {
    batches = Through(std::move(batches), FilterSpec(Conjunction(scan_request_.filters)));
  }
  return Through(std::move(batches), KeepColumnsSpec(scan_request_.columns));
}

StreamPtr<Batch> SubplanRun::Compute(StreamPtr<Batch> scanned) {
  for (const OperatorSpecPtr& spec : computing_) scanned = Through(std::move(scanned), spec);
  return scanned;
}

StreamPtr<Batch> SubplanRun::Merge(StreamPtr<Batch> results) {
  return Through(std::move(results), merging_);
}

StreamPtr<Batch> SubplanRun::Through(StreamPtr<Batch> input, OperatorSpecPtr spec) {
  return std::make_shared<OperatorStream>(shared_from_this(), run_, std::move(spec),
                                          std::move(input));
}

}  // namespace tammar::internal::storage

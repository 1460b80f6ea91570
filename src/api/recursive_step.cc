#include "api/recursive_step.h"

#include <algorithm>

#include "api/table_builder.h"
#include "io/plain_scan.h"
#include "ops/join/prebuilt_join.h"
#include "plan/optimizer.h"
#include "plan/recursion.h"

namespace tammar::internal {
namespace {

constexpr size_t kRowsOfSmallRound = 4096;
// Building an index on one thread costs about as much as this many scans on all of them.
constexpr size_t kSmallRoundsBeforeCompiling = 8;

const StoredTable* StoredTableOf(const Plan& plan) {
  const auto* scan = plan.as<ScanNode>();
  return scan != nullptr ? dynamic_cast<const StoredTable*>(scan->table.get()) : nullptr;
}

// Returns how many bytes of a cluster's stored rows the driver may fetch.
size_t BytesForDriver(const Execution& execution) {
  constexpr size_t kMaxBytes = size_t{64} << 20;
  return std::min(kMaxBytes, execution.memory()->limit() / 4);
}

StoredTablePtr Fetched(const StoredTable& table, const Execution& execution) {
  std::vector<HeldBatchPtr> batches;
  table.ForEachBatch([&](const Batch& batch) {
    batches.push_back(std::make_shared<const HeldBatch>(batch, execution.memory(),
                                                        execution.settings().spill_dir));
  });
  return StoredTable::Here(table.schema(), batches);
}

}  // namespace

// A table whose rows are replaced between the runs of one graph.
class RecursiveStep::CurrentRows : public ComputedTable {
 public:
  CurrentRows(TablePtr placeholder, double estimate)
      : placeholder_(std::move(placeholder)), estimate_(estimate) {}

  void set_rows(StoredTablePtr rows) { rows_ = std::move(rows); }

  std::string Describe() const override { return placeholder_->Describe(); }
  SchemaPtr schema() const override { return placeholder_->schema(); }
  double EstimateRows() const override { return estimate_; }
  bool IsColumnar() const override { return true; }
  SourceSpecPtr Scan(ScanRequest request) const override {
    return PlainScan(shared_from_this(), std::move(request), 1,
                     [this](const SchemaPtr& columns, ChannelContext& /*context*/) {
                       return rows_->OpenWhole(columns);
                     });
  }
  void Save(Archive& archive) const override { rows_->Save(archive); }

 private:
  TablePtr placeholder_;
  double estimate_;
  StoredTablePtr rows_;
};

RecursiveStep::RecursiveStep(RecursiveNode node, PlanPtr step, Execution& execution)
    : node_(std::move(node)),
      step_(std::move(step)),
      execution_(execution),
      indexes_(*execution.memory(), meter_) {
  reads_result_ = std::ranges::any_of(InputsFirst(step_), [&](const PlanPtr& plan) {
    const auto* scan = plan->as<ScanNode>();
    return scan != nullptr && scan->table == node_.recurring;
  });
}

RecursiveStep::~RecursiveStep() = default;

StoredTablePtr RecursiveStep::Run(const StoredTablePtr& working, const StoredTablePtr& result) {
  const bool is_small =
      working->rows() <= kRowsOfSmallRound && (!reads_result_ || result->rows() <= kUserBatchRows);
  if (is_small) ++small_rounds_;
  if (small_rounds_ == kSmallRoundsBeforeCompiling && is_small && CanRunHere()) CompileHere();
  if (is_small && repeated_) {
    working_->set_rows(working);
    result_->set_rows(result);
    return repeated_->Run(execution_);
  }
  const StoredTablePtr placed = Placed(working, execution_);
  return execution_.Store(WithTables(step_, [&](const TablePtr& table) -> TablePtr {
    if (table == node_.working) return placed;
    return table == node_.recurring ? result : table;
  }));
}

bool RecursiveStep::CanRunHere() const {
  if (HasRecursion(step_)) return false;
  if (!execution_.is_on_cluster()) return true;
  size_t bytes = 0;
  for (const PlanPtr& plan : InputsFirst(step_)) {
    if (plan->as<UserNode>() != nullptr) return false;
    if (const StoredTable* table = StoredTableOf(*plan)) bytes += table->bytes();
  }
  return bytes <= BytesForDriver(execution_);
}

void RecursiveStep::CompileHere() {
  constexpr double kTypicalRows = 16;
  working_ = std::make_shared<CurrentRows>(node_.working, kTypicalRows);
  result_ = std::make_shared<CurrentRows>(node_.recurring, kRowsOfSmallRound);
  Settings settings = execution_.settings();
  double max_rows = 0;
  const PlanPtr here = WithTables(WithLookups(step_), [&](const TablePtr& table) -> TablePtr {
    if (table == node_.working) return working_;
    if (table == node_.recurring) return result_;
    max_rows = std::max(max_rows, table->EstimateRows());
    const auto* stored = dynamic_cast<const StoredTable*>(table.get());
    return stored != nullptr && execution_.is_on_cluster() ? Fetched(*stored, execution_) : table;
  });
  if (max_rows <= kUserBatchRows) settings.threads = 1;
  repeated_.emplace(Optimize(here, settings, 1), settings, execution_.memory()->limit());
}

PlanPtr RecursiveStep::WithLookups(const PlanPtr& step) {
  return TransformUp(step, [&](const PlanPtr& plan, bool /*input_is_shared*/) {
    const auto* join = plan->as<JoinNode>();
    if (join == nullptr || join->kind != JoinKind::kInner) return plan;
    PlanPtr joined = Lookup(*join, plan->inputs[0], plan->inputs[1]);
    if (!joined) joined = Lookup(*join, plan->inputs[1], plan->inputs[0]);
    return joined ? Selected(joined, plan->schema->names()) : plan;
  });
}

PlanPtr RecursiveStep::Lookup(const JoinNode& join, const PlanPtr& varying, const PlanPtr& stored) {
  // An index numbers rows in 32 bits, and so does a nested column its values.
  constexpr size_t kMaxBytes = size_t{1} << 30;
  constexpr size_t kIndexBytesOfRow = 32;
  const StoredTable* table = StoredTableOf(*stored);
  if (table == nullptr || HasUnknownType(varying->schema->fields())) return nullptr;
  auto [keys, residual] = SplitConditions(join.conditions, *varying->schema, *stored->schema);
  const size_t bytes = indexes_.bytes() + table->bytes() + kIndexBytesOfRow * table->rows();
  if (keys.empty() || bytes > std::min(kMaxBytes, execution_.memory()->limit() / 4)) {
    return nullptr;
  }
  indexes_.Resize(bytes);
  BatchBuilder rows(stored->schema);
  rows.Reserve(table->rows());
  table->ForEachBatch([&](const Batch& batch) { rows.Append(batch); });
  UserNode lookup{.name = "a lookup",
                  .spec = PrebuiltJoinSpec(rows.Finish(), keys, execution_.settings()),
                  .required = varying->schema->names(),
                  .outputs = SideBySide(*varying->schema, *stored->schema)->fields()};
  return Filtered(Replan(std::move(lookup), {varying}), std::move(residual));
}

}  // namespace tammar::internal

#include "plan/recursion.h"

#include <algorithm>

#include "io/computed_table.h"
#include "io/plain_scan.h"
#include "ops/aggregate/function.h"
#include "plan/estimate.h"

namespace tammar::internal {
namespace {

TablePtr MakePlaceholder(std::string description, SchemaPtr schema, double rows);

class Placeholder : public ComputedTable {
 public:
  Placeholder(std::string description, SchemaPtr schema, double rows)
      : description_(std::move(description)), schema_(std::move(schema)), rows_(rows) {}

  std::string Describe() const override { return description_; }
  SchemaPtr schema() const override { return schema_; }
  double EstimateRows() const override { return rows_; }
  bool IsColumnar() const override { return true; }
  SourceSpecPtr Scan(ScanRequest request) const override {
    return PlainScan(shared_from_this(), std::move(request), 1,
                     [this](const SchemaPtr&, ChannelContext&) -> std::unique_ptr<Source> {
                       Fail(Fault::kEngine, "the ", description_, " are read outside a round");
                     });
  }
  void Save(Archive& archive) const override {
    archive.SaveCall<&MakePlaceholder>(description_, schema_, rows_);
  }

 private:
  std::string description_;
  SchemaPtr schema_;
  double rows_;
};

TablePtr MakePlaceholder(std::string description, SchemaPtr schema, double rows) {
  return std::make_shared<Placeholder>(std::move(description), std::move(schema), rows);
}

// Whether aggregating its own result with further values gives what aggregating all values does.
bool TakesItsResult(const NamedAggregate& aggregate) {
  const AggregateCall& call = aggregate.call;
  const AggregateFunction& function = FunctionOf(call);
  return function.rolls_up_by == call.function && !function.depends_on_duplicates && !call.filter &&
         *call.args[0] == *ColumnRef(aggregate.name);
}

}  // namespace

RecursionBuilder::RecursionBuilder(std::string name, PlanPtr anchor, bool is_distinct,
                                   const RecursionKeys& keys)
    : node_{.name = std::move(name), .is_distinct = is_distinct}, anchor_(std::move(anchor)) {
  if (HasUnknownType(anchor_->schema->fields())) {
    Fail(Fault::kQuery, "the recursive CTE '", node_.name, "' needs the types of its first rows; ",
         "cast them, or declare them in new_schema");
  }
  const double rows = Estimator().Of(anchor_).rows;
  SchemaPtr result = anchor_->schema;
  if (!keys.keys.empty()) {
    node_.number = PrivateName("number");
    node_.history =
        MakePlaceholder("history of " + node_.name,
                        SideBySide(*result, Schema({Field{node_.number, TypeId::kInt64}})), rows);
    groups_ = Groups(keys);
    result = groups_->schema;
  }
  node_.working = MakePlaceholder("working rows of " + node_.name,
                                  is_distinct ? result : anchor_->schema, rows);
  node_.recurring = MakePlaceholder("rows of " + node_.name, result, rows);
}

PlanPtr RecursionBuilder::Groups(const RecursionKeys& keys) {
  node_.forgets_history = std::ranges::all_of(keys.aggregates, TakesItsResult);
  AggregateNode grouping;
  for (const std::string& name : anchor_->schema->names()) {
    if (std::ranges::count(keys.keys, name) > 0) {
      grouping.keys.push_back({name, ColumnRef(name)});
      continue;
    }
    const auto given = std::ranges::find(keys.aggregates, name, &NamedAggregate::name);
    AggregateCall call =
        given != keys.aggregates.end() ? given->call : AggregateCall{"last", {ColumnRef(name)}};
    if (!call.distinct && !call.code && call.order.empty()) {
      call.order = {{ColumnRef(node_.number)}};
    }
    grouping.aggregates.push_back({name, std::move(call)});
  }
  return Selected(MakePlan(std::move(grouping), {ScanPlan(node_.history)}),
                  anchor_->schema->names());
}

bool RecursionBuilder::IsReadBy(const PlanPtr& plan) const {
  return std::ranges::any_of(InputsFirst(plan), [&](const PlanPtr& node) {
    const auto* scan = node->as<ScanNode>();
    return scan != nullptr && (scan->table == node_.working || scan->table == node_.recurring);
  });
}

PlanPtr RecursionBuilder::Finish(const PlanPtr& step) const {
  const Schema& schema = *anchor_->schema;
  TAMMAR_CHECK(step->schema->size() == schema.size());
  std::vector<NamedExpr> columns;
  for (size_t i = 0; i < schema.size(); ++i) {
    const auto& [name, type] = (*step->schema)[i];
    const ExprPtr column = ColumnRef(name);
    columns.push_back(
        {schema[i].name, type == schema[i].type ? column : CastTo(column, schema[i].type)});
  }
  std::vector<PlanPtr> inputs = {anchor_, Projected(step, std::move(columns))};
  if (groups_) inputs.push_back(groups_);
  return MakePlan(node_, std::move(inputs));
}

std::vector<TablePtr> TablesOf(const RecursiveNode& node) {
  std::vector<TablePtr> tables = {node.working, node.recurring};
  if (node.history) tables.push_back(node.history);
  return tables;
}

bool IsPlaceholder(const Table& table) {
  return dynamic_cast<const Placeholder*>(&table) != nullptr;
}

TablePtr Widened(const Table& placeholder, const Schema& added) {
  return MakePlaceholder(placeholder.Describe(), SideBySide(*placeholder.schema(), added),
                         placeholder.EstimateRows());
}

bool HasRecursion(const PlanPtr& plan) {
  return std::ranges::any_of(InputsFirst(plan), &Plan::as<RecursiveNode>);
}

PlanSet NodesThatVary(const PlanPtr& root) {
  std::unordered_map<const Plan*, std::set<TablePtr>> unbound;
  PlanSet varying;
  for (const PlanPtr& plan : InputsFirst(root)) {
    std::set<TablePtr>& tables = unbound[plan.get()];
    for (const PlanPtr& input : plan->inputs) {
      const std::set<TablePtr>& beneath = unbound.at(input.get());
      tables.insert(beneath.begin(), beneath.end());
    }
    const auto* scan = plan->as<ScanNode>();
    if (scan != nullptr && IsPlaceholder(*scan->table)) tables.insert(scan->table);
    if (const auto* recursion = plan->as<RecursiveNode>()) {
      for (const TablePtr& own : TablesOf(*recursion)) tables.erase(own);
    }
    if (!tables.empty()) varying.insert(plan.get());
  }
  return varying;
}

}  // namespace tammar::internal

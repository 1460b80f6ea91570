#include "api/recursive_result.h"

#include "api/table_builder.h"
#include "ops/aggregate/group_table.h"
#include "plan/rewrite.h"
#include "plan/subquery.h"

namespace tammar::internal {
namespace {

// Returns the rows of `rows` that are not in `others`, which has the same columns. Nulls are equal.
PlanPtr RowsNotIn(const PlanPtr& rows, const TablePtr& others) {
  const PlanPtr right = WithPrivateNames(ScanPlan(others));
  JoinNode join{JoinKind::kAnti};
  for (size_t i = 0; i < rows->schema->size(); ++i) {
    join.conditions.push_back(Call("is_not_distinct_from", {ColumnRef((*rows->schema)[i].name),
                                                            ColumnRef((*right->schema)[i].name)}));
  }
  return MakePlan(std::move(join), {rows, right});
}

// UNION ALL keeps every row.
class AllRows : public RecursiveResult {
 public:
  AllRows(const SchemaPtr& schema, Execution& execution) : rows_(schema, execution) {}

  StoredTablePtr Add(const StoredTablePtr& found) override {
    rows_.Add(found);
    return found;
  }
  StoredTablePtr Table() override { return rows_.Table(); }

 private:
  TableBuilder rows_;
};

// UNION keeps only new rows. If a round is large compared with the result, an anti join finds them,
// which uses all threads and workers and can spill. For a small round, reading the whole result
// would cost far more than the round did. It is checked against a hash table in this process
// instead, for as long as that fits in memory.
class DistinctRows : public RecursiveResult {
 public:
  DistinctRows(const SchemaPtr& schema, Execution& execution)
      : schema_(schema),
        execution_(execution),
        rows_(schema, execution),
        reservation_(*execution.memory(), meter_) {
    std::vector<Type> types;
    for (const Field& field : schema->fields()) types.push_back(field.type);
    index_.emplace(types, execution.settings().collide_hashes);
  }

  StoredTablePtr Add(const StoredTablePtr& found) override {
    constexpr size_t kMaxRereadForRow = 8;
    const bool is_large =
        found->rows() > kUserBatchRows && found->rows() * kMaxRereadForRow > rows_.rows();
    StoredTablePtr fresh = is_large ? nullptr : FreshByIndex(found);
    if (!fresh) fresh = FreshByJoin(found);
    rows_.Add(fresh);
    return fresh;
  }

  StoredTablePtr Table() override { return rows_.Table(); }

 private:
  // Returns null if the index has outgrown its memory.
  StoredTablePtr FreshByIndex(const StoredTablePtr& found) {
    const std::vector<StoredTablePtr> unindexed = std::exchange(unindexed_, {});
    for (const StoredTablePtr& earlier : unindexed) {
      if (index_) earlier->ForEachBatch([&](const Batch& batch) { Insert(batch); });
    }
    if (!index_) return nullptr;
    TableBuilder fresh(schema_, execution_);
    found->ForEachBatch([&](const Batch& batch) { fresh.Add(batch.Select(Insert(batch))); });
    return index_ ? fresh.Table() : nullptr;
  }

  // Returns the rows that are new.
  IndicesPtr Insert(const Batch& batch) {
    if (!index_) return Indices::Make(0);
    index_->Assign(batch.columns);
    IndicesPtr fresh = Indices::Copy(index_->fresh_rows());
    reservation_.Resize(index_->bytes());
    if (reservation_.bytes() > execution_.memory()->limit() / 3) {
      index_.reset();
      reservation_.Resize(0);
    }
    return fresh;
  }

  StoredTablePtr FreshByJoin(const StoredTablePtr& found) {
    const PlanPtr distinct = MakePlan(AggregateNode{ColumnRefs(schema_->names()), {}},
                                      {ScanPlan(Placed(found, execution_))});
    StoredTablePtr fresh = execution_.Store(RowsNotIn(distinct, rows_.Table()));
    if (index_) unindexed_.push_back(fresh);
    return fresh;
  }

  const SchemaPtr schema_;
  Execution& execution_;
  TableBuilder rows_;
  MemoryMeter meter_;
  Reservation reservation_;
  std::optional<GroupTable> index_;
  std::vector<StoredTablePtr> unindexed_;
};

// USING KEY keeps one row for each key, which is computed from the history of all rows found. Under
// UNION, a round works on the rows of the result that the round before has changed.
class RowsByKey : public RecursiveResult {
 public:
  RowsByKey(const Plan& recursion, Execution& execution)
      : node_(std::get<RecursiveNode>(recursion.node)),
        groups_(recursion.inputs[2]),
        execution_(execution),
        history_(std::in_place, node_.history->schema(), execution) {}

  StoredTablePtr Add(const StoredTablePtr& found) override {
    if (found->rows() == 0) return found;
    const StoredTablePtr before = node_.is_distinct ? Table() : nullptr;
    const std::string position = PrivateName("position");
    const ExprPtr first = Literal(Value::Integer(TypeId::kInt64, history_->rows()));
    AddToHistory(MakePlan(RowNumberNode{position}, {ScanPlan(Placed(found, execution_))}),
                 Call("+", {first, ColumnRef(position)}));
    result_ = nullptr;
    return before ? execution_.Store(RowsNotIn(ScanPlan(Table()), before)) : found;
  }

  StoredTablePtr Table() override {
    if (result_) return result_;
    const StoredTablePtr history = history_->Table();
    result_ = execution_.Store(WithTables(
        groups_, [&](const TablePtr& table) { return table == node_.history ? history : table; }));
    if (node_.forgets_history && history->rows() > 2 * result_->rows()) {
      history_.emplace(node_.history->schema(), execution_);
      AddToHistory(ScanPlan(result_), Constant(Value::Integer(TypeId::kInt64, -1)));
    }
    return result_;
  }

 private:
  void AddToHistory(const PlanPtr& rows, const ExprPtr& number) {
    history_->Add(execution_.Store(
        Selected(Extended(rows, {{node_.number, number}}), node_.history->schema()->names())));
  }

  const RecursiveNode node_;
  const PlanPtr groups_;
  Execution& execution_;
  std::optional<TableBuilder> history_;
  // The cached result. It is null if rows have been added since it was computed.
  StoredTablePtr result_;
};

}  // namespace

std::unique_ptr<RecursiveResult> RecursiveResult::For(const PlanPtr& recursion,
                                                      Execution& execution) {
  const auto& node = std::get<RecursiveNode>(recursion->node);
  if (node.history) return std::make_unique<RowsByKey>(*recursion, execution);
  if (node.is_distinct) return std::make_unique<DistinctRows>(recursion->schema, execution);
  return std::make_unique<AllRows>(recursion->schema, execution);
}

}  // namespace tammar::internal

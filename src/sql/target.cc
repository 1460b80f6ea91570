#include "sql/target.h"

#include <arrow/type.h>

#include <algorithm>
#include <numeric>

#include "core/arrow_bridge.h"
#include "plan/lakes.h"
#include "plan/rewrite.h"
#include "sql/constants.h"
#include "sql/stored_views.h"

namespace tammar::internal::sql {
namespace {

// Null if the name is now that of another table, or of none.
const TableEntry* SameTableIn(const Catalog& catalog, const RelationalEntry& seen) {
  const auto found = catalog.relations.find(seen.name.Key());
  if (found == catalog.relations.end()) return nullptr;
  const auto* table = std::get_if<TableEntry>(&found->second->definition);
  if (table == nullptr) return nullptr;
  const bool is_same = table->constraints == std::get<TableEntry>(seen.definition).constraints;
  return is_same ? table : nullptr;
}

// Applies `changes` to `rows`, which have kRowId. `rows` is null if no old row stays.
PlanPtr AfterChanges(const PlanPtr& rows, const RowChanges& changes) {
  if (!rows) return changes.added;
  const std::string removed = PrivateName("removed");
  const JoinNode anti{JoinKind::kAnti, {Call("=", {ColumnRef(kRowId), ColumnRef(removed)})}};
  const PlanPtr kept =
      MakePlan(anti, {rows, Projected(changes.removed, {{removed, ColumnRef(kRowId)}})});
  return changes.added ? MakePlan(UnionNode{}, {kept, changes.added}) : kept;
}

class ContextTarget final : public Target {
 public:
  ContextTarget(const Environment& env, const RelationalEntry& entry, const TableEntry& table)
      : Target(env, table.segments[0]->schema, *table.constraints), entry_(entry), table_(table) {}

  // The new rows are stored by themselves, so the old ones are not copied.
  WriteResult Append(const PlanPtr& plan) const override {
    const PlanPtr rows = env_.statement->host->Store(plan);
    std::vector<PlanPtr> segments = table_.segments;
    segments.push_back(rows);
    const PlanPtr whole = env_.statement->host->Concatenate(segments);
    // If another thread has dropped the table since, it is as if these rows had come just before.
    const auto append = [rows, whole, seen = entry_](Catalog& catalog) {
      const TableEntry* newest = SameTableIn(catalog, seen);
      if (newest == nullptr) return;
      TableEntry longer = *newest;
      if (longer.segments == std::get<TableEntry>(seen.definition).segments) {
        longer.segments = {whole};
      } else {
        // Another thread has changed the rows meanwhile.
        longer.segments.push_back(rows);
      }
      Catalog::Put(catalog.relations, seen.name, std::move(longer));
    };
    return {append, MakePlan(AggregateNode{{}, {{"Count", {"count"}}}}, {rows})};
  }

  PlanPtr RowsWithIds() override {
    numbered_ = env_.statement->host->Store(MakePlan(RowNumberNode{kRowId}, {table_.Rows()}));
    return numbered_;
  }

  // An updated row keeps its place, as in DuckDB.
  CatalogChange Apply(const RowChanges& changes) const override {
    const SortNode by_id{{{ColumnRef(kRowId)}}};
    const PlanPtr rows = MakePlan(by_id, {AfterChanges(numbered_, changes)});
    const PlanPtr stored = env_.statement->host->Store(Selected(rows, schema().names()));
    return ReplaceTable(entry_, entry_.name, {{stored}, table_.constraints});
  }

 private:
  const RelationalEntry& entry_;
  const TableEntry& table_;
  PlanPtr numbered_;
};

std::vector<ColumnConstraints> ConstraintsOf(const arrow::Schema& schema) {
  std::vector<ColumnConstraints> constraints;
  for (const auto& field : schema.fields()) {
    constraints.push_back({.is_not_null = !field->nullable()});
  }
  return constraints;
}

// A file's number is its position in the snapshot. A file with a changed row is written anew.
class LakeTarget final : public Target {
 public:
  LakeTarget(const Environment& env, LakeTablePtr table, std::string operation)
      : Target(env, ImportSchema(*table->info().schema), ConstraintsOf(*table->info().schema)),
        table_(std::move(table)),
        operation_(std::move(operation)) {}

  WriteResult Append(const PlanPtr& rows) const override {
    int64_t count = 0;
    for (const WrittenFile& file : env_.statement->host->WriteLake(rows, table_, {operation_})) {
      count += file.rows;
    }
    return {NoChange, CountReport(count)};
  }

  PlanPtr RowsWithIds() override {
    FileNumbers all;
    for (size_t i = 0; i < table_->Snapshot().files.size(); ++i) all[i] = static_cast<int64_t>(i);
    return SnapshotPlan(*table_, &all);
  }

  PlanPtr StoreChanges(const PlanPtr& changes) const override {
    ReadsNewest(changes, *table_);  // Throws if the plan reads an outdated version.
    return Target::StoreChanges(changes);
  }

  CatalogChange Apply(const RowChanges& changes) const override {
    LakeChange change{.operation = operation_, .reads = LakeChange::Reads::kAll};
    FileNumbers partly_kept;
    for (const auto& [number, rows] : changes.removed_by_file) {
      const SnapshotFile& file = table_->Snapshot().files.at(number);
      change.removed.push_back(number);
      if (file.rows != rows) partly_kept[number] = number;
    }
    const PlanPtr rows =
        AfterChanges(partly_kept.empty() ? nullptr : SnapshotPlan(*table_, &partly_kept), changes);
    env_.statement->host->WriteLake(
        rows ? Selected(rows, schema().names()) : EmptyPlan(MakeSchema(schema().fields())), table_,
        std::move(change));
    return NoChange;
  }

 private:
  LakeTablePtr table_;
  std::string operation_;
};

}  // namespace

PlanPtr CountReport(int64_t rows) { return ValuesPlan({"Count"}, {{ExprOf(OptionValue(rows))}}); }

std::unique_ptr<Target> Target::Find(const Environment& env, const ast::Names& path,
                                     const std::string& operation) {
  if (LakeTablePtr table = LakeTableToWrite(env, path)) {
    return std::make_unique<LakeTarget>(env, std::move(table), operation);
  }
  const RelationalEntry& entry = TableInContext(env, path, operation);
  return std::make_unique<ContextTarget>(env, entry, std::get<TableEntry>(entry.definition));
}

std::vector<size_t> Target::ColumnsNamed(const ast::Names& names, std::string_view clause) const {
  std::vector<size_t> positions(names.empty() ? schema_->size() : 0);
  std::iota(positions.begin(), positions.end(), 0);
  Relation table;
  for (const Field& field : schema_->fields()) table.columns.push_back({field.name, field.name});
  const Scope scope(table);
  for (const ast::Name& name : names) {
    const std::vector<const Attribute*> found = scope.Find(name.text);
    if (found.size() != 1) env_.FailUnknown(name.span, "column", name.text, schema_->names());
    const size_t position = found[0] - table.columns.data();
    if (std::ranges::count(positions, position) > 0) {
      env_.Fail(name.span, clause, " names the column '", name.text, "' twice");
    }
    positions.push_back(position);
  }
  return positions;
}

std::vector<ExprPtr> Target::Defaults() const {
  std::vector<ExprPtr> values;
  values.reserve(constraints_.size());
  for (const ColumnConstraints& column : constraints_) {
    values.push_back(column.default_value ? column.default_value : Literal(Value()));
  }
  return values;
}

std::vector<NamedExpr> Target::AsStored(const std::vector<ExprPtr>& values) const {
  std::vector<NamedExpr> columns;
  for (size_t i = 0; i < values.size(); ++i) {
    const Field& column = (*schema_)[i];
    const ExprPtr value = CastTo(values[i], column.type);
    columns.push_back(
        {column.name, constraints_[i].is_not_null ? NeverNull(value, column) : value});
  }
  return columns;
}

PlanPtr Target::StoreChanges(const PlanPtr& changes) const {
  return env_.statement->host->Store(changes);
}

const RelationalEntry& TableInContext(const Environment& env, const ast::Names& path,
                                      const std::string& operation) {
  if (OpenStoredView(env, path)) env.Fail(SpanOf(path), operation, " needs a table, not a view");
  const RelationalEntry* entry = env.catalog().Find(env.catalog().relations, path);
  if (entry == nullptr) env.FailUnknown(SpanOf(path), "table", PathText(path), {});
  const auto* table = std::get_if<TableEntry>(&entry->definition);
  if (table == nullptr || !table->constraints) {
    env.Fail(SpanOf(path), operation, " needs a table that CREATE TABLE made, or a lake table");
  }
  return *entry;
}

CatalogChange ReplaceTable(const RelationalEntry& old, const QualifiedName& name,
                           TableEntry table) {
  return [old, name, table = std::move(table)](Catalog& catalog) {
    const TableEntry* newest = SameTableIn(catalog, old);
    if (newest == nullptr || newest->segments != std::get<TableEntry>(old.definition).segments) {
      throw WriteConflict(Cat("table '", old.name.name, "'"));
    }
    catalog.relations.erase(old.name.Key());
    Catalog::Put(catalog.relations, name, table);
  };
}

}  // namespace tammar::internal::sql

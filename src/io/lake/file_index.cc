#include "io/lake/file_index.h"

#include <arrow/table.h>

#include "core/arrow_bridge.h"
#include "expr/cast.h"
#include "expr/evaluator.h"
#include "expr/properties.h"
#include "io/lake/transforms.h"
#include "io/parquet/pruning.h"

namespace tammar::internal {
namespace {

Batch RowOfEachFile(const ArrowTable& table, size_t files) {
  if (!table || table->num_columns() == 0) return {MakeSchema({}), {}, files};
  if (static_cast<size_t>(table->num_rows()) != files) {
    Fail(Fault::kQuery, "a snapshot's statistics need a row for each file");
  }
  return Concatenate(ImportTable(*table, kUserBatchRows));
}

// Returns null unless `known` has the column in that type.
Value KnownValue(const Batch& known, const Field& column, size_t file) {
  const std::optional<size_t> position = known.schema->Find(column.name);
  if (!position || known.columns[*position].type() != column.type) return {};
  return Value::At(known.columns[*position], file);
}

// Converts `constant` to `type`, if the result compares with every value as `constant` does.
// Otherwise returns null.
ExprPtr AsValueOf(const ExprPtr& constant, const Type& type) {
  if (!ColumnsOf(constant).empty() || IsVolatile(constant)) return nullptr;
  const Type own = TypeOf(constant, Schema({}));
  // Floats tell fewer numbers apart, and text that meets another type is cast to it.
  const bool is_text = type.layout() == Layout::kString && !type.is(TypeId::kUuid);
  if (own.is_float() || type.is_float() || (is_text && own != type)) return nullptr;
  const ExprPtr value = CastTo(constant, type);
  return EvaluateConstant(Call("=", {value, constant})) == Value::Bool(true) ? value : nullptr;
}

// Turns a filter on the source column of a partition field into one on the field. Iceberg calls
// this an inclusive projection: `ts < '2024-03-05 10:00'` implies `day(ts) <= '2024-03-05'`.
class Projection {
 public:
  Projection(const PartitionField& field, const Field& partition, const Schema& schema)
      : field_(field), partition_(partition), type_(schema.TypeOf(field.source[0])) {}

  // Returns null if nothing follows for the field.
  ExprPtr Of(const ExprPtr& test) const {
    if (test->is_call("in") && IsSource(test->args[0])) {
      std::vector<ExprPtr> items = {ColumnRef(partition_.name)};
      for (const ExprPtr& item : std::span(test->args).subspan(1)) {
        items.push_back(PartitionOf(item));
        if (!items.back()) return nullptr;
      }
      return Call("in", std::move(items));
    }
    const ComparisonInfo* comparison = AsComparison(*test);
    if (comparison == nullptr || comparison->is_inequality()) return nullptr;
    if (!IsSource(test->args[0])) {
      const ExprPtr mirrored =
          Call(std::string(comparison->mirror), {test->args[1], test->args[0]});
      return IsSource(test->args[1]) ? Of(mirrored) : nullptr;
    }
    const ExprPtr bound = PartitionOf(test->args[1]);
    if (!bound || (!comparison->is_equality() && !KeepsOrder(field_))) return nullptr;
    const char* inclusive = comparison->if_less ? "<=" : ">=";
    return Call(comparison->is_equality() ? "=" : inclusive, {ColumnRef(partition_.name), bound});
  }

 private:
  bool IsSource(const ExprPtr& expr) const {
    return expr->is(Expr::Kind::kColumn) && expr->name == field_.source[0];
  }

  ExprPtr PartitionOf(const ExprPtr& constant) const {
    try {
      const ExprPtr value = AsValueOf(constant, type_);
      if (!value) return nullptr;
      return Literal(EvaluateConstant(CastTo(Transformed(field_, value), partition_.type)));
    } catch (const Error&) {
      return nullptr;  // The filter raises this error itself, if any row reaches it.
    }
  }

  const PartitionField& field_;
  const Field& partition_;
  Type type_;
};

// Adds to each test in `filter` what follows from it for the partition fields.
ExprPtr WithProjections(const ExprPtr& filter, const std::vector<Projection>& projections) {
  if (filter->is_call("and") || filter->is_call("or")) {
    return MapChildren(filter, [&](const ExprPtr& it) { return WithProjections(it, projections); });
  }
  std::vector<ExprPtr> tests = {filter};
  for (const Projection& projection : projections) {
    if (const ExprPtr test = projection.Of(filter)) tests.push_back(test);
  }
  return Conjunction(std::move(tests));
}

std::vector<pq::ChunkStatistics> StatisticsOf(const FileIndex& index, const Field& column) {
  std::vector<pq::ChunkStatistics> files(index.rows.size());
  for (size_t i = 0; i < files.size(); ++i) {
    const Value min = KnownValue(index.minima, column, i);
    const Value max = KnownValue(index.maxima, column, i);
    if (!min.is_null() && !max.is_null()) files[i] = {min, max};
    const Value nulls = KnownValue(index.null_counts, {column.name, TypeId::kInt64}, i);
    if (!nulls.is_null()) files[i].nulls = static_cast<size_t>(nulls.integer());
  }
  return files;
}

std::vector<pq::ChunkStatistics> StatisticsOf(const Column& partition) {
  std::vector<pq::ChunkStatistics> files(partition.size());
  for (size_t i = 0; i < files.size(); ++i) {
    const Value value = Value::At(partition, i);
    files[i] = {.min = value, .max = value};
  }
  return files;
}

}  // namespace

std::optional<FileIndex> FileIndex::Of(const TableSnapshot& snapshot) {
  const auto& [minima, maxima, null_counts, partitions, fields] = snapshot.statistics;
  const size_t files = snapshot.files.size();
  if (files == 0 || (!minima && !null_counts && !partitions)) return std::nullopt;
  std::vector<size_t> rows;
  for (const SnapshotFile& file : snapshot.files) rows.push_back(file.rows.value_or(-1));
  FileIndex index{std::move(rows),
                  RowOfEachFile(minima, files),
                  RowOfEachFile(maxima, files),
                  RowOfEachFile(null_counts, files),
                  RowOfEachFile(partitions, files),
                  fields};
  if (index.partitions.columns.size() != fields.size()) {
    Fail(Fault::kQuery, "a snapshot's statistics need a column for each partition field");
  }
  return index;
}

std::vector<uint8_t> FileIndex::MayMatch(const Schema& schema, const ExprPtr& filter) const {
  std::vector<Field> columns = schema.fields();
  for (const Column& partition : partitions.columns) {
    columns.push_back({Cat("#partition ", columns.size()), partition.type()});
  }
  const Schema all(std::move(columns));
  std::vector<Projection> projections;
  for (size_t i = 0; i < fields.size(); ++i) {
    if (fields[i].source.size() > 1 || fields[i].transform == "void") continue;
    projections.emplace_back(fields[i], all[schema.size() + i], schema);
  }
  std::map<size_t, pq::Zones> zones;
  const auto zones_of = [&](size_t column) -> const pq::Zones& {
    if (const auto known = zones.find(column); known != zones.end()) return known->second;
    auto files = column < schema.size() ? StatisticsOf(*this, all[column])
                                        : StatisticsOf(partitions.columns[column - schema.size()]);
    return zones.try_emplace(column, all[column].type, std::move(files)).first->second;
  };
  return pq::ZonesThatMayMatch(all, rows, zones_of, WithProjections(filter, projections));
}

}  // namespace tammar::internal

#include "storage/catalog.h"

#include <arrow/record_batch.h>

#include <algorithm>

#include "core/arrow_bridge.h"
#include "core/builder.h"
#include "expr/cast.h"
#include "expr/scanner.h"
#include "io/column_union.h"
#include "storage/arrow_transport.h"
#include "substrait/protobuf.h"

namespace tammar::internal::storage {

using substrait::Message;
using substrait::NumberField;
using substrait::TextField;

namespace {

// An entry is a Protocol Buffers message.
struct TableFields {
  enum { kVersion = 1, kName, kId, kRows, kFragmentRows, kBounds, kDistinctValues, kNulls };
};

// Returns the minimums or the maximums as a batch with a row for each fragment.
ArrowBatch BoundsBatch(const TableInfo& table, std::vector<Value> TableFragment::* bounds) {
  std::vector<ArrowArrayPtr> arrays;
  for (size_t column = 0; column < table.schema->size(); ++column) {
    const Type& type = (*table.schema)[column].type;
    if (type.is(TypeId::kNested)) {
      arrays.push_back(ArrowNulls(type.ToArrow(), table.fragments.size()));
      continue;
    }
    ColumnBuilder values(type);
    for (const TableFragment& fragment : table.fragments) {
      values.Append((fragment.*bounds)[column].Repeat(1));
    }
    arrays.push_back(ExportColumn(Column(values.Finish())));
  }
  return arrow::RecordBatch::Make(ExportSchema(*table.schema), std::ssize(table.fragments), arrays);
}

TableInfoPtr ParseTable(const Message& message) {
  auto table = std::make_shared<TableInfo>();
  table->name = message.Text(TableFields::kName);
  table->id = message.Text(TableFields::kId);
  table->rows = message.Number(TableFields::kRows);
  table->distinct_values = message.Numbers(TableFields::kDistinctValues);
  table->nulls = message.Numbers(TableFields::kNulls);
  const std::vector<int64_t> rows = message.Numbers(TableFields::kFragmentRows);
  const std::vector<ArrowBatch> bounds =
      DecodeBatches(message.Text(TableFields::kBounds), "bounds");
  if (bounds.size() != 2 || bounds[0]->num_rows() != std::ssize(rows) ||
      bounds[1]->num_rows() != std::ssize(rows)) {
    Fail(Fault::kData, "its fragments and their bounds differ in number");
  }
  table->schema = ImportSchema(*bounds[0]->schema());
  const Batch mins = ImportBatch(*bounds[0], table->schema);
  const Batch maxes = ImportBatch(*bounds[1], table->schema);
  for (size_t i = 0; i < rows.size(); ++i) {
    TableFragment& fragment = table->fragments.emplace_back(TableFragment{rows[i]});
    for (size_t column = 0; column < mins.columns.size(); ++column) {
      const Type& type = (*table->schema)[column].type;
      const auto at = [&](const Batch& values) {
        return type.is(TypeId::kNested) ? Value() : Value::At(values.columns[column], i);
      };
      fragment.AddBounds(type, at(mins), at(maxes));
    }
  }
  return table;
}

}  // namespace

void CheckLayout(int64_t version, std::string_view subject) {
  if (version == kLayoutVersion) return;
  Fail(Fault::kIo, "version mismatch: ", subject, " has version ", version,
       " of Tammar's storage layout, and version ", kLayoutVersion, " is needed");
}

void TableFragment::AddBounds(const Type& type, const Value& min, const Value& max) {
  constexpr size_t kLongestText = 64;
  // Parquet's bounds of floats leave NaN out, so they cannot rule out a fragment.
  bool is_kept = !min.is_null() && !max.is_null() && !type.is_float() &&
                 !type.is(TypeId::kInterval) && min.type() == type && max.type() == type;
  if (is_kept && type.layout() == Layout::kString) {
    // A bound that a writer has cut short need not be UTF-8.
    is_kept = std::max(min.text().size(), max.text().size()) <= kLongestText &&
              std::ranges::all_of(min.text() + max.text(), [](uint8_t c) { return c < 0x80; });
  }
  mins.push_back(is_kept ? min : Value::Null(type));
  maxes.push_back(is_kept ? max : Value::Null(type));
}

ColumnStatistics TableInfo::Statistics(size_t column) const {
  ColumnStatistics known;
  for (const TableFragment& fragment : fragments) {
    const Value& min = fragment.mins[column];
    const Value& max = fragment.maxes[column];
    if (min.is_null()) continue;
    if (known.min.is_null() || min < known.min) known.min = min;
    if (known.max.is_null() || known.max < max) known.max = max;
  }
  const double all_rows = std::max(1.0, static_cast<double>(rows));
  if (column < nulls.size()) known.null_share = static_cast<double>(nulls[column]) / all_rows;
  if (column < distinct_values.size() && distinct_values[column] > 0) {
    known.distinct = static_cast<double>(distinct_values[column]);
  } else if (!known.min.is_null() && known.min.type().layout() != Layout::kString) {
    const double span =
        static_cast<double>(known.max.integer()) - static_cast<double>(known.min.integer());
    known.distinct = std::min(span + 1, all_rows);
  }
  return known;
}

const TableInfoPtr& FindTable(const Catalog& catalog, std::string_view name) {
  const auto found = catalog.find(name);
  if (found != catalog.end()) return found->second;
  std::vector<std::string> names;
  for (const auto& entry : catalog) names.push_back(entry.first);
  FailUnknown("table", name, names);
}

std::vector<Field> UnionOfColumns(const std::vector<SchemaPtr>& schemas, std::string_view table,
                                  std::string_view places) {
  std::vector<Field> fields;
  std::map<std::string, size_t> positions;
  Spellings spellings;
  for (const SchemaPtr& schema : schemas) {
    for (const Field& field : schema->fields()) {
      // A schema that has both spellings means two columns.
      const std::string& first = spellings.First(field.name);
      const bool keeps_name = positions.contains(field.name) || schema->Find(first);
      const auto [position, is_new] =
          positions.emplace(keeps_name ? field.name : first, fields.size());
      if (is_new) fields.push_back(field);
      Type& type = fields[position->second].type;
      const std::optional<Type> common = type == field.type ? type : CommonType(type, field.type);
      if (!common) {
        Fail(Fault::kData, "the column '", field.name, "' of '", table, "' is ", type, " in some ",
             places, " and ", field.type, " in others");
      }
      type = *common;
    }
  }
  return fields;
}

std::optional<size_t> FindUnionColumn(const Schema& own, const Schema& united,
                                      const std::string& name) {
  if (const std::optional<size_t> exact = own.Find(name)) return exact;
  for (size_t column = 0; column < own.size(); ++column) {
    if (EqualsIgnoringCase(own[column].name, name) && !united.Find(own[column].name)) return column;
  }
  return std::nullopt;
}

std::string EncodeTable(const TableInfo& table) {
  std::string bytes = NumberField(TableFields::kVersion, kLayoutVersion) +
                      TextField(TableFields::kName, table.name) +
                      TextField(TableFields::kId, table.id) +
                      NumberField(TableFields::kRows, table.rows);
  for (const int64_t count : table.distinct_values) {
    bytes += NumberField(TableFields::kDistinctValues, count);
  }
  for (const int64_t count : table.nulls) bytes += NumberField(TableFields::kNulls, count);
  for (const TableFragment& fragment : table.fragments) {
    bytes += NumberField(TableFields::kFragmentRows, fragment.rows);
  }
  return bytes + TextField(TableFields::kBounds,
                           EncodeBatches(ExportSchema(*table.schema),
                                         {BoundsBatch(table, &TableFragment::mins),
                                          BoundsBatch(table, &TableFragment::maxes)}));
}

TableInfoPtr DecodeTable(std::string_view bytes, const std::string& subject) {
  try {
    const Message message(bytes);
    CheckLayout(message.Number(TableFields::kVersion), subject);
    return ParseTable(message);
  } catch (const Error& error) {
    if (error.fault() == Fault::kIo) throw;
    Fail(Fault::kData, subject, " is damaged");
  }
}

}  // namespace tammar::internal::storage

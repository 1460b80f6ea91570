#include "expr/result_types.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/table.h>
#include <arrow/util/key_value_metadata.h>

#include "core/arrow_status.h"
#include "core/categories.h"
#include "expr/calendar.h"
#include "expr/cast.h"
#include "expr/kernel.h"

namespace tammar::internal {
namespace {

using ArrowType = std::shared_ptr<arrow::DataType>;
using ArrowField = std::shared_ptr<arrow::Field>;

// One choice of the Arrow types that replace the engine's own.
struct ExportTypes {
  ArrowType huge_integer = arrow::int64();
  // Intervals stay as they are if this is null.
  ArrowType interval;
  bool has_uuid = true;
  bool has_json = true;
};

ArrowField WithTypeAndTag(const ArrowField& field, const ArrowType& type, const char* key,
                          const std::string& value) {
  return field->WithType(type)->WithMetadata(arrow::key_value_metadata({key}, {value}));
}

// Returns `field` itself if nothing in it needs replacing.
ArrowField ExportField(const ArrowField& field, const ExportTypes& export_types) {
  const ArrowType& given = field->type();
  if (HasMembers(*given)) {
    const bool is_row = IsRow(*given);
    arrow::FieldVector members;
    for (const ArrowField& member : given->fields()) {
      const ArrowField named =
          is_row ? member->WithName(Cat("element", members.size() + 1)) : member;
      members.push_back(ExportField(named, export_types));
    }
    return members == given->fields() ? field : field->WithType(WithFields(*given, members));
  }
  const Type type = Type::FromArrow(given);
  switch (type.id()) {
    case TypeId::kHugeInt:
      if (export_types.huge_integer->id() == arrow::Type::INT64)
        return field->WithType(arrow::int64());
      return WithTypeAndTag(field, export_types.huge_integer, kSqlTypeKey, "HUGEINT");
    case TypeId::kEnum:
      return WithTypeAndTag(field,
                            arrow::dictionary(arrow::int32(), arrow::utf8(), /*ordered=*/true),
                            kCategoriesKey, EncodeCategories(type.categories().names()));
    case TypeId::kInterval:
      return export_types.interval
                 ? WithTypeAndTag(field, export_types.interval, kSqlTypeKey, "INTERVAL")
                 : field;
    case TypeId::kUuid:
      return export_types.has_uuid ? field : field->WithType(arrow::utf8());
    case TypeId::kJson:
      return export_types.has_json ? field
                                   : WithTypeAndTag(field, arrow::utf8(), kSqlTypeKey, "JSON");
    default:
      return field;
  }
}

Column AsDurations(const Column& intervals, const Type& type) {
  return MapRows(type, {&intervals, 1}, [&, tick = NanosPerTick(type.unit())](Interval span) {
    const Int128 nanos = Int128{span.days} * kNanosPerDay + span.nanos;
    const auto ticks = static_cast<int64_t>(nanos / tick);
    if (span.months != 0) Fail(Fault::kData, "intervals of months");
    if (Int128{ticks} * tick != nanos) Fail(Fault::kData, "intervals that do not fit ", type);
    return ticks;
  });
}

ArrowArrayPtr ConvertTo(const ArrowArrayPtr& array, const ArrowType& type) {
  if (array->type()->Equals(*type)) return array;
  if (array->length() == 0) return ArrowNulls(type, 0);
  if (HasMembers(*type)) {
    return ConvertChildren(array, type, [&](const ArrowArrayPtr& child, int index) {
      return ConvertTo(child, type->field(index)->type());
    });
  }
  const Column values = ImportArray(array);
  switch (type->id()) {
    case arrow::Type::DICTIONARY: {
      const Categories& categories = values.type().categories();
      const Column names = Column(categories.dictionary()).Slice(0, categories.names().size());
      const ArrowArrayPtr codes = ExportColumn(Reinterpret(values, TypeId::kInt32));
      return std::make_shared<arrow::DictionaryArray>(type, codes, ExportColumn(names));
    }
    case arrow::Type::DURATION:
      return ExportColumn(AsDurations(values, Type::FromArrow(type)));
    case arrow::Type::DECIMAL256:
      return ArrowCast(ExportColumn(Cast(values, TypeId::kString)), type);
    default:
      return ExportColumn(Cast(values, Type::FromArrow(type)));
  }
}

// Each column takes the first of `choices` that holds its values. `explain` words the error of the
// last one.
ArrowTablePtr ConvertTable(const arrow::Table& table, std::span<const ExportTypes> choices,
                           std::string (*explain)(std::string_view cause)) {
  arrow::FieldVector fields = table.fields();
  arrow::ChunkedArrayVector columns = table.columns();
  for (size_t i = 0; i < fields.size(); ++i) {
    for (const ExportTypes& choice : choices) {
      const ArrowField field = ExportField(fields[i], choice);
      if (field == fields[i]) break;
      try {
        arrow::ArrayVector chunks = columns[i]->chunks();
        for (ArrowArrayPtr& chunk : chunks) chunk = ConvertTo(chunk, field->type());
        columns[i] = std::make_shared<arrow::ChunkedArray>(std::move(chunks), field->type());
        fields[i] = field;
        break;
      } catch (const Error& error) {
        if (error.fault() != Fault::kData) throw;
        if (&choice != &choices.back()) continue;
        Fail(Fault::kData, "column '", field->name(), "' ", explain(error.what()));
      }
    }
  }
  return arrow::Table::Make(arrow::schema(std::move(fields)), columns, table.num_rows());
}

std::shared_ptr<arrow::Schema> ConvertSchema(const Schema& schema,
                                             const ExportTypes& export_types) {
  arrow::FieldVector fields = ExportSchema(schema)->fields();
  for (ArrowField& field : fields) field = ExportField(field, export_types);
  return arrow::schema(std::move(fields));
}

std::string ExplainOverflow(std::string_view cause) {
  return Cat("leaves the engine as BIGINT, but ", cause, "; cast it to DECIMAL(38,0) or DOUBLE");
}

ExportTypes ResultExportTypes(const ArrowType& huge_integer = arrow::int64()) {
  return {.huge_integer = huge_integer, .has_json = false};
}

ExportTypes ParquetExportTypes() { return {.interval = arrow::duration(arrow::TimeUnit::NANO)}; }

}  // namespace

std::shared_ptr<arrow::Schema> ResultSchema(const Schema& schema) {
  return ConvertSchema(schema, ResultExportTypes());
}

ArrowTablePtr ResultTable(const Batch& batch) {
  return ConvertTable(*ExportTable(batch), std::array{ResultExportTypes()}, ExplainOverflow);
}

std::shared_ptr<arrow::Schema> UserSchema(const Schema& schema) {
  return ConvertSchema(schema, {});
}

ArrowTablePtr UserTable(const Batch& batch) {
  return ConvertTable(*ExportTable(batch), std::array{ExportTypes()}, ExplainOverflow);
}

ArrowArrayPtr UserArray(const Column& column, const std::string& name) {
  const ArrowArrayPtr array = ExportColumn(column);
  const auto table = arrow::Table::Make(arrow::schema({{name, array->type()}}), {array});
  return ConvertTable(*table, std::array{ExportTypes()}, ExplainOverflow)->column(0)->chunk(0);
}

ArrowTablePtr WholeResult(const arrow::Table& table) {
  const std::array choices = {ResultExportTypes(),
                              ResultExportTypes(arrow::decimal128(Type::kMaxDecimalDigits, 0)),
                              ResultExportTypes(arrow::decimal256(Type::kMaxDecimalDigits + 1, 0))};
  return ConvertTable(table, choices, ExplainOverflow);
}

ArrowTablePtr ForPolars(const arrow::Table& table) {
  const auto with_unit = [](arrow::TimeUnit::type unit) {
    return ExportTypes{.interval = arrow::duration(unit), .has_uuid = false, .has_json = false};
  };
  const std::array choices = {with_unit(arrow::TimeUnit::MICRO), with_unit(arrow::TimeUnit::NANO)};
  return ConvertTable(table, choices, [](std::string_view cause) {
    return Cat("has ", cause, ", which Polars cannot hold; use to_arrow(), or cast it");
  });
}

std::shared_ptr<arrow::Schema> ParquetSchema(const Schema& schema) {
  return ConvertSchema(schema, ParquetExportTypes());
}

ArrowTablePtr ParquetTable(const Batch& batch) {
  return ConvertTable(
      *UserTable(batch), std::array{ParquetExportTypes()}, [](std::string_view cause) {
        return Cat("has ", cause, ", which Parquet cannot hold; cast it to VARCHAR");
      });
}

}  // namespace tammar::internal

#include "io/lake/stored_columns.h"

#include <arrow/array/array_base.h>
#include <arrow/array/util.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/schema.h>
#include <parquet/metadata.h>

#include <algorithm>

#include "core/arrow_bridge.h"
#include "core/arrow_status.h"
#include "core/ascii.h"
#include "expr/cast.h"
#include "expr/evaluator.h"

namespace tammar::internal {
namespace {

using ArrayDataPtr = std::shared_ptr<arrow::ArrayData>;

// Returns an empty string if the field has no id.
std::string FieldIdOf(const arrow::Field& field) {
  const std::string id =
      field.metadata() ? field.metadata()->Get("PARQUET:field_id").ValueOr("") : "";
  return id.starts_with('-') ? "" : id;
}

std::string LowerCaseName(const std::string& name) {
  const bool is_ascii = std::ranges::none_of(name, [](char c) { return (c & 0x80) != 0; });
  if (is_ascii) return AsciiLower(name);
  return EvaluateConstant(Call("lower", {Literal(Value::String(name))})).text();
}

std::optional<size_t> FindInAnyCase(const arrow::FieldVector& fields, const std::string& name) {
  const std::string lower = LowerCaseName(name);
  std::optional<size_t> found;
  for (size_t i = 0; i < fields.size(); ++i) {
    if (LowerCaseName(fields[i]->name()) != lower) continue;
    if (found) {
      Fail(Fault::kData, "both '", fields[*found]->name(), "' and '", fields[i]->name(),
           "' may be the table's '", name, "'");
    }
    found = i;
  }
  return found;
}

std::optional<size_t> FindStored(const arrow::FieldVector& fields, const StoredAs& wanted,
                                 bool ignores_case) {
  const auto id_of = [&](const auto& field) { return wanted.id < 0 ? "" : FieldIdOf(*field); };
  const auto exact = std::ranges::find_if(fields, [&](const auto& field) {
    const std::string id = id_of(field);
    return id.empty() ? std::ranges::count(wanted.names, field->name()) > 0 : id == Cat(wanted.id);
  });
  if (exact != fields.end()) return exact - fields.begin();
  if (!ignores_case) return std::nullopt;
  for (const std::string& name : wanted.names) {
    const std::optional<size_t> place = FindInAnyCase(fields, name);
    if (place && id_of(fields[*place]).empty()) return place;
  }
  return std::nullopt;
}

// Converts a nested array to the table's `type`, with its fields matched at every depth. `stored`
// is the type of `data` with the file's field ids.
ArrayDataPtr Reshape(const ArrayDataPtr& data, const arrow::DataType& stored,
                     const StoredAs& source, const ArrowType& type, bool ignores_case,
                     bool by_position = false) {
  if (type->num_fields() == 0 || data->type->id() != type->id()) {
    const Column values = ImportArray(arrow::MakeArray(data));
    return ExportColumn(Cast(values, Type::FromArrow(type), CastMode::kLossless))->data();
  }
  const ArrayDataPtr shaped = data->Copy();
  shaped->type = type;
  shaped->child_data.clear();
  if (type->id() == arrow::Type::MAP) {
    shaped->child_data = {Reshape(data->child_data[0], *stored.field(0)->type(), source,
                                  type->field(0)->type(), ignores_case, /*by_position=*/true)};
    return shaped;
  }
  for (int i = 0; i < type->num_fields(); ++i) {
    const StoredAs& child = source.children.at(i);
    const ArrowType& child_type = type->field(i)->type();
    const bool is_named = type->id() == arrow::Type::STRUCT && !by_position;
    const std::optional<size_t> place =
        is_named ? FindStored(stored.fields(), child, ignores_case) : i;
    shaped->child_data.push_back(
        place ? Reshape(data->child_data[*place], *stored.fields()[*place]->type(), child,
                        child_type, ignores_case)
              : ArrowNulls(child_type, data->offset + data->length)->data());
  }
  return shaped;
}

// Whether each field of a struct is stored at the position that it has in the table. The two types
// must otherwise be equal.
bool KeepsPlaces(const arrow::DataType& stored, const StoredAs& source, bool ignores_case,
                 bool by_position = false) {
  if (stored.id() == arrow::Type::MAP) {
    return KeepsPlaces(*stored.field(0)->type(), source, ignores_case, /*by_position=*/true);
  }
  const bool is_named = stored.id() == arrow::Type::STRUCT && !by_position;
  if (std::ssize(source.children) != stored.num_fields()) return false;
  for (size_t i = 0; i < source.children.size(); ++i) {
    const StoredAs& child = source.children[i];
    if (is_named && FindStored(stored.fields(), child, ignores_case) != i) return false;
    if (!KeepsPlaces(*stored.fields()[i]->type(), child, ignores_case)) return false;
  }
  return true;
}

}  // namespace

pq::FileView MatchColumns(const pq::ParquetFile& file, const Schema& schema,
                          const std::vector<StoredAs>& columns, bool ignores_case,
                          const std::string& table) {
  std::shared_ptr<arrow::Schema> stored;
  Check(
      parquet::arrow::FromParquetSchema(file.metadata()->schema(), pq::ArrowProperties(), &stored),
      Fault::kData, file.location().path);
  const auto lacks_id = [](const auto& field) { return FieldIdOf(*field).empty(); };
  const auto lacks_names = [](const StoredAs& column) { return column.names.empty(); };
  if (std::ranges::all_of(stored->fields(), lacks_id) &&
      std::ranges::all_of(columns, lacks_names)) {
    Fail(Fault::kData, table, " cannot be read: '", file.location().path,
         "' has no field ids, and the table does not say which names stand for them");
  }
  // Columns that the table has dropped must not pass for new ones of the same names.
  pq::FileView view;
  for (size_t i = 0; i < file.schema().size(); ++i) view.names.push_back(Cat('\0', i));
  for (size_t i = 0; i < columns.size(); ++i) {
    std::optional<size_t> place;
    bool is_as_stored = false;
    try {
      place = FindStored(stored->fields(), columns[i], ignores_case);
      is_as_stored = place && file.schema()[*place].type == schema[i].type &&
                     KeepsPlaces(*stored->fields()[*place]->type(), columns[i], ignores_case);
    } catch (const Error&) {
      file.Rethrow();
    }
    if (!place) continue;
    view.names[*place] = schema[i].name;
    if (is_as_stored || !schema[i].type.is(TypeId::kNested)) continue;
    view.shapes[schema[i].name] = [stored = stored->fields()[*place]->type(), source = columns[i],
                                   type = schema[i].type.ToArrow(),
                                   ignores_case](const Column& values) {
      return ImportArray(arrow::MakeArray(
          Reshape(ExportColumn(values)->data(), *stored, source, type, ignores_case)));
    };
  }
  return view;
}

}  // namespace tammar::internal

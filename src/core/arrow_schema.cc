// Converts between Arrow's schemas and the engine's.
#include <arrow/array/util.h>
#include <arrow/table.h>
#include <arrow/util/key_value_metadata.h>

#include "core/arrow_bridge.h"
#include "core/categories.h"
#include "core/comparable.h"

namespace tammar::internal {
namespace {

using ArrowFieldPtr = std::shared_ptr<arrow::Field>;

// Ordered categories that are not text, such as those of pandas' `cut`, are imported as plain
// values. That keeps their order only if they ascend by value.
void CheckInOrderOfValues(const Column& categories, const std::string& column) {
  const Column keys = ComparableForm(categories);
  VisitLayout(keys.type().layout(), [&]<class T>() {
    for (size_t i = 1; i < keys.size(); ++i) {
      if (!keys.IsValid(i) || !keys.IsValid(i - 1)) continue;
      if (!SqlLess(keys.At<T>(i), keys.At<T>(i - 1))) continue;
      Fail(Fault::kData, "column '", column, "' has ordered categories of ", categories.type(),
           " that do not ascend; make them text, or drop their order");
    }
  });
}

// Returns `field`, an ordered dictionary, with the merged categories of all chunks in its metadata.
ArrowFieldPtr WithListedCategories(const ArrowFieldPtr& field, const arrow::ArrayDataVector& chunks,
                                   const std::string& column) {
  if (Type::FromArrow(*field).is(TypeId::kEnum)) return field;
  std::optional<std::vector<std::string>> all;
  const arrow::ArrayData* previous = nullptr;
  for (const auto& chunk : chunks) {
    if (chunk->dictionary.get() == previous) continue;
    previous = chunk->dictionary.get();
    const Column entries = ImportArray(arrow::MakeArray(chunk->dictionary));
    if (!entries.type().is(TypeId::kString)) {
      CheckInOrderOfValues(entries, column);
      continue;
    }
    std::vector<std::string> names;
    for (size_t i = 0; i < entries.size(); ++i) {
      if (entries.IsValid(i)) names.emplace_back(entries.At<StringView>(i).view());
    }
    all = all ? MergeCategories(*all, names) : names;
    if (!all) {
      Fail(Fault::kData, "the chunks of column '", column,
           "' have different ordered categories; give them the same, or drop their order");
    }
  }
  if (!all) return field;
  return field->WithMetadata(arrow::key_value_metadata({kCategoriesKey}, {EncodeCategories(*all)}));
}

// Does the same for each ordered dictionary in `field`, at any depth.
ArrowFieldPtr WithCategories(const ArrowFieldPtr& field, const arrow::ArrayDataVector& chunks,
                             const std::string& column) {
  const arrow::DataType& type = *field->type();
  if (!HasOrderedDictionary(type)) return field;
  if (type.id() == arrow::Type::DICTIONARY) return WithListedCategories(field, chunks, column);
  arrow::FieldVector members;
  for (int i = 0; i < type.num_fields(); ++i) {
    arrow::ArrayDataVector children;
    for (const auto& chunk : chunks) children.push_back(chunk->child_data[i]);
    members.push_back(WithCategories(type.field(i), children, column));
  }
  return field->WithType(WithFields(type, members));
}

}  // namespace

bool HasOrderedDictionary(const arrow::DataType& type) {
  if (type.id() == arrow::Type::DICTIONARY) {
    return static_cast<const arrow::DictionaryType&>(type).ordered();
  }
  return HasMembers(type) && std::ranges::any_of(type.fields(), [](const ArrowFieldPtr& field) {
           return HasOrderedDictionary(*field->type());
         });
}

bool HasMembers(const arrow::DataType& type) {
  return type.id() == arrow::Type::STRUCT || type.id() == arrow::Type::SPARSE_UNION ||
         dynamic_cast<const arrow::BaseListType*>(&type) != nullptr;
}

std::shared_ptr<arrow::DataType> WithFields(const arrow::DataType& type,
                                            const arrow::FieldVector& fields) {
  switch (type.id()) {
    case arrow::Type::STRUCT:
      return arrow::struct_(fields);
    case arrow::Type::SPARSE_UNION:
      return arrow::sparse_union(fields, static_cast<const arrow::UnionType&>(type).type_codes());
    case arrow::Type::MAP:
      return std::make_shared<arrow::MapType>(
          fields[0], static_cast<const arrow::MapType&>(type).keys_sorted());
    case arrow::Type::FIXED_SIZE_LIST:
      return arrow::fixed_size_list(fields[0],
                                    static_cast<const arrow::FixedSizeListType&>(type).list_size());
    default:
      return arrow::list(fields[0]);
  }
}

SchemaPtr ImportSchema(const arrow::Schema& schema) {
  std::vector<Field> fields;
  for (const ArrowFieldPtr& field : schema.fields()) {
    fields.push_back({field->name(), Type::FromArrow(*field)});
  }
  return MakeSchema(std::move(fields));
}

SchemaPtr ImportSchema(const arrow::Table& table) {
  arrow::FieldVector fields = table.fields();
  for (int i = 0; i < table.num_columns(); ++i) {
    if (!HasOrderedDictionary(*fields[i]->type())) continue;
    arrow::ArrayDataVector chunks;
    for (const ArrowArrayPtr& chunk : table.column(i)->chunks()) chunks.push_back(chunk->data());
    fields[i] = WithCategories(fields[i], chunks, fields[i]->name());
  }
  return ImportSchema(arrow::Schema(std::move(fields)));
}

std::shared_ptr<arrow::Schema> ExportSchema(const Schema& schema) {
  arrow::FieldVector fields;
  for (const Field& field : schema.fields()) {
    fields.push_back(arrow::field(field.name, field.type.ToArrow()));
  }
  return arrow::schema(std::move(fields));
}

}  // namespace tammar::internal

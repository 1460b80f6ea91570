#include "io/column_union.h"

#include <arrow/record_batch.h>

#include "core/arrow_bridge.h"
#include "core/ascii.h"
#include "core/categories.h"
#include "expr/cast.h"
#include "expr/nested.h"
#include "io/text/text_file.h"

namespace tammar::internal {
namespace {

Type Unannotated(const Type& type) {
  if (type.is(TypeId::kJson) || type.is(TypeId::kEnum)) return TypeId::kString;
  return type.is(TypeId::kUuid) ? TypeId::kBinary : type;
}

}  // namespace

const std::string& Spellings::First(const std::string& name) {
  return by_lower_case_.try_emplace(AsciiLower(name), name).first->second;
}

ColumnUnion::ColumnUnion(const TableFiles& files, const SchemaPtr& settled)
    : files_(files), is_settled_(settled != nullptr) {
  if (settled) fields_ = settled->fields();
  for (const Field& field : fields_) positions_.emplace(field.name, positions_.size());
}

void ColumnUnion::Add(const DataFile& file, const Schema& schema) {
  for (const Field& field : schema.fields()) {
    if (files_.FindPartition(field.name)) {
      Type& type = hidden_types_.try_emplace(field.name, field.type).first->second;
      type = WiderType(type, field.type).value_or(TypeId::kString);
      continue;
    }
    const auto [entry, is_new] = positions_.try_emplace(field.name, fields_.size());
    if (is_new && !schema.Find(spellings_.First(field.name))) {
      Fail(Fault::kData, "column '", field.name, "' of '", file.path, "' is spelled '",
           spellings_.First(field.name),
           "' in the files before it; read them apart, and rename it");
    }
    if (is_new && is_settled_) FailUnsampledColumn(file, field.name);
    if (is_new) fields_.push_back(field);
    Type& type = fields_[entry->second].type;
    if (!is_new && type == field.type) continue;
    const std::string names = Cat(field.name, field.type);
    if (ValidUtf8Prefix(names) < names.size()) {
      Fail(Fault::kData, "a name in the schema of '", file.path, "' is not UTF-8");
    }
    const std::optional<Type> wider = WiderType(type, field.type);
    if (!wider || (is_settled_ && *wider != type)) {
      Fail(Fault::kData, "column '", field.name, "' is ", field.type, " in '", file.path, "', but ",
           type, wider ? Cat(" in others: ", kSampleFilesAdvice) : " in the files before it");
    }
    type = *wider;
  }
}

std::optional<Type> WiderType(const Type& a, const Type& b) {
  if (a == b || b.is(TypeId::kNull)) return a;
  if (a.is(TypeId::kNull)) return b;
  const auto is_moment = [](const Type& type) {
    return type.is(TypeId::kDate) || type.is(TypeId::kTimestamp);
  };
  if (a.is_numeric() && b.is_numeric()) {
    return a.is_float() || b.is_float() ? TypeId::kFloat64 : CommonType(a, b);
  }
  if (a.is(TypeId::kNested) && b.is(TypeId::kNested)) return CommonNestedType(a, b, WiderType);
  if (a.is(TypeId::kEnum) && b.is(TypeId::kEnum)) {
    const auto merged = MergeCategories(a.categories().names(), b.categories().names());
    return merged ? std::optional(Type::Enum(*merged)) : std::nullopt;
  }
  // Some writers leave out the annotation that makes text JSON or an ENUM, and bytes a UUID.
  if (Unannotated(a) == Unannotated(b)) return Unannotated(a);
  if (a.is(TypeId::kInterval) || b.is(TypeId::kInterval)) return CommonType(a, b);
  const bool is_one_kind = a.id() == b.id() || (is_moment(a) && is_moment(b));
  return is_one_kind && a.zone().empty() == b.zone().empty() ? CommonType(a, b) : std::nullopt;
}

Batch ToTableBatch(const arrow::RecordBatch& batch, const Schema& stored, const SchemaPtr& columns,
                   std::string_view format, const DataFile& file) {
  Batch united{columns, {}, static_cast<size_t>(batch.num_rows())};
  for (const Field& field : columns->fields()) {
    const std::optional<size_t> position = stored.Find(field.name);
    if (!position) {
      united.columns.push_back(Column::Nulls(field.type, united.rows));
      continue;
    }
    try {
      const Column values = ImportArray(batch.GetColumnByName(field.name), stored[*position].type);
      united.columns.push_back(values.type() == field.type
                                   ? values
                                   : Cast(Column(values.Flat()), field.type, CastMode::kLossless));
    } catch (const Error& error) {
      Fail(error.fault() == Fault::kResources ? Fault::kResources : Fault::kData,
           "cannot read column '", field.name, "' of ", format, " file '", file.path,
           "': ", error.what());
    }
  }
  return united;
}

}  // namespace tammar::internal

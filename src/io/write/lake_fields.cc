#include "io/write/lake_fields.h"

#include <arrow/array/array_nested.h>
#include <arrow/array/util.h>
#include <arrow/compute/api_vector.h>
#include <arrow/compute/cast.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/api.h>
#include <arrow/table.h>

#include <algorithm>

#include "core/archive.h"
#include "core/arrow_bridge.h"
#include "core/arrow_status.h"

namespace tammar::internal {
namespace {

bool HasRequiredField(const arrow::Field& field) {
  return !field.nullable() || std::ranges::any_of(field.type()->fields(), [](const auto& member) {
    return HasRequiredField(*member);
  });
}

// The members of a null are no values, so they may be null whatever their fields say.
void CheckRequired(const ArrowArrayPtr& values, const arrow::Field& field) {
  if (!HasRequiredField(field)) return;
  if (!field.nullable() && values->null_count() > 0) {
    Fail(Fault::kData, "the field '", field.name(), "' is NOT NULL");
  }
  if (field.type()->num_fields() == 0) return;
  const ArrowArrayPtr present = Unwrap(arrow::compute::DropNull(*values));
  if (const auto* lists = dynamic_cast<const arrow::ListArray*>(present.get())) {
    const int64_t first = lists->value_offset(0);
    const int64_t items = lists->value_offset(lists->length()) - first;
    return CheckRequired(lists->values()->Slice(first, items), *field.type()->field(0));
  }
  for (int i = 0; i < field.type()->num_fields(); ++i) {
    CheckRequired(dynamic_cast<const arrow::StructArray&>(*present).field(i),
                  *field.type()->field(i));
  }
}

// Members stay optional in the file, as Arrow's writer refuses the nulls beneath a null otherwise.
std::shared_ptr<arrow::Field> StoredField(const arrow::Field& own, const arrow::Field& wanted) {
  ArrowType type = own.type();
  if (wanted.type()->id() == arrow::Type::FIXED_SIZE_BINARY) type = wanted.type();
  if (HasMembers(*type)) {
    arrow::FieldVector members;
    for (int i = 0; i < type->num_fields(); ++i) {
      members.push_back(StoredField(*type->field(i), *wanted.type()->field(i)));
    }
    type = WithFields(*type, members);
  }
  return arrow::field(wanted.name(), type, own.nullable(), wanted.metadata());
}

std::shared_ptr<arrow::ArrayData> Retyped(const std::shared_ptr<arrow::ArrayData>& data,
                                          const ArrowType& type) {
  if (!HasMembers(*type)) {
    if (data->type->Equals(*type)) return data;
    return Unwrap(arrow::compute::Cast(*arrow::MakeArray(data), type), Fault::kData)->data();
  }
  const std::shared_ptr<arrow::ArrayData> retyped = data->Copy();
  retyped->type = type;
  for (int i = 0; i < type->num_fields(); ++i) {
    retyped->child_data[i] = Retyped(data->child_data[i], type->field(i)->type());
  }
  return retyped;
}

}  // namespace

ArrowTable LakeFields::Apply(const arrow::Table& table) const {
  arrow::FieldVector stored;
  arrow::ChunkedArrayVector columns;
  for (int i = 0; i < schema->num_fields(); ++i) {
    const arrow::Field& wanted = *schema->field(i);
    stored.push_back(StoredField(*table.field(i), wanted)->WithNullable(wanted.nullable()));
    arrow::ArrayVector chunks;
    for (const ArrowArrayPtr& chunk : table.column(i)->chunks()) {
      CheckRequired(chunk, wanted);
      chunks.push_back(arrow::MakeArray(Retyped(chunk->data(), stored.back()->type())));
    }
    columns.push_back(std::make_shared<arrow::ChunkedArray>(chunks, stored.back()->type()));
  }
  return arrow::Table::Make(arrow::schema(stored), columns, table.num_rows());
}

// The schema travels in Arrow's own form, since the engine's schemas have neither ids nor NOT NULL.
void Transfer(Archive& archive, LakeFields& fields) {
  std::string bytes;
  if (!archive.is_loading()) {
    bytes = Unwrap(arrow::ipc::SerializeSchema(*fields.schema))->ToString();
  }
  archive(bytes);
  if (!archive.is_loading()) return;
  arrow::io::BufferReader input(arrow::Buffer::FromString(std::move(bytes)));
  arrow::ipc::DictionaryMemo dictionaries;
  fields.schema = Unwrap(arrow::ipc::ReadSchema(&input, &dictionaries));
}

}  // namespace tammar::internal

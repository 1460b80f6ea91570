// Serialization of types, values, schemas and batches.
#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/dictionary.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/type.h>

#include "core/archive.h"
#include "core/arrow_status.h"
#include "core/batch_codec.h"
#include "core/categories.h"
#include "core/hash.h"
#include "core/value.h"

namespace tammar::internal {
namespace {

constexpr std::string_view kBadType = "a type from another process is malformed";

// Arrow needs its buffers aligned.
arrow::io::BufferReader AlignedReader(std::string_view bytes) {
  std::shared_ptr<arrow::Buffer> copy = Unwrap(arrow::AllocateBuffer(std::ssize(bytes)));
  std::ranges::copy(bytes, copy->mutable_data());
  return arrow::io::BufferReader(std::move(copy));
}

// A nested type is saved as an Arrow IPC schema of one field.
void SaveNestedType(Archive& archive, const Type& type) {
  const auto buffer = Unwrap(arrow::ipc::SerializeSchema(*arrow::schema({{"", type.ToArrow()}})));
  std::string_view bytes(*buffer);
  archive.View(bytes);
}

Type LoadNestedType(Archive& archive) {
  std::string_view bytes;
  archive.View(bytes);
  arrow::io::BufferReader reader = AlignedReader(bytes);
  arrow::ipc::DictionaryMemo memo;
  const auto schema = Unwrap(arrow::ipc::ReadSchema(&reader, &memo), Fault::kData, kBadType);
  if (schema->num_fields() != 1) Archive::FailMalformed();
  return Type::FromArrow(schema->field(0)->type());
}

void SaveType(Archive& archive, const Type& type) {
  archive.Save(type.id());
  switch (type.id()) {
    case TypeId::kDecimal:
      archive.Save(type.precision(), type.scale());
      break;
    case TypeId::kTime:
    case TypeId::kDuration:
    case TypeId::kTimestamp:
      archive.Save(type.unit(), type.zone());
      break;
    case TypeId::kEnum:
      archive.Save(type.categories().names());
      break;
    case TypeId::kNested:
      SaveNestedType(archive, type);
      break;
    default:
      break;
  }
}

Type LoadType(Archive& archive) {
  const auto id = archive.Load<TypeId>();
  if (id > TypeId::kNested) Archive::FailMalformed();
  switch (id) {
    case TypeId::kDecimal: {
      const auto [precision, scale] = archive.Load<std::pair<int, int>>();
      return Type::Decimal(precision, scale);
    }
    case TypeId::kTime:
    case TypeId::kDuration:
    case TypeId::kTimestamp: {
      const auto [unit, zone] = archive.Load<std::pair<TimeUnit, std::string>>();
      if (unit > TimeUnit::kNano) Archive::FailMalformed();
      if (id == TypeId::kTimestamp) return Type::Timestamp(unit, zone);
      return id == TypeId::kTime ? Type::Time(unit) : Type::Duration(unit);
    }
    case TypeId::kEnum:
      return Type::Enum(archive.Load<std::vector<std::string>>());
    case TypeId::kNested:
      return LoadNestedType(archive);
    default:
      return id;
  }
}

void SaveValue(Archive& archive, const Value& value) {
  archive.Save(value.type(), value.is_null());
  if (value.is_null()) return;
  if (value.type().is_float()) {
    archive.Save(value.real());
  } else if (value.type().layout() == Layout::kString) {
    archive.Save(value.text());
  } else {
    const Int128 number = value.integer();
    archive.Save(static_cast<uint64_t>(number >> 64), static_cast<uint64_t>(number));
  }
}

Value LoadValue(Archive& archive) {
  const auto type = archive.Load<Type>();
  const auto is_null = archive.Load<bool>();
  if (is_null) return Value::Null(type);
  if (type.is_float()) return Value::Double(archive.Load<double>(), type);
  if (type.layout() == Layout::kString) return Value::String(archive.Load<std::string>(), type);
  const auto [high, low] = archive.Load<std::pair<uint64_t, uint64_t>>();
  return Value::Integer(type, static_cast<Int128>(UInt128{high} << 64 | low));
}

// Hashes the logical values, so the result does not depend on how the columns are encoded.
size_t HashOfAllRows(const Batch& batch) {
  std::vector<uint64_t> hashes(batch.rows);
  if (!batch.columns.empty()) HashRows(batch.columns, batch.rows, hashes.data());
  const std::string_view bytes(reinterpret_cast<const char*>(hashes.data()),
                               hashes.size() * sizeof(uint64_t));
  return std::hash<std::string_view>()(bytes);
}

}  // namespace

void Transfer(Archive& archive, Type& type) {
  if (archive.is_loading()) {
    type = LoadType(archive);
  } else {
    SaveType(archive, type);
  }
}

void Transfer(Archive& archive, Value& value) {
  if (archive.is_loading()) {
    value = LoadValue(archive);
  } else {
    SaveValue(archive, value);
  }
}

void Transfer(Archive& archive, SchemaPtr& schema) {
  std::shared_ptr<const void> untyped = schema;
  archive.Pointer(untyped, typeid(Schema), [&]() -> std::shared_ptr<const void> {
    if (archive.is_loading()) return MakeSchema(archive.Load<std::vector<Field>>());
    archive.Save(schema->fields());
    return schema;
  });
  if (archive.is_loading()) schema = std::static_pointer_cast<const Schema>(untyped);
}

void Transfer(Archive& archive, Batch& batch) {
  archive(batch.schema);
  if (!batch.schema) return;
  archive(batch.rows);
  if (archive.is_digest()) {
    archive.Save(HashOfAllRows(batch));
  } else if (archive.is_loading()) {
    std::string_view bytes;
    archive.View(bytes);
    const auto aligned = std::make_shared<Buffer>(bytes.size());
    std::ranges::copy(bytes, aligned->as());
    batch = DecodeBatch({batch.schema, batch.rows, aligned});
  } else {
    const EncodedBatch encoded = EncodeBatch(batch);
    std::string_view bytes(encoded.bytes->as(), encoded.bytes->size());
    archive.View(bytes);
  }
}

}  // namespace tammar::internal

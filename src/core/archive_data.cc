// How types, values and batches travel.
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

void SaveBuffer(Archive& archive, const std::shared_ptr<arrow::Buffer>& buffer) {
  std::string_view bytes(*buffer);
  archive.View(bytes);
}

arrow::io::BufferReader LoadBuffer(Archive& archive) {
  std::string_view bytes;
  archive.View(bytes);
  return AlignedReader(bytes);
}

}  // namespace

void Transfer(Archive& archive, Type& type) {
  TypeId id = type.id();
  archive(id);
  if (id == TypeId::kDecimal) {
    std::pair digits(type.precision(), type.scale());
    archive(digits);
    if (archive.is_loading()) type = Type::Decimal(digits.first, digits.second);
  } else if (id == TypeId::kTime || id == TypeId::kDuration || id == TypeId::kTimestamp) {
    TimeUnit unit = type.unit();
    std::string zone = type.zone();
    archive(unit, zone);
    if (!archive.is_loading()) return;
    if (unit > TimeUnit::kNano) Archive::FailMalformed();
    type = id == TypeId::kTimestamp ? Type::Timestamp(unit, zone)
           : id == TypeId::kTime    ? Type::Time(unit)
                                    : Type::Duration(unit);
  } else if (id == TypeId::kEnum && archive.is_loading()) {
    type = Type::Enum(archive.Load<std::vector<std::string>>());
  } else if (id == TypeId::kEnum) {
    archive.Save(type.categories().names());
  } else if (id == TypeId::kNested && archive.is_loading()) {
    arrow::io::BufferReader reader = LoadBuffer(archive);
    arrow::ipc::DictionaryMemo memo;
    const auto schema = Unwrap(arrow::ipc::ReadSchema(&reader, &memo), Fault::kData, kBadType);
    if (schema->num_fields() != 1) Archive::FailMalformed();
    type = Type::FromArrow(schema->field(0)->type());
  } else if (id == TypeId::kNested) {
    SaveBuffer(archive,
               Unwrap(arrow::ipc::SerializeSchema(*arrow::schema({{"", type.ToArrow()}}))));
  } else if (archive.is_loading()) {
    if (id > TypeId::kNested) Archive::FailMalformed();
    type = id;
  }
}

void Transfer(Archive& archive, Value& value) {
  Type type = value.type();
  bool is_null = value.is_null();
  archive(type, is_null);
  const bool loads = archive.is_loading();
  if (is_null) {
    if (loads) value = Value::Null(type);
  } else if (type.is_float()) {
    loads ? void(value = Value::Double(archive.Load<double>(), type)) : archive.Save(value.real());
  } else if (type.layout() == Layout::kString) {
    loads ? void(value = Value::String(archive.Load<std::string>(), type))
          : archive.Save(value.text());
  } else {
    const Int128 number = loads ? 0 : value.integer();
    auto high = static_cast<uint64_t>(number >> 64);
    auto low = static_cast<uint64_t>(number);
    archive(high, low);
    if (loads) value = Value::Integer(type, static_cast<Int128>(UInt128{high} << 64 | low));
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
    std::vector<uint64_t> hashes(batch.rows);
    if (!batch.columns.empty()) HashRows(batch.columns, batch.rows, hashes.data());
    const std::string_view bytes(reinterpret_cast<const char*>(hashes.data()),
                                 hashes.size() * sizeof(uint64_t));
    return archive.Save(std::hash<std::string_view>()(bytes));
  }
  std::string_view bytes;
  if (!archive.is_loading()) {
    const EncodedBatch encoded = EncodeBatch(batch);
    bytes = {encoded.bytes->as(), encoded.bytes->size()};
    return archive.View(bytes);
  }
  archive.View(bytes);
  const auto aligned = std::make_shared<Buffer>(bytes.size());
  std::ranges::copy(bytes, aligned->as());
  batch = DecodeBatch({batch.schema, batch.rows, aligned});
}

}  // namespace tammar::internal

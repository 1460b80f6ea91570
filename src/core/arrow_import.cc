#include <arrow/array.h>
#include <arrow/compute/api_vector.h>
#include <arrow/datum.h>
#include <arrow/extension_type.h>
#include <arrow/record_batch.h>
#include <arrow/table.h>

#include "core/arrow_bridge.h"
#include "core/arrow_status.h"
#include "core/builder.h"

namespace tammar::internal {
namespace {

void UnpackBits(const uint8_t* bits, int64_t offset, size_t size, uint8_t* out) {
  for (size_t i = 0; i < size; ++i) out[i] = arrow::bit_util::GetBit(bits, offset + i);
}

template <class From, class To>
std::shared_ptr<Vector> ImportFixed(const ArrowArrayPtr& array, const Type& type) {
  const size_t size = array->length();
  const uint8_t* data = array->data()->buffers[1]->data() + array->offset() * sizeof(From);
  if (std::is_same_v<From, To> && std::bit_cast<uintptr_t>(data) % alignof(To) == 0) {
    return Vector::Borrow(type, size, data, nullptr, array);
  }
  auto vector = Vector::Make(type, size);
  To* out = vector->mutable_values<To>();
  // NOLINTNEXTLINE(bugprone-signed-char-misuse): int8 values are numbers.
  for (size_t i = 0; i < size; ++i) out[i] = static_cast<To>(Load<From>(data + i * sizeof(From)));
  return vector;
}

template <class ArrayType>
std::shared_ptr<Vector> ImportStrings(const ArrowArrayPtr& array, const Type& type) {
  const auto& strings = static_cast<const ArrayType&>(*array);
  std::shared_ptr<Vector> vector = Vector::Make(type, strings.length());
  auto* out = vector->mutable_values<StringView>();
  const bool has_nulls = strings.null_count() > 0;
  for (int64_t i = 0; i < strings.length(); ++i) {
    const std::string_view text = has_nulls && strings.IsNull(i) ? "" : strings.GetView(i);
    if (text.size() > StringHeap::kMaxStringBytes) {
      Fail(Fault::kResources, "a string of ", text.size(), " bytes is past the limit of 2 GiB");
    }
    out[i] = StringView(text);
  }
  vector->Retain(array);
  return vector;
}

// Null for an array that has to be cast to the type's own Arrow form first.
std::shared_ptr<Vector> ImportValues(const ArrowArrayPtr& array, const Type& type) {
  switch (array->type_id()) {
    case arrow::Type::BOOL: {
      auto vector = Vector::Make(type, array->length());
      UnpackBits(array->data()->buffers[1]->data(), array->offset(), vector->size(),
                 vector->mutable_values<uint8_t>());
      return vector;
    }
    case arrow::Type::INT8:
      return ImportFixed<int8_t, int32_t>(array, type);
    case arrow::Type::INT16:
      return ImportFixed<int16_t, int32_t>(array, type);
    case arrow::Type::UINT8:
      return ImportFixed<uint8_t, int32_t>(array, type);
    case arrow::Type::UINT16:
      return ImportFixed<uint16_t, int32_t>(array, type);
    case arrow::Type::UINT32:
      return ImportFixed<uint32_t, int64_t>(array, type);
    case arrow::Type::UINT64:
      return ImportFixed<uint64_t, Int128>(array, type);
    case arrow::Type::INT32:
    case arrow::Type::DATE32:
      return ImportFixed<int32_t, int32_t>(array, type);
    case arrow::Type::INT64:
    case arrow::Type::TIME64:
    case arrow::Type::TIMESTAMP:
    case arrow::Type::DURATION:
    case arrow::Type::DECIMAL64:
      return ImportFixed<int64_t, int64_t>(array, type);
    case arrow::Type::FLOAT:
      return ImportFixed<float, double>(array, type);
    case arrow::Type::DOUBLE:
      return ImportFixed<double, double>(array, type);
    case arrow::Type::DECIMAL128:
    case arrow::Type::INTERVAL_MONTH_DAY_NANO:
      return type.layout() == Layout::kInt64 ? ImportFixed<Int128, int64_t>(array, type)
                                             : ImportFixed<Int128, Int128>(array, type);
    case arrow::Type::STRING:
    case arrow::Type::BINARY:
      return ImportStrings<arrow::BinaryArray>(array, type);
    case arrow::Type::LARGE_STRING:
    case arrow::Type::LARGE_BINARY:
      return ImportStrings<arrow::LargeBinaryArray>(array, type);
    case arrow::Type::STRING_VIEW:
    case arrow::Type::BINARY_VIEW:
      return ImportStrings<arrow::BinaryViewArray>(array, type);
    case arrow::Type::FIXED_SIZE_BINARY:
      return ImportStrings<arrow::FixedSizeBinaryArray>(array, type);
    default:
      return nullptr;
  }
}

Column ImportDictionary(const arrow::DictionaryArray& array, const Type& type) {
  // A slice of a long column shares its whole dictionary, which is not worth importing each time.
  const bool is_large = array.dictionary()->length() > 4 * array.length();
  if (is_large && type.layout() != Layout::kString) {
    return ImportArray(Unwrap(arrow::compute::Take(*array.dictionary(), *array.indices())));
  }
  auto codes = Indices::Make(array.length());
  ColumnBuilder entries(type);
  if (is_large) {
    for (int64_t i = 0; i < array.length(); ++i) {
      entries.Append(array.IsNull(i)
                         ? Column::Nulls(type, 1)
                         : ImportArray(array.dictionary()->Slice(array.GetValueIndex(i), 1)));
    }
    return Column(entries.Finish());
  }
  entries.Append(ImportArray(array.dictionary()));
  const auto null_code = static_cast<int64_t>(entries.size());
  if (array.null_count() > 0) entries.AppendNulls(1);
  for (int64_t i = 0; i < array.length(); ++i) {
    codes->data()[i] = array.IsNull(i) ? null_code : array.GetValueIndex(i);
  }
  return {entries.Finish(), std::move(codes)};
}

}  // namespace

SchemaPtr ImportSchema(const arrow::Schema& schema) {
  std::vector<Field> fields;
  for (const auto& field : schema.fields()) {
    fields.push_back({field->name(), Type::FromArrow(field->type())});
  }
  return MakeSchema(std::move(fields));
}

Column ImportArray(const ArrowArrayPtr& array) {
  const Type type = Type::FromArrow(array->type());
  if (array->length() == 0 || array->type_id() == arrow::Type::NA) {
    return Column(Vector::Nulls(type, array->length()));
  }
  switch (array->type_id()) {
    case arrow::Type::DICTIONARY:
      return ImportDictionary(static_cast<const arrow::DictionaryArray&>(*array), type);
    case arrow::Type::EXTENSION:
      return ImportArray(static_cast<const arrow::ExtensionArray&>(*array).storage());
    case arrow::Type::RUN_END_ENCODED:
      InitializeArrowCompute();
      return ImportArray(Unwrap(arrow::compute::RunEndDecode(array)).make_array());
    default:
      break;
  }
  if (type.layout() == Layout::kArrow) {
    return Column(Vector::Wrap(type, ArrowCast(array, type.ToArrow())));
  }
  const std::shared_ptr<Vector> vector = ImportValues(array, type);
  if (!vector) return ImportArray(ArrowCast(array, type.ToArrow()));
  if (array->null_count() > 0) {
    UnpackBits(array->null_bitmap_data(), array->offset(), vector->size(),
               vector->mutable_validity());
  }
  return Column(vector);
}

Batch ImportBatch(const arrow::RecordBatch& batch, SchemaPtr schema) {
  Batch imported{std::move(schema), {}, static_cast<size_t>(batch.num_rows())};
  for (const ArrowArrayPtr& array : batch.columns()) imported.columns.push_back(ImportArray(array));
  return imported;
}

std::vector<Batch> ImportTable(const arrow::Table& table, size_t max_rows) {
  const SchemaPtr schema = ImportSchema(*table.schema());
  arrow::TableBatchReader reader(table);
  reader.set_chunksize(static_cast<int64_t>(max_rows));
  std::vector<Batch> batches;
  while (const auto batch = Unwrap(reader.Next())) batches.push_back(ImportBatch(*batch, schema));
  if (batches.empty()) batches.push_back(Batch::Empty(schema));
  return batches;
}

}  // namespace tammar::internal

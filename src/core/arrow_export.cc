#include <arrow/array/array_base.h>
#include <arrow/array/util.h>
#include <arrow/buffer.h>
#include <arrow/record_batch.h>
#include <arrow/table.h>
#include <arrow/util/bitmap_builders.h>

#include <algorithm>

#include "core/arrow_bridge.h"
#include "core/arrow_status.h"

namespace tammar::internal {
namespace {

using ArrowBufferPtr = std::shared_ptr<arrow::Buffer>;

// Lends the values of a vector to Arrow, and keeps the vector alive meanwhile.
class VectorBuffer : public arrow::Buffer {
 public:
  explicit VectorBuffer(VectorPtr vector)
      : arrow::Buffer(vector->values<uint8_t>(),
                      static_cast<int64_t>(vector->size() * Width(vector->type().layout()))),
        vector_(std::move(vector)) {}

 private:
  VectorPtr vector_;
};

ArrowBufferPtr Allocate(size_t bytes) {
  return Unwrap(arrow::AllocateBuffer(static_cast<int64_t>(bytes)));
}

ArrowBufferPtr PackBits(const uint8_t* bytes, size_t size) {
  return Unwrap(arrow::internal::BytesToBits({bytes, size}));
}

template <class From, class To>
ArrowBufferPtr Convert(const Vector& vector) {
  ArrowBufferPtr buffer = Allocate(vector.size() * sizeof(To));
  std::transform(vector.values<From>(), vector.values<From>() + vector.size(),
                 buffer->mutable_data_as<To>(), [](From value) { return static_cast<To>(value); });
  return buffer;
}

ArrowBufferPtr PackUuids(const Vector& vector) {
  ArrowBufferPtr buffer = Allocate(vector.size() * kUuidBytes);
  std::memset(buffer->mutable_data(), 0, buffer->size());
  for (size_t i = 0; i < vector.size(); ++i) {
    if (!vector.IsValid(i)) continue;
    std::memcpy(buffer->mutable_data() + i * kUuidBytes, vector.values<StringView>()[i].data(),
                kUuidBytes);
  }
  return buffer;
}

ArrowBufferPtr ExportFixed(const VectorPtr& vector) {
  switch (vector->type().id()) {
    case TypeId::kBool:
      return PackBits(vector->values<uint8_t>(), vector->size());
    case TypeId::kInt8:
    case TypeId::kUInt8:
      return Convert<int32_t, uint8_t>(*vector);
    case TypeId::kInt16:
    case TypeId::kUInt16:
      return Convert<int32_t, uint16_t>(*vector);
    case TypeId::kUInt32:
      return Convert<int64_t, uint32_t>(*vector);
    case TypeId::kUInt64:
      return Convert<Int128, uint64_t>(*vector);
    case TypeId::kFloat32:
      return Convert<double, float>(*vector);
    case TypeId::kUuid:
      return PackUuids(*vector);
    case TypeId::kDecimal:
      if (vector->type().layout() == Layout::kInt64) return Convert<int64_t, Int128>(*vector);
      [[fallthrough]];
    default:
      return std::make_shared<VectorBuffer>(vector);
  }
}

void ExportStrings(const Vector& vector, arrow::BufferVector& buffers) {
  const auto* strings = vector.values<StringView>();
  const ArrowBufferPtr offset_buffer = Allocate((vector.size() + 1) * sizeof(int32_t));
  auto* offsets = offset_buffer->mutable_data_as<int32_t>();
  size_t bytes = 0;
  offsets[0] = 0;
  for (size_t i = 0; i < vector.size(); ++i) {
    bytes += vector.IsValid(i) ? strings[i].size() : 0;
    offsets[i + 1] = static_cast<int32_t>(bytes);
  }
  if (bytes > StringHeap::kMaxStringBytes) {
    Fail(Fault::kResources, "an array of ", bytes, " bytes of text is past the limit of 2 GiB");
  }
  const ArrowBufferPtr text = Allocate(bytes);
  uint8_t* out = text->mutable_data();
  for (size_t i = 0; i < vector.size(); ++i) {
    std::memcpy(out + offsets[i], strings[i].data(), offsets[i + 1] - offsets[i]);
  }
  buffers.insert(buffers.end(), {offset_buffer, text});
}

}  // namespace

ArrowArrayPtr ExportColumn(const Column& column) {
  const Type& type = column.type();
  if (type.is(TypeId::kNull) || type.is(TypeId::kUnknown) || column.size() == 0) {
    return ArrowNulls(type.ToArrow(), column.size());
  }
  const VectorPtr flat = column.Flat();
  if (type.layout() == Layout::kArrow) return flat->array();
  arrow::BufferVector buffers = {
      flat->validity() != nullptr ? PackBits(flat->validity(), flat->size()) : nullptr};
  if (type.layout() == Layout::kString && !type.is(TypeId::kUuid)) {
    ExportStrings(*flat, buffers);
  } else {
    buffers.push_back(ExportFixed(flat));
  }
  return arrow::MakeArray(arrow::ArrayData::Make(type.ToArrow(), static_cast<int64_t>(flat->size()),
                                                 std::move(buffers)));
}

ArrowArrayPtr ConvertChildren(const ArrowArrayPtr& array,
                              const std::shared_ptr<arrow::DataType>& type,
                              const ChildConversion& convert) {
  // A slice shares all the children of its parent. A copy has only its own.
  const std::shared_ptr<arrow::ArrayData> data = ArrowConcatenate({array})->data()->Copy();
  data->type = type;
  for (int i = 0; i < type->num_fields(); ++i) {
    data->child_data[i] = convert(arrow::MakeArray(data->child_data[i]), i)->data();
  }
  return arrow::MakeArray(data);
}

void ExportBatch(const Batch& batch, std::vector<std::shared_ptr<arrow::RecordBatch>>& out) {
  const auto overflows = [](const Column& column) {
    return column.type().layout() == Layout::kString &&
           column.Bytes() > StringHeap::kMaxStringBytes;
  };
  if (batch.rows > 1 && std::ranges::any_of(batch.columns, overflows)) {
    const size_t half = batch.rows / 2;
    ExportBatch(batch.Slice(0, half), out);
    ExportBatch(batch.Slice(half, batch.rows - half), out);
    return;
  }
  arrow::ArrayVector arrays;
  for (const Column& column : batch.columns) arrays.push_back(ExportColumn(column));
  out.push_back(arrow::RecordBatch::Make(ExportSchema(*batch.schema),
                                         static_cast<int64_t>(batch.rows), std::move(arrays)));
}

std::shared_ptr<arrow::Table> ExportTable(const Batch& batch) {
  arrow::RecordBatchVector batches;
  ExportBatch(batch, batches);
  return Unwrap(arrow::Table::FromRecordBatches(batches));
}

}  // namespace tammar::internal

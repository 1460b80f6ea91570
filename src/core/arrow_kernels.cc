#include "core/arrow_kernels.h"

#include <arrow/array/array_primitive.h>
#include <arrow/array/concatenate.h>
#include <arrow/array/util.h>
#include <arrow/compute/api_vector.h>
#include <arrow/compute/cast.h>
#include <arrow/compute/initialize.h>
#include <arrow/util/byte_size.h>

#include <algorithm>

#include "core/arrow_status.h"

namespace tammar::internal {

namespace {

bool HasNullMember(const arrow::DataType& type) {
  return std::ranges::any_of(type.fields(), [](const auto& field) {
    return field->type()->id() == arrow::Type::NA || HasNullMember(*field->type());
  });
}

}  // namespace

void InitializeArrowCompute() {
  static const arrow::Status kStatus = arrow::compute::Initialize();
  Check(kStatus);
}

ArrowArrayPtr ArrowNulls(const std::shared_ptr<arrow::DataType>& type, size_t size) {
  return Unwrap(arrow::MakeArrayOfNull(type, static_cast<int64_t>(size)));
}

ArrowArrayPtr ArrowSlice(const ArrowArrayPtr& array, size_t offset, size_t size) {
  return array->Slice(static_cast<int64_t>(offset), static_cast<int64_t>(size));
}

ArrowArrayPtr ArrowTake(const ArrowArrayPtr& array, const uint32_t* rows, size_t count) {
  const arrow::UInt32Array indices(static_cast<int64_t>(count), arrow::Buffer::Wrap(rows, count));
  return Unwrap(arrow::compute::Take(*array, indices), Fault::kResources);
}

ArrowArrayPtr ArrowConcatenate(const std::vector<ArrowArrayPtr>& arrays) {
  return Unwrap(arrow::Concatenate(arrays), Fault::kResources);
}

ArrowArrayPtr ArrowCast(const ArrowArrayPtr& array, const std::shared_ptr<arrow::DataType>& type) {
  // Arrow's cast of a slice gives a member of the null type too few rows.
  const ArrowArrayPtr whole = HasNullMember(*array->type()) ? ArrowConcatenate({array}) : array;
  return Unwrap(arrow::compute::Cast(*whole, type), Fault::kData);
}

size_t ArrowBytes(const ArrowArrayPtr& array) {
  return Unwrap(arrow::util::ReferencedBufferSize(*array));
}

}  // namespace tammar::internal

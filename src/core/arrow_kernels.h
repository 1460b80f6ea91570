// Wrappers for the Arrow routines that the engine uses, so that their callers need not include
// Arrow's headers, which are slow to compile.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

namespace arrow {
class Array;
class DataType;
}  // namespace arrow

namespace tammar::internal {

using ArrowArrayPtr = std::shared_ptr<arrow::Array>;

/// Registers Arrow's compute functions. Call it before arrow::compute::CallFunction. Thread-safe.
void InitializeArrowCompute();

ArrowArrayPtr ArrowNulls(const std::shared_ptr<arrow::DataType>& type, size_t size);
ArrowArrayPtr ArrowSlice(const ArrowArrayPtr& array, size_t offset, size_t size);
ArrowArrayPtr ArrowTake(const ArrowArrayPtr& array, const uint32_t* rows, size_t count);
/// `arrays` must not be empty.
ArrowArrayPtr ArrowConcatenate(const std::vector<ArrowArrayPtr>& arrays);
/// Throws a data error if a value does not fit.
ArrowArrayPtr ArrowCast(const ArrowArrayPtr& array, const std::shared_ptr<arrow::DataType>& type);
/// Returns the bytes that the array's rows refer to. For a slice, that is less than its buffers
/// hold.
size_t ArrowBytes(const ArrowArrayPtr& array);

}  // namespace tammar::internal

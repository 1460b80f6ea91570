#include "core/buffer.h"

#include <arrow/memory_pool.h>

#include <algorithm>

#include "core/arrow_status.h"
#include "core/buffer_pool.h"

namespace tammar::internal {

Buffer::Buffer(size_t bytes) : size_(bytes) {
  uint8_t* data = nullptr;
  Check(BufferPool().Allocate(static_cast<int64_t>(bytes), &data));
  data_ = data;
}

Buffer Buffer::Zeroed(size_t bytes) {
  Buffer buffer(bytes);
  std::memset(buffer.data_, 0, bytes);
  return buffer;
}

Buffer::~Buffer() {
  if (data_ == nullptr) return;
  BufferPool().Free(as<uint8_t>(), static_cast<int64_t>(size_));
}

void Buffer::Grow(size_t bytes, size_t kept) {
  if (data_ != nullptr && bytes <= size_) return;
  Buffer grown(std::max(bytes, 2 * size_));
  if (kept > 0) std::memcpy(grown.data_, data_, kept);
  *this = std::move(grown);
}

}  // namespace tammar::internal

#include "core/buffer_pool.h"

#include <arrow/memory_pool.h>
#include <arrow/status.h>

#include <algorithm>
#include <cstdlib>

#include "core/buffer.h"

namespace tammar::internal {
namespace {

// glibc's aligned allocation trims both ends of a block, so that the freed block no longer fits the
// next request of the same size. We therefore align within a plain block, and store the block's
// address just before the data.
arrow::Status AllocateSmall(size_t size, size_t alignment, uint8_t** out) {
  alignment = std::max(alignment, sizeof(void*));
  auto* block = static_cast<uint8_t*>(std::malloc(alignment + size));
  if (block == nullptr) return arrow::Status::OutOfMemory("cannot allocate ", size, " bytes");
  *out = block + alignment - (reinterpret_cast<uintptr_t>(block) & (alignment - 1));
  reinterpret_cast<void**>(*out)[-1] = block;
  return arrow::Status::OK();
}

void FreeSmall(uint8_t* data) { std::free(reinterpret_cast<void**>(data)[-1]); }

// Large allocations go to Arrow's allocator, whose huge pages speed up large hash tables. Small
// ones go to malloc, because Arrow's allocator keeps megabytes for each thread and size class,
// which would double a query's memory.
class PaddedPool final : public arrow::MemoryPool {
 public:
  arrow::Status Allocate(int64_t size, int64_t alignment, uint8_t** out) override {
    if (size < 0 || size > INT64_MAX - kPadding) {
      return arrow::Status::OutOfMemory("cannot allocate ", static_cast<uint64_t>(size), " bytes");
    }
    if (size < kLargeBytes) return AllocateSmall(size + kPadding, alignment, out);
    return large_.Allocate(size + kPadding, alignment, out);
  }
  void Free(uint8_t* data, int64_t size, int64_t alignment) override {
    if (size < kLargeBytes) {
      FreeSmall(data);
    } else {
      large_.Free(data, size + kPadding, alignment);
    }
  }
  arrow::Status Reallocate(int64_t old_size, int64_t size, int64_t alignment,
                           uint8_t** data) override {
    uint8_t* moved = nullptr;
    ARROW_RETURN_NOT_OK(Allocate(size, alignment, &moved));
    std::copy_n(*data, std::min(old_size, size), moved);
    Free(*data, old_size, alignment);
    *data = moved;
    return arrow::Status::OK();
  }
  void ReleaseUnused() override {
    arrow::system_memory_pool()->ReleaseUnused();  // It trims malloc's heap.
    large_.ReleaseUnused();
  }

  // All threads would contend for these counters, and nothing reads them.
  int64_t bytes_allocated() const override { return 0; }
  int64_t total_bytes_allocated() const override { return 0; }
  int64_t num_allocations() const override { return 0; }
  std::string backend_name() const override { return "padded"; }

 private:
  static constexpr int64_t kPadding = Buffer::kPadding;
  static constexpr int64_t kLargeBytes = int64_t{512} << 10;

  MemoryPool& large_ = *arrow::default_memory_pool();
};

}  // namespace

arrow::MemoryPool& BufferPool() {
  // The pool is never destroyed, because static objects and late threads may free buffers at exit.
  static auto* const kPool = new PaddedPool();
  return *kPool;
}

}  // namespace tammar::internal

#pragma once

namespace arrow {
class MemoryPool;
}

namespace tammar::internal {

/// Where Buffers get their memory. Arrow's code may use it too, for memory that has a Buffer's
/// padding. It lives as long as the process, and is thread-safe.
arrow::MemoryPool& BufferPool();

}  // namespace tammar::internal

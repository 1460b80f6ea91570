#pragma once

namespace arrow {
class MemoryPool;
}

namespace tammar::internal {

/// Returns the pool from which Buffers get their memory. Arrow's code may use it too, to get memory
/// with a Buffer's padding. It lives as long as the process, and is thread-safe.
arrow::MemoryPool& BufferPool();

}  // namespace tammar::internal

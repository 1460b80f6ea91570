// LZ4 blocks, for bytes that are sent or spilled. Both functions are thread-safe.
#pragma once

#include <optional>
#include <string_view>

#include "core/buffer.h"

namespace tammar::internal {

/// Compresses into `scratch`, which grows as needed, and returns a view into it. Returns nullopt
/// unless the result is smaller than `bytes`.
std::optional<std::string_view> CompressLz4(std::string_view bytes, Buffer& scratch);

/// Returns nullopt unless `block` is well formed and holds exactly `size` bytes. An impossible size
/// is refused before anything is allocated.
std::optional<Buffer> DecompressLz4(std::string_view block, size_t size);

}  // namespace tammar::internal

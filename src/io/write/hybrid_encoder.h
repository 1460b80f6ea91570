// Encodes Parquet's RLE/bit-packing hybrid, for dictionary codes and definition levels. Arrow's
// encoder is in no installed header.
#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace tammar::internal {

/// Each value must fit `width` bits, which is from 1 to 16.
void AppendHybrid(std::span<const uint16_t> values, int width, std::string& out);

/// Appends one run that has `value` `count` times.
void AppendHybridRun(uint16_t value, size_t count, int width, std::string& out);

}  // namespace tammar::internal

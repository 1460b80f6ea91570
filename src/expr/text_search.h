#pragma once

#include <span>

#include "expr/text.h"

namespace tammar::internal {

/// found[i] is 1 if strings[i] holds `needle`, and else 0. Strings that lie one after another, as
/// in a page or an Arrow array, are searched in one pass.
void FindInEach(std::span<const StringView> strings, Text needle, uint8_t* found);

}  // namespace tammar::internal

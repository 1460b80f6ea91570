#pragma once

#include <string_view>

namespace tammar::internal {

/// The fields of a row have empty names. A struct's only field may have that name too, so a row's
/// only field has this one.
inline constexpr std::string_view kLoneRowField("\0", 1);

}  // namespace tammar::internal

// The constants that SQL passes to readers, writers and settings.
#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace tammar::internal::sql {

struct Option;
using Options = std::vector<Option>;

/// Unlike those of a SQL list or struct, the members need have no type in common.
struct OptionValue : std::variant<std::monostate, bool, int64_t, double, std::string,
                                  std::vector<OptionValue>, Options> {
  using variant::variant;
};

/// A named option, whose name is in lower case, or a field of a struct, whose name keeps its case.
struct Option {
  std::string name;
  OptionValue value;
};

}  // namespace tammar::internal::sql

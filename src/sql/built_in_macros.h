// The built-in functions that are defined in SQL.
#pragma once

#include "sql/catalog.h"

namespace tammar::internal::sql {

/// Returns null unless `name`, in lower case, is one of them. Thread-safe.
const MacroEntry* BuiltInMacro(const std::string& name);
std::vector<std::string> BuiltInMacroNames();

}  // namespace tammar::internal::sql

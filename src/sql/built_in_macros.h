#pragma once

#include "sql/catalog.h"

namespace tammar::internal::sql {

/// Of the functions that are defined in SQL. Null if `name`, in lower case, is none of them.
const MacroEntry* BuiltInMacro(const std::string& name);
std::vector<std::string> BuiltInMacroNames();

}  // namespace tammar::internal::sql

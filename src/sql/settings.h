// SET, RESET and current_setting. SQL's own settings are in the catalog, and the host has the rest.
#pragma once

#include "sql/environment.h"

namespace tammar::internal::sql {

/// A setting of the host is changed at once. For one of the catalog, this returns the change to
/// make.
CatalogChange BindSet(const Environment& env, const ast::Set& set);

/// `name` is in lower case.
ExprPtr SettingValue(const Environment& env, const std::string& name);

}  // namespace tammar::internal::sql

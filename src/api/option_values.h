// Reads the values of options. A value of the wrong kind is a query error that names the option.
#pragma once

#include "sql/option.h"
#include "tammar/forward.h"

namespace tammar::internal {

/// Throws "<name> must be <wanted>, not <value>".
[[noreturn]] void RejectOption(const sql::Option& option, std::string_view wanted);

inline bool IsUnset(const sql::Option& option) {
  return std::holds_alternative<std::monostate>(option.value);
}

const std::string& TextOption(const sql::Option& option);
char CharacterOption(const sql::Option& option);
/// Also accepts 0 and 1.
bool FlagOption(const sql::Option& option);
int64_t CountOption(const sql::Option& option, int64_t least = 0);
/// Returns the value's position among `choices`, which are in lower case. Case is ignored.
size_t ChoiceOption(const sql::Option& option, const Names& choices);
/// Accepts one name, or a list of them.
Names NamesOption(const sql::Option& option);
/// Reads a struct whose values are the names of SQL types.
std::shared_ptr<arrow::Schema> TypesOption(const sql::Option& option);

/// Takes the option of that name out of `options`.
std::optional<sql::Option> TakeOption(sql::Options& options, std::string_view name);

/// Returns `path` with the home folder in place of a leading ~ or ~user.
std::string ExpandHome(const std::string& path);

}  // namespace tammar::internal

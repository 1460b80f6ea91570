// Wrappers for Arrow's compute functions, so that their callers need not include Arrow's headers,
// which are slow to compile. Their failures are query errors.
#pragma once

#include "core/column.h"

namespace tammar::internal {

/// Calls a function that takes one column and no options.
Column CallArrow(const std::string& function, const Column& argument);

/// These convert to Unicode's normal forms C and D.
Column ComposeCharacters(const Column& text);
Column DecomposeCharacters(const Column& text);

// Patterns have RE2's syntax.
Column MatchRegex(const Column& text, const std::string& pattern);
/// Locates the first match. The result is a struct with a field for each group, which holds its
/// offset and size as a list, or null if there is no match. Every group must have a name.
Column LocateRegex(const Column& text, const std::string& pattern);
/// Replaces every match.
Column ReplaceRegex(const Column& text, const std::string& pattern, const std::string& replacement);

}  // namespace tammar::internal

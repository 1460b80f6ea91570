// Arrow's compute functions, without its slow headers. Their failures are query errors.
#pragma once

#include "core/column.h"

namespace tammar::internal {

/// A function of one column that takes no options.
Column CallArrow(const std::string& function, const Column& argument);

/// Unicode's normal forms C and D.
Column ComposeCharacters(const Column& text);
Column DecomposeCharacters(const Column& text);

// Patterns have RE2's syntax.
Column MatchRegex(const Column& text, const std::string& pattern);
/// For the first match, a struct with the offset and the size of each group, as a list; null if
/// there is no match. The groups must have names.
Column LocateRegex(const Column& text, const std::string& pattern);
/// Replaces every match.
Column ReplaceRegex(const Column& text, const std::string& pattern, const std::string& replacement);

}  // namespace tammar::internal

// Finds the keys and passwords in SQL text, so that errors can leave them out.
#pragma once

#include <string_view>

#include "sql/ast_expr.h"

namespace tammar::internal::sql {

inline constexpr std::string_view kHidden = "<hidden>";

/// Returns the spans of the passwords and secret parameters in URLs, ascending and without overlap.
/// If the text mentions keys, as other engines' SET and CREATE SECRET do, it returns the contents
/// of all strings instead.
std::vector<ast::Span> FindSecrets(std::string_view text);
/// Returns `text` with kHidden in place of each secret.
std::string WithoutSecrets(std::string_view text);

}  // namespace tammar::internal::sql

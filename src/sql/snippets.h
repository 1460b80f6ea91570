// Binds snippets: the expressions and select lists that DataStreams and task graphs take as SQL.
#pragma once

#include "sql/catalog.h"

namespace tammar::internal::sql {

struct SnippetNames {
  /// The stream's columns, if they are known yet. An unquoted name then matches in any letter case,
  /// though an exact match wins. An unknown name is left for the stream to refuse.
  std::optional<std::vector<std::string>> columns;
  /// `event.column` reads the row of one of these.
  std::vector<std::string> events;
  /// Supplies macros and users' aggregates. It may be null.
  std::shared_ptr<const Catalog> catalog;
};

ExprPtr BindSnippet(const std::string& text, const SnippetNames& names);
/// Expressions between commas. One without an alias is named by its text.
std::vector<NamedExpr> BindSnippetList(const std::string& text, const SnippetNames& names);

}  // namespace tammar::internal::sql

// The pieces of SQL that DataStreams and task graphs take: expressions and select lists.
#pragma once

#include "sql/catalog.h"

namespace tammar::internal::sql {

struct FragmentNames {
  /// Unset if they are not known yet. Where they are, an unquoted name matches in any letter case,
  /// and an exact match comes first. An unknown name stays, for the stream to refuse.
  std::optional<std::vector<std::string>> columns;
  /// `event.column` reads the row of one of these.
  std::vector<std::string> events;
  /// For macros and aggregates. It may be null.
  std::shared_ptr<const Catalog> catalog;
};

ExprPtr BindFragment(const std::string& text, const FragmentNames& names);
/// Expressions between commas. One without an alias is named by its text.
std::vector<NamedExpr> BindFragmentList(const std::string& text, const FragmentNames& names);

}  // namespace tammar::internal::sql

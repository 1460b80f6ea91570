// The numbers and types that SQL text spells.
#pragma once

#include <functional>

#include "core/value.h"
#include "sql/source.h"

namespace tammar::internal::sql {

/// The value of a kNumber, typed as DuckDB types it.
Value NumberValue(std::string_view text);

struct TypeContext {
  /// The zone of TIMESTAMPTZ.
  std::string time_zone = "UTC";
  /// Looks up what CREATE TYPE named. It may be empty.
  std::function<std::optional<Type>(const std::string& name)> user_type;
};

/// Throws a query error with a position.
Type ResolveType(const ast::TypeName& name, const Source& source, const TypeContext& context = {});

}  // namespace tammar::internal::sql

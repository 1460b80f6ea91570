#include "expr/casts/casts.h"
#include "expr/json_conversion.h"
#include "expr/json_writer.h"

namespace tammar::internal {

Column CastToJson(const Column& column) {
  if (!column.type().is(TypeId::kString)) return ToJson(column);
  JsonDocument document;
  return MapRows(TypeId::kJson, {&column, 1}, [&](Text text) {
    return document.TryParse(text) != nullptr ? std::optional(text) : std::nullopt;
  });
}

Column CastFromJson(const Column& column, const Type& to, CastMode mode) {
  if (to.is(TypeId::kString)) return Reinterpret(column, to);
  const bool is_strict = mode != CastMode::kTry;
  JsonDocument document;
  return FromJson(document.ParseColumn(column, is_strict), to,
                  {.is_strict = is_strict, .keeps_nulls = !column.type().is(TypeId::kJson)});
}

}  // namespace tammar::internal

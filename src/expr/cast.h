// Casts between types, and the rules that find a common type for two operands.
#pragma once

#include <optional>

#include "core/value.h"

namespace tammar::internal {

enum class CastMode : uint8_t {
  kStrict,  ///< SQL's CAST: rounds, and throws a data error for a value that does not convert.
  kTry,     ///< SQL's TRY_CAST: such a value becomes null.
  /// Like kStrict, but it also refuses a value that would change, and a cast between unrelated
  /// types, such as text and numbers. Text may still be cast to and from an ENUM, JSON or a UUID,
  /// and a UUID to and from its bytes.
  kLossless,
};

/// The null type casts to every type. Throws a query error if no cast exists between the types.
Column Cast(const Column& column, const Type& to, CastMode mode = CastMode::kStrict);
Value Cast(const Value& value, const Type& to, CastMode mode = CastMode::kStrict);

using TypeRule = std::optional<Type> (*)(const Type&, const Type&);

/// Returns the type to which SQL implicitly casts both, as in a CASE or a UNION, or nullopt if
/// there is none. It is unknown if either is. Timestamps in different zones get UTC.
std::optional<Type> CommonType(const Type& a, const Type& b);

/// Like CommonType, but never makes different values equal, so use it for keys. Decimals that need
/// more than 38 digits between them keep the larger scale, so that a cast fails rather than rounds.
/// JSON is compared with text as text.
std::optional<Type> ComparisonType(const Type& a, const Type& b);

/// Like ComparisonType, for `<`, `<=`, `>` and `>=`. Text that is compared with an ENUM sorts as
/// the ENUM does, and the categories of two ENUMs must sort the same way.
std::optional<Type> OrderingType(const Type& a, const Type& b);

/// Throws the query error that Cast would.
void CheckCastExists(const Type& from, const Type& to);

/// False if a strict cast may fail for some value.
bool CastAlwaysSucceeds(const Type& from, const Type& to);

}  // namespace tammar::internal

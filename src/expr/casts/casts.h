// The families of casts. Each turns a value that does not convert into a null, and Cast then
// decides whether that is an error. None of them gets a constant or an empty column.
#pragma once

#include "expr/cast.h"
#include "expr/kernel.h"

namespace tammar::internal {

/// Casts among booleans and numbers.
Column CastNumber(const Column& column, const Type& to);
/// Casts among dates, times and timestamps, or among durations and intervals.
Column CastTemporal(const Column& column, const Type& to);
Column CastFromText(const Column& column, const Type& to);
Column CastToText(const Column& column);
/// `column` holds text or bytes.
Column CastToUuid(const Column& column);
Column UuidToText(const Column& column);
Column TextToEnum(const Column& column, const Type& to);
Column EnumToText(const Column& column);
/// Text must be JSON already. Any other value is written as JSON.
Column CastToJson(const Column& column);
/// JSON's own null gives a null, so this raises the errors of a strict cast itself.
Column CastFromJson(const Column& column, const Type& to, CastMode mode);
Column CastNested(const Column& column, const Type& to, CastMode mode);
Column TextToNested(const Column& column, const Type& to, CastMode mode);
Column NestedToText(const Column& column);
/// `to` is a nested type, and `from` is another or text.
bool NestedCastExists(const Type& from, const Type& to);
Column CastToUnion(const Column& column, const Type& to, CastMode mode);
Column UnionToText(const Column& column);
/// `to` is a union.
bool UnionCastExists(const Type& from, const Type& to);
bool CastExists(const Type& from, const Type& to);

/// Throws the data error for the value in `row`. `how` ends the message.
[[noreturn]] void FailCast(const Column& column, size_t row, const Type& to, const char* how);

/// Widens a column that is held as integers to the layout of Int128.
Column Widen(const Column& column);
/// The inverse of Widen, for a flat column. A value outside the range of `to` becomes null.
Column NarrowTo(const Column& wide, const Type& to);

}  // namespace tammar::internal

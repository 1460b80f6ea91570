// Takes lists and structs apart and puts them together, so that few files need Arrow's headers.
#pragma once

#include <optional>

#include "core/column.h"
#include "core/schema.h"
#include "expr/cast.h"

namespace tammar::internal {

/// The items of a list, of fixed size or not; for a map, structs of a key and a value.
std::optional<Type> ItemType(const Type& type);
std::optional<std::vector<Field>> StructFields(const Type& type);
bool IsMap(const Type& type);
/// Whether it is a struct without names, as `(a, b)` makes.
bool IsRow(const Type& type);
/// For each field of the struct `to`, where its namesake is in the struct `from`. Names match in
/// any letter case, but exact matches go first. If either is a row, fields match by position, and
/// none do unless both have as many.
std::vector<std::optional<size_t>> MatchFields(const Type& from, const Type& to);
Type ListType(const Type& item);
/// A list of exactly `size` items. Throws a query error unless that is from 1 to 100,000.
Type ArrayType(const Type& item, int64_t size);
/// Nothing unless `type` is such an array.
std::optional<int32_t> ArraySize(const Type& type);
Type MapType(const Type& key, const Type& value);
Type StructType(const std::vector<Field>& fields);
/// A row without fields is the struct without fields.
Type RowType(const std::vector<Type>& fields);

/// Row i has the items from offsets[i] to offsets[i + 1], which mean nothing if the row is null.
struct Lists {
  Column items;
  std::vector<int32_t> offsets;
};

/// For a type that has an ItemType.
Lists SplitLists(const Column& column);
/// A row is null if it is in any of `nulls_from`. Throws a data error if the size of a list does
/// not suit `type`.
Column JoinLists(const Type& type, const Lists& lists, std::span<const Column> nulls_from);

/// Null where the struct is.
Column StructField(const Column& column, size_t index);
/// `fields` and `nulls_from` are not both empty.
Column JoinStruct(const Type& type, std::span<const Column> fields,
                  std::span<const Column> nulls_from);

/// The type that unites two nested ones, where `rule` unites their members.
std::optional<Type> CommonNestedType(const Type& a, const Type& b, TypeRule rule);

}  // namespace tammar::internal

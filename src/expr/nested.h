// Takes lists and structs apart and puts them together, so that few files need Arrow's headers.
#pragma once

#include <optional>

#include "core/column.h"
#include "core/schema.h"
#include "expr/cast.h"

namespace tammar::internal {

/// Returns the type of a list's or an array's items, or a struct of key and value for a map.
/// Returns nullopt for other types.
std::optional<Type> ItemType(const Type& type);
std::optional<std::vector<Field>> StructFields(const Type& type);
bool IsMap(const Type& type);
/// Whether it is a struct without names, as `(a, b)` makes.
bool IsRow(const Type& type);
/// Returns, for each field of the struct `to`, the position of the field of that name in the struct
/// `from`. Names match in any letter case, but an exact match wins. If either type is a row, fields
/// match by position, and none match unless both have the same number.
std::vector<std::optional<size_t>> MatchFields(const Type& from, const Type& to);
Type ListType(const Type& item);
/// A list of exactly `size` items. Throws a query error unless that is from 1 to 100,000.
Type ArrayType(const Type& item, int64_t size);
/// Returns the size of such an array, and nullopt for any other type.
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

/// Takes lists apart. The column's type must have an ItemType.
Lists SplitLists(const Column& column);
/// Puts lists together. A row is null if it is null in any of `nulls_from`. Throws a data error if
/// the size of a list does not suit `type`.
Column JoinLists(const Type& type, const Lists& lists, std::span<const Column> nulls_from);

/// Returns one field of a column of structs. It is null wherever the struct is.
Column StructField(const Column& column, size_t index);
/// Puts structs together, with nulls as in JoinLists. `fields` and `nulls_from` must not both be
/// empty.
Column JoinStruct(const Type& type, std::span<const Column> fields,
                  std::span<const Column> nulls_from);

/// Returns the common type of two nested types, where `rule` gives that of their members.
std::optional<Type> CommonNestedType(const Type& a, const Type& b, TypeRule rule);

}  // namespace tammar::internal

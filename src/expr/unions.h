// UNION types, which are Arrow's sparse unions. A union is null where its chosen member is.
#pragma once

#include "expr/nested.h"

namespace tammar::internal {

/// Returns nullopt unless `type` is a union.
std::optional<std::vector<Field>> UnionMembers(const Type& type);
bool IsUnion(const Type& type);
/// Throws a query error unless there are from 1 to 128 members.
Type UnionType(const std::vector<Field>& members);
/// Names match in any letter case.
std::optional<size_t> FindMember(const std::vector<Field>& members, std::string_view name);

/// Returns the member of the union `to` that a value of type `from` converts to best, or nullopt if
/// there is none or a tie.
std::optional<size_t> MemberFor(const Type& from, const Type& to);
/// Returns the common type of two types, of which at least one is a union.
std::optional<Type> CommonUnionType(const Type& a, const Type& b, TypeRule rule);

/// Returns the position of the member that each row holds.
std::vector<uint8_t> UnionTags(const Column& column);
/// Returns one member, which is null in the rows that hold another.
Column UnionMember(const Column& column, size_t index);
/// `members` has a column for each member, and `tags` says which each row takes.
Column JoinUnion(const Type& type, std::span<const uint8_t> tags, std::span<const Column> members);

}  // namespace tammar::internal

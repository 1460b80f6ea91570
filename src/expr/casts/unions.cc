#include "expr/unions.h"

#include "expr/casts/casts.h"

namespace tammar::internal {
namespace {

// Returns, for each member of the union `from`, the member of that name in the union `to`. Returns
// nothing unless all have one to which they can be cast.
std::vector<uint8_t> MatchMembers(const Type& to, const Type& from) {
  if (!IsUnion(from)) return {};
  const std::vector<Field> have = *UnionMembers(from);
  const std::vector<Field> want = *UnionMembers(to);
  std::vector<uint8_t> targets;
  for (const Field& member : have) {
    const std::optional<size_t> target = FindMember(want, member.name);
    if (!target || !CastExists(member.type, want[*target].type)) return {};
    targets.push_back(*target);
  }
  return targets;
}

}  // namespace

bool UnionCastExists(const Type& from, const Type& to) {
  return !MatchMembers(to, from).empty() || MemberFor(from, to);
}

Column CastToUnion(const Column& column, const Type& to, CastMode mode) {
  const std::vector<Field> want = *UnionMembers(to);
  std::vector<Column> members;
  for (const Field& member : want) members.push_back(Column::Nulls(member.type, column.size()));
  const std::vector<uint8_t> targets = MatchMembers(to, column.type());
  if (targets.empty()) {
    const size_t chosen = *MemberFor(column.type(), to);
    members[chosen] = Cast(column, want[chosen].type, mode);
    return JoinUnion(to, std::vector<uint8_t>(column.size(), chosen), members);
  }
  for (size_t i = 0; i < targets.size(); ++i) {
    members[targets[i]] = Cast(UnionMember(column, i), want[targets[i]].type, mode);
  }
  std::vector<uint8_t> tags = UnionTags(column);
  for (uint8_t& tag : tags) tag = targets[tag];
  return JoinUnion(to, tags, members);
}

Column UnionToText(const Column& column) {
  const std::vector<uint8_t> tags = UnionTags(column);
  std::vector<std::vector<uint32_t>> rows(UnionMembers(column.type())->size());
  for (uint32_t row = 0; row < tags.size(); ++row) rows[tags[row]].push_back(row);
  std::vector<ResultSubset> subsets;
  for (size_t i = 0; i < rows.size(); ++i) {
    const IndicesPtr own = Indices::Copy(rows[i]);
    subsets.push_back({own, Cast(UnionMember(column.Select(own), i), TypeId::kString)});
  }
  return Assemble(TypeId::kString, column.size(), subsets);
}

}  // namespace tammar::internal

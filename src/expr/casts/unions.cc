#include "expr/unions.h"

#include "expr/casts/casts.h"

namespace tammar::internal {
namespace {

// For each member of the union `from`, its namesake in the union `to`; empty unless all have one.
std::vector<uint8_t> NamesakesIn(const Type& to, const Type& from) {
  if (!IsUnion(from)) return {};
  const std::vector<Field> have = *UnionMembers(from);
  const std::vector<Field> want = *UnionMembers(to);
  std::vector<uint8_t> namesakes;
  for (const Field& member : have) {
    const std::optional<size_t> namesake = FindMember(want, member.name);
    if (!namesake || !CastExists(member.type, want[*namesake].type)) return {};
    namesakes.push_back(*namesake);
  }
  return namesakes;
}

}  // namespace

bool UnionCastExists(const Type& from, const Type& to) {
  return !NamesakesIn(to, from).empty() || MemberFor(from, to);
}

Column CastToUnion(const Column& column, const Type& to, CastMode mode) {
  const std::vector<Field> want = *UnionMembers(to);
  std::vector<Column> members;
  for (const Field& member : want) members.push_back(Column::Nulls(member.type, column.size()));
  const std::vector<uint8_t> namesakes = NamesakesIn(to, column.type());
  if (namesakes.empty()) {
    const size_t chosen = *MemberFor(column.type(), to);
    members[chosen] = Cast(column, want[chosen].type, mode);
    return JoinUnion(to, std::vector<uint8_t>(column.size(), chosen), members);
  }
  for (size_t i = 0; i < namesakes.size(); ++i) {
    members[namesakes[i]] = Cast(UnionMember(column, i), want[namesakes[i]].type, mode);
  }
  std::vector<uint8_t> tags = UnionTags(column);
  for (uint8_t& tag : tags) tag = namesakes[tag];
  return JoinUnion(to, tags, members);
}

Column UnionToText(const Column& column) {
  const std::vector<uint8_t> tags = UnionTags(column);
  std::vector<std::vector<uint32_t>> rows(UnionMembers(column.type())->size());
  for (uint32_t row = 0; row < tags.size(); ++row) rows[tags[row]].push_back(row);
  std::vector<Piece> pieces;
  for (size_t i = 0; i < rows.size(); ++i) {
    const IndicesPtr own = Indices::Copy(rows[i]);
    pieces.push_back({own, Cast(UnionMember(column.Select(own), i), TypeId::kString)});
  }
  return Assemble(TypeId::kString, column.size(), pieces);
}

}  // namespace tammar::internal

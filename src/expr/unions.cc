#include "expr/unions.h"

#include <arrow/array/array_nested.h>

#include "core/arrow_bridge.h"
#include "core/ascii.h"
#include "expr/list_access.h"

namespace tammar::internal {
namespace {

// The lower, the better a member of type `member` suits a value of type `from`.
std::optional<size_t> ConversionRank(const Type& from, const Type& member) {
  if (from == member) return 0;
  if (from.is(TypeId::kBool) && !IsUnion(member)) return std::nullopt;
  const bool are_decimals = from.is(TypeId::kDecimal) && member.is(TypeId::kDecimal);
  if (!are_decimals && CommonType(from, member) != member) return std::nullopt;
  constexpr std::array kPreferred = {TypeId::kInt64,   TypeId::kInt32,   TypeId::kHugeInt,
                                     TypeId::kFloat64, TypeId::kDecimal, TypeId::kTimestamp};
  if (are_decimals) return 1;
  return 2 + (std::ranges::find(kPreferred, member.id()) - kPreferred.begin());
}

}  // namespace

bool IsUnion(const Type& type) {
  return type.is(TypeId::kNested) && type.ToArrow()->id() == arrow::Type::SPARSE_UNION;
}

std::optional<std::vector<Field>> UnionMembers(const Type& type) {
  if (!IsUnion(type)) return std::nullopt;
  return StructFields(Type::FromArrow(arrow::struct_(type.ToArrow()->fields())));
}

Type UnionType(const std::vector<Field>& members) {
  constexpr size_t kMaxMembers = arrow::UnionType::kMaxTypeCode + 1;
  if (members.empty() || members.size() > kMaxMembers) {
    Fail(Fault::kQuery, "a UNION has from 1 to ", kMaxMembers, " members");
  }
  return Type::FromArrow(arrow::sparse_union(StructType(members).ToArrow()->fields()));
}

std::optional<size_t> FindMember(const std::vector<Field>& members, std::string_view name) {
  const auto found = std::ranges::find(members, AsciiLower(name),
                                       [](const Field& member) { return AsciiLower(member.name); });
  return found == members.end() ? std::nullopt : std::optional<size_t>(found - members.begin());
}

std::optional<size_t> MemberFor(const Type& from, const Type& to) {
  const std::vector<Field> members = *UnionMembers(to);
  std::vector<std::pair<size_t, size_t>> ranked;
  for (size_t i = 0; i < members.size(); ++i) {
    if (const auto rank = ConversionRank(from, members[i].type)) ranked.emplace_back(*rank, i);
  }
  std::ranges::sort(ranked);
  const bool is_tied = ranked.size() > 1 && ranked[0].first == ranked[1].first;
  return ranked.empty() || is_tied ? std::nullopt : std::optional(ranked[0].second);
}

std::optional<Type> CommonUnionType(const Type& a, const Type& b, TypeRule rule) {
  if (!IsUnion(a)) return MemberFor(a, b) ? std::optional(b) : std::nullopt;
  if (!IsUnion(b)) return CommonUnionType(b, a, rule);
  std::vector<Field> members = *UnionMembers(a);
  std::vector<Field> others = *UnionMembers(b);
  if (others.size() > members.size()) std::swap(members, others);
  for (const Field& other : others) {
    const std::optional<size_t> same_name = FindMember(members, other.name);
    if (!same_name) {
      members.push_back(other);
      continue;
    }
    const std::optional<Type> common = rule(members[*same_name].type, other.type);
    if (!common) return std::nullopt;
    members[*same_name].type = *common;
  }
  return UnionType(members);
}

std::vector<uint8_t> UnionTags(const Column& column) {
  const auto& unions = static_cast<const arrow::UnionArray&>(*column.vector()->array());
  std::vector<uint8_t> tags(column.size());
  for (size_t row = 0; row < tags.size(); ++row) tags[row] = unions.child_id(column.Position(row));
  return tags;
}

Column UnionMember(const Column& column, size_t index) {
  const Column flat(column.Flat());
  const auto& unions = static_cast<const arrow::UnionArray&>(*flat.vector()->array());
  const std::vector<uint8_t> tags = UnionTags(flat);
  return GatherOrNull(
      ImportArray(unions.field(static_cast<int>(index))), tags.size(),
      [&](size_t row) { return tags[row] == index ? static_cast<int64_t>(row) : -1; });
}

Column JoinUnion(const Type& type, std::span<const uint8_t> tags, std::span<const Column> members) {
  const auto stated = std::static_pointer_cast<arrow::UnionType>(type.ToArrow());
  std::vector<int8_t> codes;
  for (const uint8_t tag : tags) codes.push_back(stated->type_codes()[tag]);
  arrow::ArrayVector children;
  for (const Column& member : members) children.push_back(ExportColumn(member));
  return Column(Vector::Wrap(type, std::make_shared<arrow::SparseUnionArray>(
                                       stated, std::ssize(tags), std::move(children),
                                       arrow::Buffer::FromVector(std::move(codes)))));
}

}  // namespace tammar::internal

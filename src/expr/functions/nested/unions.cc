// Functions of unions.
#include "expr/unions.h"

#include "expr/functions/nested/families.h"

namespace tammar::internal {
namespace {

std::vector<std::string> MemberNames(const Type& type) {
  const std::vector<Field> members = *UnionMembers(type);
  std::vector<std::string> names;
  for (const Field& member : members) names.push_back(member.name);
  return names;
}

NodePtr BindUnionValue(const Nodes& args) {
  return CastNode(args[1],
                  UnionType({{ConstantText(args[0], "the name of a member"), args[1]->type}}));
}

NodePtr BindTag(const Nodes& args) {
  if (IsNullType(args[0])) return NullNode();
  if (!IsUnion(args[0]->type)) return nullptr;
  const Type type = Type::Enum(MemberNames(args[0]->type));
  return KernelNode(type, args, [=](Args columns) {
    const std::vector<uint8_t> tags = UnionTags(columns[0]);
    return MapLists(type, columns, [&](size_t row) { return int32_t{tags[row]}; });
  });
}

NodePtr BindMember(const Nodes& args) {
  const std::optional<std::vector<Field>> members = UnionMembers(args[0]->type);
  if (!members) return nullptr;
  const std::string name = ConstantText(args[1], "the name of a member");
  const std::optional<size_t> index = FindMember(*members, name);
  if (!index) FailUnknown("member", name, MemberNames(args[0]->type));
  return KernelNode((*members)[*index].type, {args[0]},
                    [=](Args columns) { return UnionMember(columns[0], *index); });
}

}  // namespace

void AddUnions(Registry& registry) {
  registry.Add("union_value", 2, 2, BindUnionValue);
  registry.Add("union_tag", 1, 1, BindTag);
  registry.Add("union_extract struct_extract", 2, 2, BindMember);
}

}  // namespace tammar::internal

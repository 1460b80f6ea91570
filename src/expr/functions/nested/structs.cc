// Functions of structs and rows.
#include <set>

#include "core/ascii.h"
#include "expr/functions/nested/families.h"

namespace tammar::internal {
namespace {

struct NamedNode {
  std::string name;
  NodePtr node;
};
using Members = std::vector<NamedNode>;

NodePtr RecordNode(const Type& type, Nodes values) {
  if (!values.empty()) {
    return KernelNode(type, std::move(values),
                      [=](Args columns) { return JoinStruct(type, columns, {}); });
  }
  return KernelNode(type, {BigIntNode(0)}, [=](Args rows) { return JoinStruct(type, {}, rows); });
}

void CheckDistinctNames(const Members& members) {
  std::set<std::string> names;
  for (const NamedNode& member : members) {
    const bool is_new = names.insert(AsciiLower(member.name)).second;
    if (!is_new) Fail(Fault::kQuery, "the field '", member.name, "' occurs twice");
  }
}

NodePtr StructNode(const Members& members) {
  CheckDistinctNames(members);
  std::vector<Field> fields;
  Nodes values;
  for (const auto& [name, node] : members) {
    fields.push_back({name, node->type});
    values.push_back(node);
  }
  return RecordNode(StructType(fields), std::move(values));
}

Type RowTypeOf(const Nodes& values) {
  std::vector<Type> types;
  for (const NodePtr& value : values) types.push_back(value->type);
  return RowType(types);
}

NodePtr BindRow(const Nodes& args) { return RecordNode(RowTypeOf(args), args); }

NodePtr FieldNode(const NodePtr& record, size_t index, const Type& type) {
  return KernelNode(type, {record}, [=](Args columns) { return StructField(columns[0], index); });
}

// Returns a node for each field, which is null wherever the struct is.
Members MembersOf(const NodePtr& record) {
  const std::vector<Field> fields = *StructFields(record->type);
  Members members;
  for (const Field& field : fields) {
    members.push_back({field.name, FieldNode(record, members.size(), field.type)});
  }
  return members;
}

// `args` alternate between names and values.
Members NamedArguments(std::span<const NodePtr> args) {
  if (args.size() % 2 != 0) Fail(Fault::kQuery, "each field of a struct needs a name");
  Members members;
  for (size_t i = 0; i < args.size(); i += 2) {
    members.push_back({ConstantText(args[i], "the name of a field"), args[i + 1]});
  }
  return members;
}

bool HasNames(const NodePtr& node) { return StructFields(node->type) && !IsRow(node->type); }

// Fields count from 1.
size_t PositionInRow(const Node& index, size_t size) {
  if (!IsIntegerConstant(index) || index.value().integer() < 1 ||
      index.value().integer() > Int128{size}) {
    Fail(Fault::kQuery, "the fields of a row have no names; give a constant from 1 to ", size);
  }
  return static_cast<size_t>(index.value().integer() - 1);
}

// A name matches in any letter case, unless another matches exactly.
size_t PositionOfName(const std::string& name, const std::vector<Field>& fields) {
  std::vector<std::string> names;
  for (const Field& field : fields) names.push_back(field.name);
  auto found = std::ranges::find(names, name);
  if (found == names.end()) found = std::ranges::find(names, AsciiLower(name), AsciiLower);
  if (found == names.end()) FailUnknown("field", name, names);
  return found - names.begin();
}

NodePtr BindField(const Nodes& args, bool by_position) {
  const std::optional<std::vector<Field>> fields = StructFields(args[0]->type);
  if (!fields) return nullptr;
  if (IsNullType(args[1])) return NullNode();
  const size_t index = by_position
                           ? PositionInRow(*args[1], fields->size())
                           : PositionOfName(ConstantText(args[1], "the name of a field"), *fields);
  return FieldNode(args[0], index, (*fields)[index].type);
}

NodePtr BindInsert(const Nodes& args, bool replaces) {
  if (!HasNames(args[0])) return nullptr;
  Members members = MembersOf(args[0]);
  const Members added = NamedArguments(std::span(args).subspan(1));
  CheckDistinctNames(added);
  for (const NamedNode& member : added) {
    const auto existing = std::ranges::find_if(members, [&](const NamedNode& other) {
      return AsciiLower(other.name) == AsciiLower(member.name);
    });
    if (replaces && existing != members.end()) {
      *existing = member;
    } else {
      members.push_back(member);
    }
  }
  return StructNode(members);
}

Nodes NodesOf(const Members& members) {
  Nodes nodes;
  for (const NamedNode& member : members) nodes.push_back(member.node);
  return nodes;
}

NodePtr BindStructConcat(const Nodes& args) {
  Members members;
  size_t unnamed = 0;
  for (const NodePtr& arg : args) {
    if (!StructFields(arg->type)) return nullptr;
    const Members own = MembersOf(arg);
    members.insert(members.end(), own.begin(), own.end());
    if (IsRow(arg->type)) unnamed += own.size();
  }
  if (unnamed == 0) return StructNode(members);
  return unnamed == members.size() ? BindRow(NodesOf(members)) : nullptr;
}

// A null equals a null. Fields that cannot be compared with the value do not match.
NodePtr BindFieldPosition(const Nodes& args) {
  if (IsNullType(args[0])) return NullNode();
  const std::optional<std::vector<Field>> fields = StructFields(args[0]->type);
  if (!fields || (!fields->empty() && !IsRow(args[0]->type))) return nullptr;
  Nodes branches = {CallNode("is_null", {args[0]}), NullNode()};
  int position = 0;
  for (const NamedNode& member : MembersOf(args[0])) {
    ++position;
    if (!ComparisonType(member.node->type, args[1]->type)) continue;
    branches.push_back(CallNode("is_not_distinct_from", {member.node, args[1]}));
    branches.push_back(ConstantNode(Value::Integer(TypeId::kInt32, position)));
  }
  branches.push_back(NullNode(TypeId::kInt32));
  return CallNode("case", branches);
}

NodePtr NullWhereNull(const NodePtr& cause, const NodePtr& value) {
  return CallNode("case", {CallNode("is_null", {cause}), NullNode(), value});
}

NodePtr BindHasField(const Nodes& args) {
  const NodePtr position = BindFieldPosition(args);
  if (!position) return nullptr;
  return NullWhereNull(args[0], NullWhereNull(args[1], CallNode("is_not_null", {position})));
}

NodePtr BindKeys(const Nodes& args) {
  const Type type = ListType(TypeId::kString);
  if (IsNullType(args[0])) return NullNode(type);
  if (!HasNames(args[0])) return nullptr;
  const std::vector<Field> fields = *StructFields(args[0]->type);
  Nodes names;
  for (const Field& field : fields) names.push_back(ConstantNode(Value::String(field.name)));
  return NullWhereNull(args[0], CastNode(CallNode("list_value", names), type));
}

NodePtr BindFieldValues(const Nodes& args) {
  if (IsNullType(args[0])) return NullNode();
  if (!StructFields(args[0]->type)) return nullptr;
  return CastNode(args[0], RowTypeOf(NodesOf(MembersOf(args[0]))));
}

}  // namespace

void AddStructs(Registry& registry) {
  constexpr size_t kAny = Registry::kAnyCount;
  registry.Add("struct_pack", 0, kAny,
               [](const Nodes& args) { return StructNode(NamedArguments(args)); });
  registry.Add("row", 0, kAny, BindRow);
  // The parser turns a subscript into either name, depending on what is in the brackets.
  registry.Declare("struct_extract list_extract array_extract", {.extracts_field = true});
  registry.Add("struct_extract list_extract array_extract", 2, 2,
               [](const Nodes& args) { return BindField(args, IsRow(args[0]->type)); });
  registry.Add("struct_extract_at", 2, 2, [](const Nodes& args) { return BindField(args, true); });
  registry.Add("struct_extract struct_extract_at", 2, 2,
               [](const Nodes& args) { return IsNullType(args[0]) ? NullNode() : nullptr; });
  registry.Add("struct_insert", 2, kAny, [](const Nodes& args) { return BindInsert(args, false); });
  registry.Add("struct_update", 2, kAny, [](const Nodes& args) { return BindInsert(args, true); });
  registry.Add("struct_concat", 1, kAny, BindStructConcat);
  registry.Add("struct_position struct_indexof", 2, 2, BindFieldPosition);
  registry.Add("struct_contains struct_has", 2, 2, BindHasField);
  registry.Add("struct_keys", 1, 1, BindKeys);
  registry.Add("struct_values", 1, 1, BindFieldValues);
}

}  // namespace tammar::internal

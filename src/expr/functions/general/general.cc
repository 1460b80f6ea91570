// Functions that take values of any type, or only look at their types.
#include "expr/functions/general/general.h"

#include <arrow/type.h>

#include "expr/list_access.h"
#include "expr/other_bin.h"

namespace tammar::internal {
namespace {

const Type& TargetTypeOf(const NodePtr& example) {
  if (example->type.is(TypeId::kNull))
    Fail(Fault::kQuery, "a NULL without a type names no type to cast to");
  return example->type;
}

// Replaces `from` by `to` at any depth.
Type WithTypeReplaced(const Type& type, const Type& from, const Type& to) {
  if (type == from) return to;
  if (std::optional<std::vector<Field>> fields = StructFields(type)) {
    for (Field& field : *fields) field.type = WithTypeReplaced(field.type, from, to);
    return StructType(*fields);
  }
  if (!ItemType(type)) return type;
  if (IsMap(type)) {
    const std::vector<Field> entry = *StructFields(*ItemType(type));
    return MapType(WithTypeReplaced(entry[0].type, from, to),
                   WithTypeReplaced(entry[1].type, from, to));
  }
  const Type item = WithTypeReplaced(*ItemType(type), from, to);
  const std::shared_ptr<arrow::DataType> stored = type.ToArrow();
  if (stored->id() != arrow::Type::FIXED_SIZE_LIST) return ListType(item);
  const int32_t size = static_cast<const arrow::FixedSizeListType&>(*stored).list_size();
  return Type::FromArrow(arrow::fixed_size_list(item.ToArrow(), size));
}

bool CastsImplicitly(const Type& from, const Type& to) {
  if (to.is(TypeId::kDecimal) && (from.is_integer() || from.is(TypeId::kDecimal))) return true;
  return from == to || (!from.is(TypeId::kBool) && CommonType(from, to) == to);
}

NodePtr BindConstantOrNull(const Nodes& args) {
  Nodes tests;
  for (const NodePtr& arg : std::span(args).subspan(1)) tests.push_back(CallNode("is_null", {arg}));
  return CallNode("case",
                  {CallNode("or", tests), ConstantNode(Value::Null(args[0]->type)), args[0]});
}

// switch(key, cases, default). Without a key, the case that is true is taken.
NodePtr BindSwitch(Nodes args) {
  if (IsMap(args[0]->type)) args.insert(args.begin(), ConstantNode(Value::Bool(true)));
  if (args.size() < 2 || args.size() > 3) return nullptr;
  const NodePtr& cases = args[1];
  if (!IsMap(cases->type) || !cases->is_constant() || ListReader(cases->constant).size(0) == 0) {
    Fail(Fault::kQuery, "the cases of switch must be a constant map that is not empty");
  }
  return CallNode("case", {CallNode("map_contains", {cases, args[0]}),
                           CallNode("map_extract_value", {cases, args[0]}),
                           args.size() > 2 ? args[2] : ConstantNode({})});
}

NodePtr BindIsOtherBin(const Nodes& args) {
  const std::optional<Column> other = OtherBin(args[0]->type);
  if (!other) return CallNode("<>", {args[0], args[0]});
  const auto repeat = [key = other->Flat()](Args columns) {
    return Column::Constant(key, columns[0].size());
  };
  const NodePtr is_other =
      CallNode("is_not_distinct_from", {args[0], KernelNode(args[0]->type, args, repeat)});
  return CallNode("case", {CallNode("is_not_null", args), is_other, ConstantNode(Value())});
}

}  // namespace

void AddGeneral(Registry& registry) {
  AddEnums(registry);
  AddPartitionTransforms(registry);
  AddUuids(registry);
  registry.Add("lossless_cast_to_type", 2, 2, [](const Nodes& args) {
    return CastNode(args[0], TargetTypeOf(args[1]), CastMode::kLossless);
  });
  registry.Add("cast_to_type", 2, 2,
               [](const Nodes& args) { return CastNode(args[0], TargetTypeOf(args[1])); });
  registry.Add("replace_type", 3, 3, [](const Nodes& args) {
    return CastNode(args[0], WithTypeReplaced(args[0]->type, args[1]->type, TargetTypeOf(args[2])));
  });
  registry.Add("can_cast_implicitly", 2, 2, [](const Nodes& args) {
    return ConstantNode(Value::Bool(CastsImplicitly(args[0]->type, args[1]->type)));
  });
  registry.Add("is_histogram_other_bin", 1, 1, BindIsOtherBin);
  registry.Add("constant_or_null", 2, Registry::kAnyCount, BindConstantOrNull);
  registry.Add("switch", 1, 3, BindSwitch);
}

}  // namespace tammar::internal

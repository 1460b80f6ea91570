// The categories of an ENUM.
#include "core/categories.h"
#include "expr/functions/general/general.h"
#include "expr/list_access.h"

namespace tammar::internal {
namespace {

// The categories from one value to another. A null stands for the first or the last.
NodePtr BindEnumRange(const Nodes& args) {
  const Type type = args[args[0]->type.is(TypeId::kNull) ? 1 : 0]->type;
  const auto suits = [&](const NodePtr& arg) {
    return arg->type == type || arg->type.is(TypeId::kNull);
  };
  if (!type.is(TypeId::kEnum) || !std::ranges::all_of(args, suits)) return nullptr;
  return KernelNode(ListType(TypeId::kString), CastAll(args, type), [=](Args ends) {
    const Categories& categories = type.categories();
    const auto select = [&](size_t row, std::vector<uint32_t>& positions) {
      const size_t stop =
          ends[1].IsValid(row) ? ends[1].At<int32_t>(row) + 1 : categories.names().size();
      for (uint32_t code = ends[0].IsValid(row) ? ends[0].At<int32_t>(row) : 0; code < stop;
           ++code) {
        positions.push_back(code);
      }
    };
    return GatherLists(Column(categories.dictionary()), ends[0].size(), {}, select);
  });
}

// The code has the narrowest unsigned type that can count the categories.
NodePtr BindEnumCode(const Nodes& args) {
  if (!args[0]->type.is(TypeId::kEnum)) return nullptr;
  const size_t count = args[0]->type.categories().names().size();
  const NodePtr codes = KernelNode(
      TypeId::kInt32, args, [](Args values) { return Reinterpret(values[0], TypeId::kInt32); });
  if (count <= UINT8_MAX) return CastNode(codes, TypeId::kUInt8, CastMode::kTry);
  return CastNode(codes, count <= UINT16_MAX ? TypeId::kUInt16 : TypeId::kUInt32, CastMode::kTry);
}

NodePtr BindEnumEnd(const Type& type, bool is_last) {
  if (!type.is(TypeId::kEnum)) return nullptr;
  const std::vector<std::string>& names = type.categories().names();
  if (names.empty()) return ConstantNode(Value::Null(TypeId::kString));
  return ConstantNode(Value::String(is_last ? names.back() : names.front()));
}

}  // namespace

void AddEnums(Registry& registry) {
  registry.Add("enum_code", 1, 1, BindEnumCode);
  registry.Add("enum_first", 1, 1,
               [](const Nodes& args) { return BindEnumEnd(args[0]->type, false); });
  registry.Add("enum_last", 1, 1,
               [](const Nodes& args) { return BindEnumEnd(args[0]->type, true); });
  registry.Add("enum_range_boundary", 2, 2, BindEnumRange);
  registry.Add("enum_range", 1, 1, [](const Nodes& args) {
    const NodePtr open = ConstantNode(Value::Null(args[0]->type));
    return BindEnumRange({open, open});
  });
}

}  // namespace tammar::internal

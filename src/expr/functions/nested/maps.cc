// Functions of maps.
#include "expr/maps.h"

#include "expr/functions/nested/families.h"
#include "expr/item_set.h"

namespace tammar::internal {
namespace {

Type UntypedMap() { return MapType(TypeId::kNull, TypeId::kNull); }

// Restricts `bind` to a first argument that is a map. A bare NULL there counts as a null map.
Overload OfMap(Overload bind) {
  return [bind = std::move(bind)](Nodes args) {
    if (IsNullType(args[0])) args[0] = NullNode(UntypedMap());
    return IsMap(args[0]->type) ? bind(args) : nullptr;
  };
}

NodePtr MapEntries(const NodePtr& map) {
  const Type type = ListType(*ItemType(map->type));
  return KernelNode(type, {map}, [=](Args args) {
    Lists lists = SplitLists(args[0]);
    const std::array sides = {StructField(lists.items, 0), StructField(lists.items, 1)};
    lists.items = JoinStruct(*ItemType(type), sides, {});
    return JoinLists(type, lists, args);
  });
}

// Gives the list of keys if `side` is 0, and the list of values if it is 1.
NodePtr MapSide(const NodePtr& map, size_t side) {
  const Type type = ListType((*StructFields(*ItemType(map->type)))[side].type);
  return KernelNode(type, {map}, [=](Args args) {
    Lists lists = SplitLists(args[0]);
    lists.items = StructField(lists.items, side);
    return JoinLists(type, lists, args);
  });
}

NodePtr PositionOfKey(const Nodes& args) {
  return CallNode("list_position", {MapSide(args[0], 0), args[1]});
}

NodePtr BindLookup(const Nodes& args) {
  return CallNode("list_extract", {MapSide(args[0], 1), PositionOfKey(args)});
}

// A list of the one value, or an empty one.
NodePtr BindMatches(const Nodes& args) {
  const NodePtr position = CallNode("coalesce", {PositionOfKey(args), BigIntNode(0)});
  return CallNode("list_slice", {MapSide(args[0], 1), position, position});
}

Column MakeMaps(const Type& type, Args args) {
  const ListReader keys(args[0]);
  const ListReader values(args[1]);
  std::array<Positions, 2> positions;
  std::vector<int32_t> offsets = {0};
  for (size_t row = 0; row < args[0].size(); ++row) {
    if (args[0].IsValid(row) && args[1].IsValid(row)) {
      if (keys.size(row) != values.size(row)) {
        Fail(Fault::kData, "a map needs as many values as keys");
      }
      AppendRange(keys.begin(row), keys.end(row), positions[0]);
      AppendRange(values.begin(row), values.end(row), positions[1]);
    }
    CheckItemCount(positions[0].size());
    offsets.push_back(static_cast<int32_t>(positions[0].size()));
  }
  const std::array sides = {ItemsAt(keys.items(), positions[0]),
                            ItemsAt(values.items(), positions[1])};
  return JoinMaps(type, {JoinStruct(*ItemType(type), sides, {}), std::move(offsets)}, args);
}

NodePtr BindMap(const Nodes& args) {
  const Nodes lists = {AsList(args[0]), AsList(args[1])};
  if (!lists[0] || !lists[1]) return nullptr;
  const Type type = MapType(*ItemType(lists[0]->type), *ItemType(lists[1]->type));
  return KernelNode(
      type, lists, [=](Args columns) { return MakeMaps(type, columns); }, Effect::kMayFail);
}

NodePtr BindFromEntries(const Nodes& args) {
  Type entry = *ItemType(args[0]->type);
  if (entry.is(TypeId::kNull)) entry = *ItemType(UntypedMap());
  const std::optional<std::vector<Field>> sides = StructFields(entry);
  if (!sides || sides->size() != 2) return nullptr;
  const Type type = MapType(sides->front().type, sides->back().type);
  return KernelNode(
      type, {CastNode(args[0], ListType(entry))},
      [=](Args columns) { return JoinMaps(type, ListReader(columns[0]).Packed(), columns); },
      Effect::kMayFail);
}

// Makes maps of the concatenated entries of several. A repeated key keeps its first position, and
// gets its last value.
Column MergeEntries(const Type& type, Args args) {
  const Lists lists = ListReader(args[0]).Packed();
  ItemSet keys(StructField(lists.items, 0));
  Positions kept;
  Positions places(lists.items.size());
  std::vector<int32_t> offsets = {0};
  for (size_t row = 0; row < args[0].size(); ++row) {
    keys.Load(lists.offsets[row], lists.offsets[row + 1]);
    for (int32_t i = lists.offsets[row]; i < lists.offsets[row + 1]; ++i) {
      const int64_t first = keys.Find(keys.keys(), i);
      if (first == i) {
        places[i] = kept.size();
        kept.emplace_back();
      }
      kept[places[first]] = i;
    }
    offsets.push_back(static_cast<int32_t>(kept.size()));
  }
  return JoinMaps(type, {ItemsAt(lists.items, kept), std::move(offsets)}, args.subspan(1));
}

// The result is null only where all the maps are.
NodePtr BindMapConcat(const Nodes& args) {
  if (std::ranges::all_of(args, IsNullType)) return NullNode();
  const std::optional<Type> type = UnifiedType(args);
  if (!type || !IsMap(*type)) return nullptr;
  for (const NodePtr& arg : args) {
    if (arg->type != *type && arg->type != UntypedMap() && !IsNullType(arg)) return nullptr;
  }
  Nodes entries;
  Nodes sizes;
  for (const NodePtr& map : CastAll(args, *type)) {
    entries.push_back(MapEntries(map));
    sizes.push_back(CallNode("length", {map}));
  }
  return KernelNode(*type, {CallNode("list_concat", entries), CallNode("coalesce", sizes)},
                    [=](Args columns) { return MergeEntries(*type, columns); });
}

NodePtr BindHasKey(const Nodes& args) {
  return CallNode("list_contains", {MapSide(args[0], 0), args[1]});
}

NodePtr BindHasEntry(const Nodes& args) {
  return CallNode("list_contains", {MapEntries(args[0]), CallNode("row", {args[1], args[2]})});
}

}  // namespace

void AddMaps(Registry& registry) {
  registry.Add("map", 2, 2, BindMap);
  registry.Add("map", 0, 0,
               [](const Nodes&) { return BindMap(Nodes(2, CallNode("list_value", {}))); });
  registry.Add("map_from_entries", 1, 1, OfList(BindFromEntries));
  registry.Add("map_concat", 2, Registry::kAnyCount, BindMapConcat);
  registry.Add("map_entries", 1, 1, OfMap([](const Nodes& args) { return MapEntries(args[0]); }));
  registry.Add("map_keys", 1, 1, OfMap([](const Nodes& args) { return MapSide(args[0], 0); }));
  registry.Add("map_values", 1, 1, OfMap([](const Nodes& args) { return MapSide(args[0], 1); }));
  registry.Add("map_extract element_at", 2, 2, OfMap(BindMatches));
  registry.Add("map_extract_value", 2, 2, OfMap(BindLookup));
  // The parser turns a subscript into either name, depending on what is in the brackets.
  registry.Add("struct_extract list_extract array_extract", 2, 2,
               [](const Nodes& args) { return IsMap(args[0]->type) ? BindLookup(args) : nullptr; });
  registry.Add("map_contains contains", 2, 2, OfMap(BindHasKey));
  registry.Add("map_contains_entry", 3, 3, OfMap(BindHasEntry));
  registry.Add("map_contains_value", 2, 2, OfMap([](const Nodes& args) {
                 return CallNode("list_contains", {MapSide(args[0], 1), args[1]});
               }));
}

}  // namespace tammar::internal

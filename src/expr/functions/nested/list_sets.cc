// Functions that take lists as sets, in which null items do not count.
#include "expr/functions/nested/families.h"
#include "expr/item_set.h"

namespace tammar::internal {
namespace {

// Casts both lists to their common type. Returns nothing if there is none.
Nodes AsSets(const Nodes& args) {
  const std::optional<Type> type = UnifiedType(args, ComparisonType);
  const std::optional<Type> item = type ? ItemOrNull(*type) : std::nullopt;
  return item ? CastAll(args, ListType(*item)) : Nodes();
}

Column CountUnique(Args args) {
  const ListReader lists(args[0]);
  ItemSet set(lists.items());
  return MapLists(TypeId::kUInt64, args, [&](size_t row) {
    set.Load(lists.begin(row), lists.end(row));
    Int128 count = 0;
    for (int64_t i = lists.begin(row); i < lists.end(row); ++i) {
      count += lists.items().IsValid(i) && set.IsFirst(i);
    }
    return count;
  });
}

// With `is_any`, tests whether any item of the second list is in the first. Otherwise it tests
// whether all are.
NodePtr BindOverlap(const Nodes& args, bool is_any) {
  Nodes sets = AsSets(args);
  if (sets.empty()) return nullptr;
  // The first list is hashed, which a constant needs only once.
  if (is_any && sets[1]->is_constant()) std::swap(sets[0], sets[1]);
  return KernelNode(TypeId::kBool, sets, [=](Args columns) {
    const ListReader lists(columns[0]);
    const ListReader others(columns[1]);
    ItemSet set(lists.items());
    const ItemKeys values(others.items());
    return MapLists(TypeId::kBool, columns, [&](size_t row) {
      set.Load(lists.begin(row), lists.end(row));
      for (int64_t i = others.begin(row); i < others.end(row); ++i) {
        if (values.values.IsValid(i) && (set.Find(values, i) >= 0) == is_any) return is_any;
      }
      return !is_any;
    });
  });
}

// The items come in the order of the longer list. A null second list counts as empty.
Column Intersect(Args args) {
  const std::array lists = {ListReader(args[0]), ListReader(args[1])};
  std::array sets = {ItemSet(lists[0].items()), ItemSet(lists[1].items())};
  const auto select = [&](size_t row, Positions& positions) {
    for (const int side : {0, 1}) sets[side].Load(lists[side].begin(row), lists[side].end(row));
    const int longer = lists[0].size(row) > lists[1].size(row) ? 0 : 1;
    const ItemKeys& keys = sets[longer].keys();
    for (int64_t i = lists[longer].begin(row); i < lists[longer].end(row); ++i) {
      if (!keys.values.IsValid(i) || !sets[longer].IsFirst(i)) continue;
      const int64_t match = sets[1 - longer].Find(keys, i);
      if (match >= 0) positions.push_back(longer == 0 ? i : match);
    }
  };
  return GatherLists(lists[0].items(), args[0].size(), args.first(1), select);
}

}  // namespace

void AddListSets(Registry& registry) {
  const auto bind_unique = [](const Nodes& args) {
    return KernelNode(TypeId::kUInt64, args, CountUnique);
  };
  registry.Add("list_unique array_unique", 1, 1, OfList(bind_unique, TypeId::kUInt64));
  registry.Add("list_has_any array_has_any", 2, 2,
               [](const Nodes& args) { return BindOverlap(args, true); });
  registry.Add("list_has_all array_has_all", 2, 2,
               [](const Nodes& args) { return BindOverlap(args, false); });
  registry.Add("list_intersect array_intersect", 2, 2, [](const Nodes& args) {
    const Nodes sets = AsSets(args);
    return sets.empty() ? nullptr : KernelNode(sets[0]->type, sets, Intersect);
  });
}

}  // namespace tammar::internal

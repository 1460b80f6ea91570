// Functions that measure and search lists.
#include "core/comparable.h"
#include "expr/functions/nested/families.h"
#include "expr/item_set.h"

namespace tammar::internal {
namespace {

NodePtr BindLength(const Nodes& args) {
  if (IsNullType(args[0])) return NullNode(TypeId::kInt64);
  if (!ItemType(args[0]->type)) return nullptr;
  return KernelNode(TypeId::kInt64, args, [](Args columns) {
    const ListReader lists(columns[0]);
    return MapLists(TypeId::kInt64, columns, [&](size_t row) { return lists.size(row); });
  });
}

// Only arrays of arrays have more than one dimension.
NodePtr BindDimension(const Nodes& args) {
  if (!Converts(*args[1], TypeId::kInt64)) return nullptr;
  std::vector<int64_t> inner;
  for (Type type = args[0]->type; ArraySize(type) && ArraySize(*ItemType(type));) {
    type = *ItemType(type);
    inner.push_back(*ArraySize(type));
  }
  const auto size = [=](int64_t length, int64_t dimension) {
    if (dimension < 1 || dimension > std::ssize(inner) + 1) {
      Fail(Fault::kData, "the list has no dimension ", dimension);
    }
    return dimension == 1 ? length : inner[dimension - 2];
  };
  return RowNode(TypeId::kInt64, {BindLength({args[0]}), CastNode(args[1], TypeId::kInt64)}, size,
                 Effect::kMayFail);
}

// `find(row)` gives a position among the items, or -1.
template <class Find>
Column PositionsBy(const ListReader& lists, Args args, Find find) {
  return MapLists(TypeId::kInt32, args.first(1), [&](size_t row) {
    const int64_t at = find(row);
    return at < 0 ? std::nullopt : std::optional<int32_t>(at - lists.begin(row) + 1);
  });
}

// A null equals a null.
Column ItemPosition(Args args) {
  constexpr int64_t kMaxScanned = 16;
  const ListReader lists(args[0]);
  if (args[0].is_constant() && lists.size(0) > kMaxScanned) {
    ItemSet set(lists.items());
    set.Load(lists.begin(0), lists.end(0));
    const ItemKeys wanted(args[1]);
    return PositionsBy(lists, args, [&](size_t row) { return set.Find(wanted, row); });
  }
  const Column items = HashableForm(lists.items());
  const Column values = HashableForm(args[1]);
  return VisitLayout(items.type().layout(), [&]<class T>() {
    return PositionsBy(lists, args, [&](size_t row) -> int64_t {
      const bool is_valid = values.IsValid(row);
      for (int64_t i = lists.begin(row), end = lists.end(row); i < end; ++i) {
        if (items.IsValid(i) != is_valid) continue;
        if (!is_valid || SqlEqual(items.At<T>(i), values.At<T>(row))) return i;
      }
      return -1;
    });
  });
}

NodePtr BindPosition(const Nodes& args) {
  const NodePtr wanted = Unrounded(args[1], *ItemType(args[0]->type));
  const std::optional<Type> item =
      UnifiedType({OpaqueNode(*ItemType(args[0]->type)), wanted}, ComparisonType);
  if (!item) return nullptr;
  return KernelNode(TypeId::kInt32, {CastNode(args[0], ListType(*item)), CastNode(wanted, *item)},
                    ItemPosition);
}

NodePtr BindContains(const Nodes& args) {
  const NodePtr position = BindPosition(args);
  if (!position) return nullptr;
  return KernelNode(TypeId::kBool, {BindLength({args[0]}), args[1], position}, [](Args columns) {
    return MapLists(TypeId::kBool, columns.first(1), [&](size_t row) {
      const bool is_known = columns[1].IsValid(row) || columns[0].At<int64_t>(row) == 0;
      return is_known ? std::optional(columns[2].IsValid(row)) : std::nullopt;
    });
  });
}

}  // namespace

void AddListReading(Registry& registry) {
  registry.Add("length len array_length", 1, 1, BindLength);
  registry.Add("array_length", 2, 2, OfList(BindDimension, TypeId::kInt64));
  registry.Add("cardinality", 1, 1, [](const Nodes& args) {
    const NodePtr length = BindLength(args);
    return length ? CastNode(length, TypeId::kUInt64) : nullptr;
  });
  registry.Add("list_position list_indexof array_position array_indexof", 2, 2,
               OfList(BindPosition, TypeId::kInt32));
  registry.Add("list_contains list_has array_contains array_has contains", 2, 2,
               OfList(BindContains, TypeId::kBool));
}

}  // namespace tammar::internal

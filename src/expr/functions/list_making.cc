// Functions that give lists.
#include <numeric>

#include "core/builder.h"
#include "core/comparable.h"
#include "expr/calendar.h"
#include "expr/list_access.h"
#include "expr/registry.h"

namespace tammar::internal {
namespace {

using Positions = std::vector<uint32_t>;

void AppendRange(int64_t begin, int64_t end, Positions& positions) {
  for (int64_t i = begin; i < end; ++i) positions.push_back(i);
}

NodePtr BindValues(const Nodes& args) {
  const std::optional<Type> item = args.empty() ? TypeId::kNull : UnifiedType(args);
  if (!item) return nullptr;
  // A kernel needs an argument to know the number of rows.
  const Nodes values = args.empty() ? Nodes{ConstantNode({})} : CastAll(args, *item);
  return KernelNode(ListType(*item), values, [count = args.size()](Args columns) {
    const size_t size = columns[0].size();
    CheckItemCount(Int128{size} * count);
    ColumnBuilder all(columns[0].type());
    for (const Column& column : columns) all.Append(column);
    return PickLists(Column(all.Finish()), size, {}, [&](size_t row, Positions& positions) {
      for (size_t i = 0; i < count; ++i) positions.push_back(i * size + row);
    });
  });
}

// A null counts as an empty list.
NodePtr BindConcatenation(const Nodes& args) {
  const std::optional<Type> common = UnifiedType(args);
  if (!common || !IsList(*common)) return nullptr;
  const Type item = *ItemType(*common);
  return KernelNode(ListType(item), CastAll(args, ListType(item)), [=](Args columns) {
    ColumnBuilder all(item);
    std::vector<std::pair<ListReader, int64_t>> parts;
    for (const Column& column : columns) {
      all.Append(parts.emplace_back(column, all.size()).first.items());
    }
    return PickLists(Column(all.Finish()), columns[0].size(), {},
                     [&](size_t row, Positions& positions) {
                       for (const auto& [lists, first] : parts)
                         AppendRange(first + lists.begin(row), first + lists.end(row), positions);
                     });
  });
}

// Both ends are included, and negative ones count from the end.
Column SliceLists(Args args) {
  const ListReader lists(args[0]);
  return PickLists(lists.items(), args[0].size(), args, [&](size_t row, Positions& positions) {
    const int64_t size = lists.size(row);
    const int64_t first = args[1].At<int64_t>(row);
    const int64_t last = args[2].At<int64_t>(row);
    const auto at = [&](int64_t index) {
      return lists.begin(row) + std::clamp<int64_t>(index, 0, size);
    };
    AppendRange(at(first < 0 ? size + first : first - 1), at(last < 0 ? size + last + 1 : last),
                positions);
  });
}

// Rearranges the positions of one list's items, given the items' comparable form, and returns how
// many of them stay.
using Arrangement = std::function<size_t(std::span<uint32_t> positions, const Column& keys)>;

NodePtr Rearranged(const NodePtr& list, const Arrangement& arrange) {
  if (!IsList(list->type)) return nullptr;
  return KernelNode(ListType(*ItemType(list->type)), {list}, [=](Args args) {
    const ListReader lists(args[0]);
    const Column keys = ComparableForm(lists.items());
    return PickLists(lists.items(), args[0].size(), args, [&](size_t row, Positions& positions) {
      const size_t first = positions.size();
      AppendRange(lists.begin(row), lists.end(row), positions);
      positions.resize(first + arrange(std::span(positions).subspan(first), keys));
    });
  });
}

size_t Sort(std::span<uint32_t> positions, const Column& keys, bool descends, bool nulls_first) {
  std::sort(positions.begin(), positions.end(), [&](uint32_t a, uint32_t b) {
    if (keys.IsValid(a) != keys.IsValid(b)) return keys.IsValid(b) == nulls_first;
    const int order = keys.IsValid(a) ? CompareItems(keys, a, keys, b) : 0;
    return order == 0 ? a < b : (order > 0) == descends;
  });
  return positions.size();
}

// Sorted, without nulls.
size_t KeepDistinct(std::span<uint32_t> positions, const Column& keys) {
  Sort(positions, keys, false, false);
  size_t kept = 0;
  for (const uint32_t at : positions) {
    if (!keys.IsValid(at)) break;
    if (kept == 0 || CompareItems(keys, positions[kept - 1], keys, at) != 0) positions[kept++] = at;
  }
  return kept;
}

// Whether the argument at `index` says `chosen` rather than `usual`.
bool Says(const Nodes& args, size_t index, std::string_view usual, std::string_view chosen) {
  if (index >= args.size()) return false;
  const std::string word = AsciiLower(ConstantText(args[index], "the order of a list"));
  if (word != usual && word != chosen) {
    Fail(Fault::kQuery, "a list is sorted '", usual, "' or '", chosen, "', not '", word, '\'');
  }
  return word == chosen;
}

NodePtr BindSort(const Nodes& args, bool is_reverse) {
  const bool descends = is_reverse || Says(args, 1, "asc", "desc");
  const bool nulls_first = Says(args, is_reverse ? 1 : 2, "nulls last", "nulls first");
  return Rearranged(args[0], [=](std::span<uint32_t> positions, const Column& keys) {
    return Sort(positions, keys, descends, nulls_first);
  });
}

NodePtr BindFlatten(const Nodes& args) {
  if (!IsList(args[0]->type) || !IsList(*ItemType(args[0]->type))) return nullptr;
  return KernelNode(ListType(*ItemType(*ItemType(args[0]->type))), args, [](Args columns) {
    const ListReader outer(columns[0]);
    const ListReader inner(outer.items());
    return PickLists(inner.items(), columns[0].size(), columns,
                     [&](size_t row, Positions& positions) {
                       for (int64_t i = outer.begin(row); i < outer.end(row); ++i)
                         AppendRange(inner.begin(i), inner.end(i), positions);
                     });
  });
}

// From the start, the stop and the step.
Column Series(Args args, bool includes_stop) {
  const VectorPtr nulls = MakeResult(TypeId::kBool, args);
  Lists lists{{}, {0}};
  for (size_t row = 0; row < nulls->size(); ++row) {
    const Int128 step = nulls->IsValid(row) ? args[2].At<int64_t>(row) : 0;
    const Int128 sign = step < 0 ? -1 : 1;
    const Int128 reach = sign * (Int128{args[1].At<int64_t>(row)} - args[0].At<int64_t>(row)) -
                         (includes_stop ? 0 : 1);
    const Int128 end =
        lists.offsets.back() + (step == 0 || reach < 0 ? 0 : reach / (sign * step) + 1);
    CheckItemCount(end);
    lists.offsets.push_back(static_cast<int32_t>(end));
  }
  auto items = Vector::Make(TypeId::kInt64, lists.offsets.back());
  for (size_t row = 0; row < nulls->size(); ++row) {
    uint64_t value = args[0].At<int64_t>(row);
    for (int32_t i = lists.offsets[row]; i < lists.offsets[row + 1]; ++i) {
      items->mutable_values<uint64_t>()[i] = std::exchange(value, value + args[2].At<int64_t>(row));
    }
  }
  lists.items = Column(std::move(items));
  return JoinLists(ListType(TypeId::kInt64), lists, args);
}

NodePtr BindSeries(Nodes args, bool includes_stop) {
  const Type number = TypeId::kInt64;
  if (!std::ranges::all_of(args, [&](const NodePtr& arg) { return Converts(*arg, number); }))
    return nullptr;
  if (args.size() == 1) args.insert(args.begin(), ConstantNode(Value::Integer(number, 0)));
  if (args.size() == 2) args.push_back(ConstantNode(Value::Integer(number, 1)));
  return KernelNode(
      ListType(number), CastAll(args, number),
      [=](Args columns) { return Series(columns, includes_stop); }, Effect::kMayFail);
}

}  // namespace

void AddListMaking(Registry& registry) {
  registry.Add("list_value list_pack", 0, Registry::kAnyCount, BindValues);
  registry.Add("list_concat list_cat array_concat array_cat", 1, Registry::kAnyCount,
               BindConcatenation);
  registry.Add("list_append array_append", 2, 2, [](const Nodes& args) {
    return BindConcatenation({args[0], BindValues({args[1]})});
  });
  registry.Add("list_prepend array_prepend", 2, 2, [](const Nodes& args) {
    return BindConcatenation({BindValues({args[0]}), args[1]});
  });
  registry.Add("list_slice array_slice", 3, 3, [](const Nodes& args) {
    const Type number = TypeId::kInt64;
    if (!IsList(args[0]->type) || !Converts(*args[1], number) || !Converts(*args[2], number))
      return NodePtr();
    return KernelNode(ListType(*ItemType(args[0]->type)),
                      {args[0], CastNode(args[1], number), CastNode(args[2], number)}, SliceLists);
  });
  registry.Add("list_sort array_sort", 1, 3,
               [](const Nodes& args) { return BindSort(args, false); });
  registry.Add("list_reverse_sort array_reverse_sort", 1, 2,
               [](const Nodes& args) { return BindSort(args, true); });
  registry.Add("list_distinct array_distinct", 1, 1,
               [](const Nodes& args) { return Rearranged(args[0], KeepDistinct); });
  registry.Add("list_reverse array_reverse", 1, 1, [](const Nodes& args) {
    return Rearranged(args[0], [](std::span<uint32_t> positions, const Column&) {
      std::ranges::reverse(positions);
      return positions.size();
    });
  });
  registry.Add("flatten", 1, 1, BindFlatten);
  registry.Add("range", 1, 3, [](const Nodes& args) { return BindSeries(args, false); });
  registry.Add("generate_series", 1, 3, [](const Nodes& args) { return BindSeries(args, true); });
}

}  // namespace tammar::internal

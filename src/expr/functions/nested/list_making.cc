// Functions that make lists of values, or longer lists of shorter ones.
#include "core/builder.h"
#include "expr/functions/nested/families.h"

namespace tammar::internal {
namespace {

// The columns, one after the other.
Column Stacked(const Type& type, Args columns) {
  ColumnBuilder all(type);
  for (const Column& column : columns) all.Append(column);
  return Column(all.Finish());
}

NodePtr BindValues(const Nodes& args, bool is_array = false) {
  const std::optional<Type> item = args.empty() ? TypeId::kNull : UnifiedType(args);
  if (!item) return nullptr;
  const size_t count = args.size();
  const Type type = is_array ? ArrayType(*item, std::ssize(args)) : ListType(*item);
  // A kernel needs an argument to know the number of rows.
  const Nodes values = args.empty() ? Nodes{NullNode()} : CastAll(args, *item);
  return KernelNode(type, values, [=](Args columns) {
    const size_t size = columns[0].size();
    CheckItemCount(Int128{size} * count);
    const auto positions = Indices::Make(size * count);
    std::vector<int32_t> offsets = {0};
    for (size_t row = 0; row < size; ++row) {
      for (size_t i = 0; i < count; ++i) positions->data()[row * count + i] = i * size + row;
      offsets.push_back(static_cast<int32_t>((row + 1) * count));
    }
    return JoinLists(type, {Stacked(*item, columns).Select(positions), std::move(offsets)}, {});
  });
}

// A null counts as an empty list.
NodePtr BindListConcat(const Nodes& args) {
  const std::optional<Type> common = UnifiedType(args);
  if (common == Type(TypeId::kNull)) return NullNode();
  if (!common || !IsList(*common)) return nullptr;
  const Type item = *ItemType(*common);
  return KernelNode(ListType(item), CastAll(args, ListType(item)), [=](Args columns) {
    ColumnBuilder all(item);
    std::vector<std::pair<ListReader, int64_t>> inputs;
    for (const Column& column : columns) {
      ListReader lists(column);
      const auto first = static_cast<int64_t>(all.size());
      all.Append(lists.items());
      inputs.emplace_back(std::move(lists), first);
    }
    return GatherLists(Column(all.Finish()), columns[0].size(), {},
                       [&](size_t row, Positions& positions) {
                         for (const auto& [lists, first] : inputs)
                           AppendRange(first + lists.begin(row), first + lists.end(row), positions);
                       });
  });
}

NodePtr BindFlatten(const Nodes& args) {
  const std::optional<Type> item = ItemOrNull(*ItemType(args[0]->type));
  if (!item) return nullptr;
  const NodePtr nested = CastNode(args[0], ListType(ListType(*item)));
  return KernelNode(ListType(*item), {nested}, [](Args columns) {
    const ListReader outer(columns[0]);
    const ListReader inner(outer.items());
    return GatherLists(inner.items(), columns[0].size(), columns,
                       [&](size_t row, Positions& positions) {
                         for (int64_t i = outer.begin(row); i < outer.end(row); ++i)
                           AppendRange(inner.begin(i), inner.end(i), positions);
                       });
  });
}

Column RepeatLists(Args args) {
  const ListReader lists(args[0]);
  return GatherLists(lists.items(), args[0].size(), args, [&](size_t row, Positions& positions) {
    const int64_t times = lists.size(row) == 0 ? 0 : args[1].At<int64_t>(row);
    CheckItemCount(Int128{times} * lists.size(row) + positions.size());
    for (int64_t i = 0; i < times; ++i) AppendRange(lists.begin(row), lists.end(row), positions);
  });
}

NodePtr BindRepeat(const Nodes& args) {
  if (!IsList(args[0]->type) || !Converts(*args[1], TypeId::kInt64)) return nullptr;
  if (IsNullType(args[1])) return NullNode();
  return KernelNode(ListType(*ItemType(args[0]->type)),
                    {args[0], CastNode(args[1], TypeId::kInt64)}, RepeatLists, Effect::kMayFail);
}

// `args` are the lists, their new sizes and the value that pads them. A null size counts as 0.
Column ResizeLists(Args args) {
  const ListReader lists(args[0]);
  const Column all = Stacked(args[2].type(), std::array{lists.items(), args[2]});
  return GatherLists(all, args[0].size(), args.first(1), [&](size_t row, Positions& positions) {
    const Int128 size = args[1].IsValid(row) ? args[1].At<Int128>(row) : 0;
    CheckItemCount(size + positions.size());
    const int64_t kept = std::min(static_cast<int64_t>(size), lists.size(row));
    AppendRange(lists.begin(row), lists.begin(row) + kept, positions);
    positions.insert(positions.end(), static_cast<size_t>(size - kept), lists.items().size() + row);
  });
}

NodePtr BindResize(const Nodes& args) {
  const Type item = *ItemType(args[0]->type);
  const NodePtr filler = CastNode(args.size() == 3 ? args[2] : NullNode(), item);
  return KernelNode(ListType(item), {args[0], CastNode(args[1], TypeId::kUInt64), filler},
                    ResizeLists, Effect::kMayFail);
}

// The first column says whether the shortest list decides the size, rather than the longest.
Column ZipLists(const Type& type, Args args) {
  const std::vector<ListReader> lists(args.begin() + 1, args.end());
  std::vector<Positions> positions(lists.size());
  std::vector<int32_t> offsets = {0};
  for (size_t row = 0; row < args[0].size(); ++row) {
    const auto [shortest, longest] = std::ranges::minmax_element(
        lists, {}, [&](const ListReader& list) { return list.size(row); });
    const bool truncates = args[0].IsValid(row) && args[0].At<uint8_t>(row) != 0;
    const int64_t size = (truncates ? shortest : longest)->size(row);
    CheckItemCount(offsets.back() + size);
    offsets.push_back(static_cast<int32_t>(offsets.back() + size));
    for (size_t i = 0; i < lists.size(); ++i) {
      AppendRange(lists[i].begin(row), lists[i].end(row), positions[i]);
      positions[i].resize(offsets.back(), kNoItem);
    }
  }
  std::vector<Column> fields;
  for (size_t i = 0; i < lists.size(); ++i) {
    fields.push_back(ItemsAt(lists[i].items(), positions[i]));
  }
  return JoinLists(type, {JoinStruct(*ItemType(type), fields, {}), std::move(offsets)}, {});
}

NodePtr BindZip(const Nodes& args) {
  const bool has_flag = args.back()->type.is(TypeId::kBool);
  Nodes operands = {has_flag ? args.back() : ConstantNode(Value::Bool(false))};
  std::vector<Type> items;
  for (const NodePtr& arg : std::span(args).first(args.size() - (has_flag ? 1 : 0))) {
    operands.push_back(AsList(arg));
    if (!operands.back()) return nullptr;
    items.push_back(*ItemType(operands.back()->type));
  }
  if (items.empty()) return nullptr;
  const Type type = ListType(RowType(items));
  return KernelNode(type, operands, [=](Args columns) { return ZipLists(type, columns); });
}

}  // namespace

void AddListMaking(Registry& registry) {
  constexpr size_t kAny = Registry::kAnyCount;
  registry.Add("list_value list_pack", 0, kAny, [](const Nodes& args) { return BindValues(args); });
  registry.Add("array_value", 1, kAny, [](const Nodes& args) { return BindValues(args, true); });
  registry.Add("list_concat list_cat array_concat array_cat", 1, kAny, BindListConcat);
  registry.Add("+ add", 2, 2, [](const Nodes& args) {
    return IsList(args[0]->type) || IsList(args[1]->type) ? BindListConcat(args) : nullptr;
  });
  registry.Add("list_append array_append array_push_back", 2, 2,
               [](const Nodes& args) { return BindListConcat({args[0], BindValues({args[1]})}); });
  registry.Add("list_prepend array_prepend", 2, 2,
               [](const Nodes& args) { return BindListConcat({BindValues({args[0]}), args[1]}); });
  registry.Add("array_push_front", 2, 2,
               [](const Nodes& args) { return BindListConcat({BindValues({args[1]}), args[0]}); });
  registry.Add("flatten", 1, 1, OfList(BindFlatten));
  registry.Add("repeat", 2, 2, BindRepeat);
  registry.Add("list_resize array_resize", 2, 3, OfList(BindResize));
  registry.Add("list_zip array_zip", 1, kAny, BindZip);
}

}  // namespace tammar::internal

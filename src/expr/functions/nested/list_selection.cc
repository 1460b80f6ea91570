// Functions that select items of lists by their positions.
#include "expr/functions/nested/families.h"

namespace tammar::internal {
namespace {

// Counts from 1, or from the end if negative.
Column ExtractItems(Args args) {
  const ListReader lists(args[0]);
  return GatherOrNull(lists.items(), args[0].size(), [&](size_t row) -> int64_t {
    const int64_t index = args[1].IsValid(row) ? args[1].At<int64_t>(row) : 0;
    if (index == 0 || index > lists.size(row) || index < -lists.size(row)) return -1;
    return index > 0 ? lists.begin(row) + index - 1 : lists.end(row) + index;
  });
}

NodePtr BindItem(const Nodes& args) {
  if (!IsList(args[0]->type) || !Converts(*args[1], TypeId::kInt64)) return nullptr;
  if (IsNullType(args[1])) return NullNode();
  return KernelNode(*ItemType(args[0]->type), {args[0], CastNode(args[1], TypeId::kInt64)},
                    ExtractItems);
}

// Binds a subscript for the dialects whose lists begin at 0. Subscripts of maps and structs are
// unchanged.
NodePtr BindItemFromZero(const Nodes& args) {
  if (!IsList(args[0]->type) || !Converts(*args[1], TypeId::kInt64)) {
    return CallNode("list_extract", args);
  }
  const NodePtr position = RowNode(
      TypeId::kInt64, {CastNode(args[1], TypeId::kInt64)},
      [](int64_t index) { return index >= 0 && index < INT64_MAX ? index + 1 : int64_t{0}; });
  return CallNode("list_extract", {args[0], position});
}

// Both ends of a slice are included, and negative ones count from the end.
std::pair<int64_t, int64_t> SliceRange(int64_t first, int64_t last, int64_t size) {
  return {std::clamp<int64_t>(first < 0 ? size + first : first - 1, 0, size),
          std::clamp<int64_t>(last < 0 ? size + last + 1 : last, 0, size)};
}

Column SliceBytes(Args args) {
  return MapRows(TypeId::kBinary, args, [](std::string_view bytes, int64_t first, int64_t last) {
    const auto [begin, end] = SliceRange(first, last, std::ssize(bytes));
    return bytes.substr(begin, std::max<int64_t>(end - begin, 0));
  });
}

// A negative step goes backwards.
Column SliceLists(Args args) {
  const ListReader lists(args[0]);
  return GatherLists(lists.items(), args[0].size(), args, [&](size_t row, Positions& positions) {
    const int64_t size = lists.size(row);
    const int64_t step = std::clamp(args[3].At<int64_t>(row), -size - 1, size + 1);
    const auto [begin, end] = SliceRange(args[step >= 0 ? 1 : 2].At<int64_t>(row),
                                         args[step >= 0 ? 2 : 1].At<int64_t>(row), size);
    if (step == 0 && begin < end) Fail(Fault::kData, "the step of a slice cannot be 0");
    for (int64_t i = step > 0 ? begin : end - 1; i >= begin && i < end; i += step) {
      positions.push_back(lists.begin(row) + i);
    }
  });
}

// An empty list stands for an end that was left out. Such an end is `forwards`, or its negation if
// the step is negative.
NodePtr SliceEnd(const NodePtr& end, const NodePtr& step, int64_t forwards) {
  const bool is_open = end->is_constant() && IsList(end->type) && end->constant.IsValid(0) &&
                       ListReader(end->constant).size(0) == 0;
  if (!is_open) return CastNode(end, TypeId::kInt64);
  return RowNode(TypeId::kInt64, {step},
                 [=](int64_t stride) { return stride < 0 ? -forwards : forwards; });
}

NodePtr BindSlice(const Nodes& args) {
  if (IsNullType(args[0])) return NullNode();
  const NodePtr step = args.size() == 4 ? CastNode(args[3], TypeId::kInt64) : BigIntNode(1);
  const Nodes ends = {SliceEnd(args[1], step, 1), SliceEnd(args[2], step, -1)};
  const bool is_fixed = step->is_constant() && !step->value().is_null();
  if (args[0]->type.is(TypeId::kBinary) && args.size() == 3) {
    return KernelNode(TypeId::kBinary, {args[0], ends[0], ends[1]}, SliceBytes);
  }
  if (!IsList(args[0]->type)) {
    // Text has its own form, which takes two plain ends.
    const bool is_plain = args.size() == 3 && ends[0] == args[1] && ends[1] == args[2];
    const bool has_no_step = is_fixed && step->value().integer() == 1;
    return !is_plain && has_no_step ? CallNode("list_slice", {args[0], ends[0], ends[1]}) : nullptr;
  }
  return KernelNode(ListType(*ItemType(args[0]->type)), {args[0], ends[0], ends[1], step},
                    SliceLists,
                    is_fixed && step->value().integer() != 0 ? Effect::kNone : Effect::kMayFail);
}

// Each item of the second list is an index, or says whether the item in its place stays.
Column SelectItems(Args args) {
  const ListReader lists(args[0]);
  const ListReader choices(args[1]);
  const Column& chosen = choices.items();
  const bool is_mask = chosen.type().is(TypeId::kBool);
  return GatherLists(lists.items(), args[0].size(), args, [&](size_t row, Positions& positions) {
    for (int64_t i = choices.begin(row); i < choices.end(row); ++i) {
      if (!chosen.IsValid(i)) Fail(Fault::kData, "a list that selects items cannot hold a null");
      if (is_mask && chosen.At<uint8_t>(i) == 0) continue;
      const int64_t index = is_mask ? i - choices.begin(row) + 1 : chosen.At<int64_t>(i);
      const bool exists = index >= 1 && index <= lists.size(row);
      positions.push_back(exists ? lists.begin(row) + index - 1 : kNoItem);
    }
  });
}

Overload SelectionBy(const Type& choice) {
  return OfList([=](const Nodes& args) -> NodePtr {
    if (IsNullType(args[1])) return NullNode();
    if (!IsList(args[1]->type) || !Converts(*OpaqueNode(*ItemType(args[1]->type)), choice)) {
      return nullptr;
    }
    return KernelNode(ListType(*ItemType(args[0]->type)),
                      {args[0], CastNode(args[1], ListType(choice))}, SelectItems,
                      Effect::kMayFail);
  });
}

}  // namespace

void AddListSelection(Registry& registry) {
  registry.Add("list_extract list_element array_extract", 2, 2, BindItem);
  registry.Add("_extract_from_zero", 2, 2, BindItemFromZero);
  registry.Add("list_slice array_slice", 3, 4, BindSlice);
  const auto add_slice = [&](std::string_view names, int first, int last, int step) {
    registry.Add(names, 1, 1, [=](const Nodes& args) {
      return BindSlice({args[0], BigIntNode(first), BigIntNode(last), BigIntNode(step)});
    });
  };
  add_slice("array_pop_front", 2, -1, 1);
  add_slice("array_pop_back", 1, -2, 1);
  add_slice("list_reverse array_reverse", -1, 1, -1);
  registry.Add("list_select array_select", 2, 2, SelectionBy(TypeId::kInt64));
  registry.Add("list_where array_where", 2, 2, SelectionBy(TypeId::kBool));
}

}  // namespace tammar::internal

#include "expr/list_access.h"

#include "expr/kernel.h"

namespace tammar::internal {
namespace {

bool AllValid(Args columns, size_t row) {
  return std::ranges::all_of(columns, [&](const Column& column) { return column.IsValid(row); });
}

}  // namespace

ListReader::ListReader(const Column& lists)
    : lists_(lists), split_(SplitLists(lists.is_constant() ? Column(lists.vector()) : lists)) {}

int CompareItems(const Column& a, size_t a_row, const Column& b, size_t b_row) {
  return VisitLayout(a.type().layout(), [&]<class T>() {
    const T& x = a.At<T>(a_row);
    const T& y = b.At<T>(b_row);
    return SqlEqual(x, y) ? 0 : (SqlLess(x, y) ? -1 : 1);
  });
}

int64_t FindItem(const ListReader& lists, const Column& items, size_t row, const Column& values,
                 size_t value_row) {
  const bool is_valid = values.IsValid(value_row);
  for (int64_t i = lists.begin(row), end = lists.end(row); i < end; ++i) {
    if (items.IsValid(i) != is_valid) continue;
    if (!is_valid || CompareItems(items, i, values, value_row) == 0) return i;
  }
  return -1;
}

void CheckItemCount(Int128 count) {
  constexpr int32_t kMostItems = 1 << 28;
  if (count > kMostItems) {
    Fail(Fault::kResources, "the lists of one batch would hold more than ", kMostItems, " items");
  }
}

Column PickLists(const Column& items, size_t size, Args nulls_from, const ItemPicker& pick) {
  std::vector<uint32_t> positions;
  std::vector<int32_t> offsets = {0};
  for (size_t row = 0; row < size; ++row) {
    if (AllValid(nulls_from, row)) pick(row, positions);
    CheckItemCount(positions.size());
    offsets.push_back(static_cast<int32_t>(positions.size()));
  }
  return JoinLists(ListType(items.type()),
                   {items.Select(Indices::Copy(positions)), std::move(offsets)}, nulls_from);
}

Column PickItems(const Column& items, size_t size, const std::function<int64_t(size_t)>& pick) {
  std::vector<uint32_t> found;
  std::vector<uint32_t> missing;
  std::vector<uint32_t> positions;
  for (uint32_t row = 0; row < size; ++row) {
    const int64_t position = pick(row);
    (position < 0 ? missing : found).push_back(row);
    if (position >= 0) positions.push_back(position);
  }
  Column picked = items.Select(Indices::Copy(positions));
  if (missing.empty()) return picked;
  const std::array<Piece, 2> pieces = {
      {{Indices::Copy(found), picked},
       {Indices::Copy(missing), Column::Nulls(items.type(), missing.size())}}};
  return Assemble(items.type(), size, pieces);
}

Column MakeTextLists(Args args, const TextSplitter& split) {
  std::vector<std::string_view> texts;
  std::vector<int32_t> offsets = {0};
  for (size_t row = 0; row < args[0].size(); ++row) {
    if (AllValid(args, row)) split(row, texts);
    CheckItemCount(texts.size());
    offsets.push_back(static_cast<int32_t>(texts.size()));
  }
  auto items = Vector::Make(TypeId::kString, texts.size());
  for (size_t i = 0; i < texts.size(); ++i) {
    StoreRow(*items, i, texts[i].data() != nullptr ? std::optional(texts[i]) : std::nullopt);
  }
  return JoinLists(ListType(TypeId::kString), {Column(std::move(items)), std::move(offsets)}, args);
}

}  // namespace tammar::internal

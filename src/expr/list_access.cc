#include "expr/list_access.h"

#include <numeric>

#include "expr/kernel.h"

namespace tammar::internal {
namespace {

bool AllValid(Args columns, size_t row) {
  return std::ranges::all_of(columns, [&](const Column& column) { return column.IsValid(row); });
}

// Returns the same rows over a vector that has one value for each run of equal indices.
Column ByRuns(const Column& column) {
  if (!column.indices()) return column;
  const Indices& positions = *column.indices();
  const auto runs = Indices::Make(column.size());
  std::vector<uint32_t> firsts;
  for (size_t row = 0; row < column.size(); ++row) {
    if (row == 0 || positions[row] != positions[row - 1]) firsts.push_back(positions[row]);
    runs->data()[row] = firsts.size() - 1;
  }
  const VectorPtr values = Gather(column.vector(), firsts.data(), firsts.size());
  return firsts.size() == column.size() ? Column(values) : Column(values, runs);
}

}  // namespace

ListReader::ListReader(const Column& lists)
    : lists_(ByRuns(lists)), split_(SplitLists(Column(lists_.vector()))) {}

Lists ListReader::Packed() const {
  Lists packed{{}, {0}};
  for (size_t row = 0; row < lists_.size(); ++row) {
    const int64_t total = packed.offsets.back() + size(row);
    CheckItemCount(total);
    packed.offsets.push_back(static_cast<int32_t>(total));
  }
  if (lists_.is_flat() && packed.offsets.back() == split_.offsets.back()) return split_;
  const auto positions = Indices::Make(packed.offsets.back());
  for (size_t row = 0; row < lists_.size(); ++row) {
    std::iota(positions->data() + packed.offsets[row], positions->data() + packed.offsets[row + 1],
              static_cast<uint32_t>(begin(row)));
  }
  packed.items = items().Select(positions);
  return packed;
}

IndicesPtr ParentRowsOf(const Lists& lists) {
  // Most lists are short, so each writes a whole block, into the next list or the padding.
  constexpr int32_t kBlock = 8;
  const auto parent_rows = Indices::Make(lists.offsets.back());
  for (uint32_t row = 0; row + 1 < lists.offsets.size(); ++row) {
    int32_t item = lists.offsets[row];
    do {
      std::fill_n(parent_rows->data() + item, kBlock, row);
      item += kBlock;
    } while (item < lists.offsets[row + 1]);
  }
  return parent_rows;
}

Column ItemsAt(const Column& items, std::span<const uint32_t> positions) {
  if (std::ranges::find(positions, kNoItem) == positions.end()) {
    return items.Select(Indices::Copy(positions));
  }
  std::vector<uint32_t> found;
  std::vector<uint32_t> missing;
  for (uint32_t i = 0; i < positions.size(); ++i) {
    if (positions[i] == kNoItem) {
      missing.push_back(i);
    } else {
      found.push_back(i);
    }
  }
  const std::array<ResultSubset, 2> subsets = {
      {{Indices::Copy(found), items.Select(Indices::Copy(positions)->Take(found))},
       {Indices::Copy(missing), Column::Nulls(items.type(), missing.size())}}};
  return Assemble(items.type(), positions.size(), subsets);
}

void CheckItemCount(Int128 count) {
  constexpr int32_t kMaxItems = 1 << 28;
  if (count > kMaxItems) {
    Fail(Fault::kResources, "the lists of one batch would hold more than ", kMaxItems, " items");
  }
}

Column GatherLists(const Column& items, size_t size, Args nulls_from, const ItemSelector& select) {
  std::vector<uint32_t> positions;
  std::vector<int32_t> offsets = {0};
  for (size_t row = 0; row < size; ++row) {
    if (AllValid(nulls_from, row)) select(row, positions);
    CheckItemCount(positions.size());
    offsets.push_back(static_cast<int32_t>(positions.size()));
  }
  return JoinLists(ListType(items.type()), {ItemsAt(items, positions), std::move(offsets)},
                   nulls_from);
}

Column GatherOrNull(const Column& items, size_t size,
                    const std::function<int64_t(size_t)>& select) {
  std::vector<uint32_t> positions(size);
  for (size_t row = 0; row < size; ++row) {
    const int64_t position = select(row);
    positions[row] = position < 0 ? kNoItem : static_cast<uint32_t>(position);
  }
  return ItemsAt(items, positions);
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
  items->heap().Adopt(items->mutable_values<StringView>(), texts.size());
  return JoinLists(ListType(TypeId::kString), {Column(std::move(items)), std::move(offsets)}, args);
}

}  // namespace tammar::internal

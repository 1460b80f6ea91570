#include "ops/window/paged_rows.h"

#include <algorithm>

#include "ops/common/column_access.h"

namespace tammar::internal {

void PagedRows::Append(const Batch& batch) {
  if (!schema_) schema_ = batch.schema;
  for (size_t first = 0; first < batch.rows;) {
    const size_t count = std::min(block_rows_ - rows_.open_rows(), batch.rows - first);
    Batch slice = batch.Slice(first, count);
    slice.schema = schema_;
    rows_.Append(slice);
    first += count;
    if (rows_.open_rows() == block_rows_) Seal();
  }
}

void PagedRows::Append(const Column& column) {
  const SchemaPtr schema = schema_ ? schema_ : MakeSchema({{"value", column.type()}});
  Append({schema, {column}, column.size()});
}

void PagedRows::AppendNumbers(std::span<const uint32_t> numbers) {
  Append(Column(Vector::Borrow(TypeId::kInt32, numbers.size(), numbers.data(), nullptr, nullptr)));
}

void PagedRows::VisitBlocks(std::span<const uint32_t> wanted, const Visit& visit) const {
  std::vector<uint32_t> places;
  places.reserve(wanted.size());
  for (uint32_t place = 0; place < wanted.size(); ++place) {
    if (wanted[place] < blocks()) places.push_back(place);
  }
  const auto block_at = [&](uint32_t place) { return wanted[place]; };
  if (!std::ranges::is_sorted(places, {}, block_at)) std::ranges::stable_sort(places, {}, block_at);
  for (auto begin = places.begin(); begin != places.end();) {
    const auto end = std::ranges::upper_bound(begin, places.end(), wanted[*begin], {}, block_at);
    visit(Block(wanted[*begin]), {begin, end});
    begin = end;
  }
}

Column PagedRows::Take(std::span<const uint32_t> rows) const {
  std::vector<uint32_t> wanted(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) wanted[i] = rows[i] / block_rows_;
  ColumnBuilder taken((*schema_)[0].type);
  std::vector<uint32_t> found(rows.size(), kNoRow);
  VisitBlocks(wanted, [&](const Batch& block, std::span<const uint32_t> places) {
    std::vector<uint32_t> within(places.size());
    for (size_t i = 0; i < places.size(); ++i) {
      found[places[i]] = taken.size() + i;
      within[i] = rows[places[i]] % block_rows_;
    }
    taken.Append(block.columns[0], within);
  });
  return TakeOrNull(Column(taken.Finish()), found);
}

std::vector<uint32_t> PagedRows::TakeNumbers(std::span<const uint32_t> rows) const {
  const VectorPtr numbers = Take(rows).Flat();
  return {numbers->values<uint32_t>(), numbers->values<uint32_t>() + rows.size()};
}

}  // namespace tammar::internal

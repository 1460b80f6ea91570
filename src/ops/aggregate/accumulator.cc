#include "ops/aggregate/accumulator.h"

#include "core/batch.h"

namespace tammar::internal {
namespace {

// Clears `mask` for the rows of `column` whose entry in `flags` is 0. An empty mask stands for all
// rows, and null flags change nothing.
void Restrict(const Column& column, const uint8_t* flags, std::vector<uint8_t>& mask) {
  if (flags == nullptr) return;
  const size_t rows = column.size();
  mask.resize(rows, 1);
  uint8_t* kept = mask.data();
  if (column.is_flat()) {
    for (size_t row = 0; row < rows; ++row) kept[row] &= flags[row];
  } else {
    for (size_t row = 0; row < rows; ++row) kept[row] &= flags[column.Position(row)];
  }
}

}  // namespace

std::span<const uint32_t> GroupAssignment::sizes() const {
  if (!sizes_.empty()) return sizes_;
  if (groups == 1) {
    sizes_ = {static_cast<uint32_t>(ids.size())};
    return sizes_;
  }
  std::array<std::array<uint32_t, kFewGroups>, kLanes> lanes{};
  ForEachInLanes([&lanes, id = ids.data()](size_t row, size_t lane) { ++lanes[lane][id[row]]; });
  sizes_.resize(groups);
  for (const auto& lane : lanes) {
    for (size_t group = 0; group < groups; ++group) sizes_[group] += lane[group];
  }
  return sizes_;
}

void Feed(Accumulator& accumulator, bool is_state, std::span<const Column> columns, SkipNulls skip,
          const Column* filter, const GroupAssignment& rows) {
  const auto add = is_state ? &Accumulator::Merge : &Accumulator::Update;
  accumulator.Resize(rows.groups);
  std::vector<uint8_t> mask;
  if (filter != nullptr) {
    Restrict(*filter, filter->vector()->values<uint8_t>(), mask);
    Restrict(*filter, filter->vector()->validity(), mask);
  }
  if (skip != SkipNulls::kNever) {
    for (const Column& column : skip == SkipNulls::kInAnyColumn ? columns : columns.last(1)) {
      Restrict(column, column.vector()->validity(), mask);
    }
  }
  if (mask.empty() || std::memchr(mask.data(), 0, mask.size()) == nullptr) {
    (accumulator.*add)(columns, rows);
    return;
  }
  const IndicesPtr kept = Indices::FromMask(mask.data(), mask.size());
  const auto ids = Indices::Make(kept->size());
  GatherValues(Layout::kInt32, rows.ids.data(), kept->data(), kept->size(), ids->data());
  (accumulator.*add)(SelectRows(columns, kept), GroupAssignment(*ids, rows.groups, false));
}

void SeenGroups::Add(const GroupAssignment& rows) {
  if (seen_.empty() && (rows.is_filling || rows.groups == all_below_)) {
    all_below_ = rows.groups;
    return;
  }
  if (seen_.empty()) seen_.assign(all_below_, 1);
  seen_.resize(rows.groups);
  uint8_t* seen = seen_.data();
  for (const uint32_t group : rows.ids) seen[group] = 1;
}

void SeenGroups::ApplyNulls(size_t first, Vector& vector) const {
  if (first + vector.size() <= all_below_) return;
  for (size_t i = 0; i < vector.size(); ++i) {
    const size_t group = first + i;
    const bool is_seen = group < all_below_ || (group < seen_.size() && seen_[group] != 0);
    if (!is_seen) vector.mutable_validity()[i] = 0;
  }
}

}  // namespace tammar::internal

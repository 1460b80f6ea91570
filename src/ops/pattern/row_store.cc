#include "ops/pattern/row_store.h"

#include <algorithm>
#include <numeric>

namespace tammar::internal::pattern {

RowStore::Stored::Stored(const Type& type) : flat(type) { Append(Column::Nulls(type, 1)); }

void RowStore::Stored::Append(const Column& column) {
  flat.Append(column);
  if (!column.type().is(TypeId::kNested) || column.size() == 0) return;
  segment_bytes += flat.bytes();
  segments.emplace_back(flat.Finish());
  segment_ends.push_back((segment_ends.empty() ? 0 : segment_ends.back()) + column.size());
}

Column RowStore::Stored::Gather(std::span<const Slot> slots) const {
  ColumnBuilder out(flat.type());
  if (segments.empty()) {
    const auto all =
        Vector::Borrow(flat.type(), flat.size(), flat.values<void>(), flat.validity(), nullptr);
    out.Append(Column(all), slots);
    return Column(out.Finish());
  }
  std::vector<uint32_t> order(slots.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](uint32_t i) { return slots[i]; });
  const auto places = Indices::Make(slots.size());
  for (size_t i = 0; i < order.size();) {
    const size_t segment =
        std::ranges::upper_bound(segment_ends, slots[order[i]]) - segment_ends.begin();
    const Slot first = segment == 0 ? 0 : segment_ends[segment - 1];
    std::vector<uint32_t> rows;
    for (; i < order.size() && slots[order[i]] < segment_ends[segment]; ++i) {
      places->data()[order[i]] = i;
      rows.push_back(slots[order[i]] - first);
    }
    out.Append(segments[segment], rows);
  }
  return {out.Finish(), places};
}

RowStore::RowStore(SchemaPtr schema, size_t note_bytes)
    : schema_(std::move(schema)), note_bytes_(note_bytes), notes_(note_bytes) {
  for (const Field& field : schema_->fields()) columns_.emplace_back(field.type);
}

size_t RowStore::bytes() const {
  size_t bytes = notes_.size();
  for (const Stored& column : columns_) bytes += column.flat.bytes() + column.segment_bytes;
  return bytes;
}

size_t RowStore::Derive(const ExprPtr& value) {
  columns_.emplace_back(derived_.emplace_back(std::vector{value}, *schema_).types()[0]);
  return columns_.size() - 1;
}

Slot RowStore::Append(const Batch& batch) {
  if (size_ + batch.rows > INT32_MAX) {
    Fail(Fault::kResources, "a pattern cannot keep more than ", INT32_MAX, " rows");
  }
  for (size_t i = 0; i < schema_->size(); ++i) columns_[i].Append(batch.columns[i]);
  for (size_t i = 0; i < derived_.size(); ++i) {
    Stored& column = columns_[schema_->size() + i];
    try {
      column.Append(derived_[i].Evaluate(batch)[0]);
    } catch (const Error&) {
      column.flat.AppendNulls(batch.rows);
    }
  }
  notes_.resize((size_ + batch.rows) * note_bytes_);
  const Slot first = size_;
  size_ += batch.rows;
  return first;
}

Column RowStore::Gather(size_t column, std::span<const Slot> slots) const {
  return columns_[column].Gather(slots);
}

Column RowStore::Read(const Term& term, std::span<const Slot> slots) const {
  if (term.kind == Term::Kind::kColumn) return Gather(schema_->IndexOf(term.column), slots);
  const auto exists = Vector::Make(TypeId::kBool, slots.size());
  std::ranges::transform(slots, exists->mutable_values<uint8_t>(),
                         [](Slot slot) { return slot != kNoRow; });
  return Column(exists);
}

void RowStore::Keep(std::span<const std::span<Slot>> lists) {
  Slots moved(size_);
  for (const std::span<Slot> list : lists) {
    for (const Slot slot : list) moved[slot] = 1;
  }
  moved[kNoRow] = kNoRow;
  Slots kept;
  for (Slot slot = 1; slot < size_; ++slot) {
    if (moved[slot] == 0) continue;
    kept.push_back(slot);
    moved[slot] = kept.size();
    for (size_t i = 0; i < note_bytes_; ++i) note(moved[slot], i) = note(slot, i);
  }
  for (const std::span<Slot> list : lists) {
    for (Slot& slot : list) slot = moved[slot];
  }
  for (Stored& column : columns_) {
    const Column rows = column.Gather(kept);
    column = Stored(rows.type());
    column.Append(rows);
  }
  size_ = kept.size() + 1;
  kept_ = size_;
  notes_.resize(size_ * note_bytes_);
}

void CheckRoom(const MemoryBudget& budget, size_t bytes) {
  // A small limit is meant to make operators spill, not to refuse a few batches.
  constexpr size_t kAlwaysAllowed = size_t{32} << 20;
  if (bytes <= std::max(budget.limit(), kAlwaysAllowed)) return;
  Fail(Fault::kResources, "the unfinished matches of a pattern take ", bytes,
       " bytes, which is more than memory_limit");
}

}  // namespace tammar::internal::pattern

#include "ops/ordered/row_store.h"

#include <numeric>

#include "core/builder.h"

namespace tammar::internal {

RowStore::RowStore(const SchemaPtr& schema) {
  BatchBuilder nulls(schema);
  nulls.AppendNulls(1);
  batches_.push_back(nulls.Finish());
}

RowStore::Ref RowStore::Add(Batch batch) {
  rows_ += batch.rows;
  bytes_ += batch.Bytes();
  batches_.push_back(std::move(batch));
  return Ref{batches_.size() - 1} << 32;
}

Batch RowStore::Gather(std::span<const Ref> refs) const {
  // The rows are copied batch by batch, and then put in the order of `refs` by a selection.
  std::vector<uint32_t> ends(batches_.size());
  for (const Ref ref : refs) ++ends[ref >> 32];
  std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), 0U);
  const auto places = Indices::Make(refs.size());
  Indices rows(refs.size());
  for (size_t i = 0; i < refs.size(); ++i) {
    uint32_t& next = ends[refs[i] >> 32];
    const uint32_t place = next;
    ++next;
    places->data()[i] = place;
    rows.data()[place] = static_cast<uint32_t>(refs[i]);
  }
  BatchBuilder copy(batches_[0].schema);
  copy.Reserve(refs.size());
  for (size_t batch = 0; batch < batches_.size(); ++batch) {
    const std::span wanted(rows.data() + copy.rows(), rows.data() + ends[batch]);
    if (!wanted.empty()) copy.Append(batches_[batch], wanted);
  }
  return copy.Finish().Select(places);
}

bool RowStore::IsWasteful(size_t refs, size_t batch_rows) const {
  constexpr size_t kSpareBatches = 16;
  constexpr size_t kSpareBytes = size_t{16} << 20;
  return rows_ > (3 * refs) + (kSpareBatches * batch_rows) ||
         bytes_ > (2 * kept_bytes_) + (refs * sizeof(Ref)) + kSpareBytes;
}

void RowStore::Keep(std::span<Ref> refs) {
  Batch kept = Gather(refs);
  batches_.resize(1);
  rows_ = 0;
  bytes_ = 0;
  Ref next = Add(std::move(kept));
  kept_bytes_ = bytes_;
  for (Ref& ref : refs) {
    if (ref != kNulls) ref = next;
    ++next;
  }
}

}  // namespace tammar::internal

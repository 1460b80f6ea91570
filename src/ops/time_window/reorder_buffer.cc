#include "ops/time_window/reorder_buffer.h"

#include <algorithm>

#include "graph/pending_input.h"
#include "ops/common/row_order.h"

namespace tammar::internal {
namespace {

Batch SortedByMark(const Batch& batch) {
  const VectorPtr times = batch.columns.end()[-2].Flat();
  const VectorPtr positions = batch.columns.back().Flat();
  const auto mark = [time = times->values<int64_t>(), position = positions->values<int64_t>()](
                        uint32_t row) { return Mark{time[row], position[row]}; };
  uint32_t row = 1;
  while (row < batch.rows && mark(row - 1) <= mark(row)) ++row;
  if (row >= batch.rows) return batch;
  const auto order = Indices::Sequence(0, batch.rows);
  std::stable_sort(order->begin(), order->end(),
                   [&](uint32_t a, uint32_t b) { return mark(a) < mark(b); });
  return batch.Select(order);
}

}  // namespace

void ReorderBuffer::Add(const Batch& rows, Mark bound) {
  const Batch sorted = SortedByMark(rows);
  const size_t step = RowsInBatch(run_.settings.batch_rows, RowBytes(sorted));
  for (size_t first = 0; first < sorted.rows; first += step) {
    Batch batch = sorted.Slice(first, std::min(step, sorted.rows - first));
    SortedBatch entry{MarkOfRow(batch, 0), MarkOfRow(batch, batch.rows - 1), std::move(batch)};
    if (entry.last > bound) Store(entry);
    batches_.push_back(std::move(entry));
    std::ranges::push_heap(batches_, std::greater(), &SortedBatch::first);
  }
}

void ReorderBuffer::Store(SortedBatch& entry) {
  const size_t held = reservation_.bytes();
  entry.stored.Append(std::exchange(entry.leaving, {}));
  if (reservation_.Resize(held + entry.stored.bytes())) return;
  SpillFilePtr file = file_.lock();
  if (!file) file = run_.NewSpillFile();
  file_ = file;
  entry.stored.Spill(file);
  reservation_.Resize(held);
}

Batch ReorderBuffer::TakeFirstBatch() {
  std::ranges::pop_heap(batches_, std::greater(), &SortedBatch::first);
  SortedBatch entry = std::move(batches_.back());
  batches_.pop_back();
  if (entry.leaving.schema) return std::move(entry.leaving);
  reservation_.Resize(reservation_.bytes() - entry.stored.bytes());
  return entry.stored.TakeAll();
}

Mark ReorderBuffer::Limit(Mark bound) const {
  return batches_.empty() ? bound : std::min(bound, batches_.front().first);
}

bool ReorderBuffer::Take(Mark bound, Batch& out) {
  constexpr size_t kMaxMerged = 16;
  if (batches_.empty() || batches_.front().first > bound) return false;
  std::vector<Batch> overlapping;
  Mark last;
  do {
    last = std::max(last, batches_.front().last);
    overlapping.push_back(TakeFirstBatch());
  } while (overlapping.size() < kMaxMerged && !batches_.empty() &&
           batches_.front().first < std::min(bound, last));
  out = overlapping.size() == 1 ? overlapping[0] : SortedByMark(Concatenate(overlapping));

  const Mark limit = Limit(bound);
  if (last <= limit) return true;
  size_t ready = 1;
  while (MarkOfRow(out, ready) <= limit) ++ready;
  Add(out.Slice(ready, out.rows - ready), limit);
  out = out.Slice(0, ready);
  return true;
}

}  // namespace tammar::internal

#include "ops/time_window/held_rows.h"

#include <algorithm>

#include "graph/pending_input.h"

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

void HeldRows::Add(const Batch& rows, Mark bound) {
  const Batch sorted = SortedByMark(rows);
  const size_t step = RowsInBatch(run_.settings.batch_rows, RowBytes(sorted));
  for (size_t first = 0; first < sorted.rows; first += step) {
    Batch batch = sorted.Slice(first, std::min(step, sorted.rows - first));
    Piece piece{MarkOfRow(batch, 0), MarkOfRow(batch, batch.rows - 1), std::move(batch)};
    if (piece.last > bound) Store(piece);
    pieces_.push_back(std::move(piece));
    std::ranges::push_heap(pieces_, std::greater(), &Piece::first);
  }
}

void HeldRows::Store(Piece& piece) {
  const size_t held = reservation_.bytes();
  piece.stored.Append(std::exchange(piece.leaving, {}));
  if (reservation_.Resize(held + piece.stored.bytes())) return;
  SpillFilePtr file = file_.lock();
  if (!file) file = run_.NewSpillFile();
  file_ = file;
  piece.stored.Spill(file);
  reservation_.Resize(held);
}

Batch HeldRows::TakeFirstPiece() {
  std::ranges::pop_heap(pieces_, std::greater(), &Piece::first);
  Piece piece = std::move(pieces_.back());
  pieces_.pop_back();
  if (piece.leaving.schema) return std::move(piece.leaving);
  reservation_.Resize(reservation_.bytes() - piece.stored.bytes());
  return piece.stored.TakeAll();
}

Mark HeldRows::Limit(Mark bound) const {
  return pieces_.empty() ? bound : std::min(bound, pieces_.front().first);
}

bool HeldRows::Take(Mark bound, Batch& out) {
  constexpr size_t kMostMerged = 16;
  if (pieces_.empty() || pieces_.front().first > bound) return false;
  std::vector<Batch> overlapping;
  Mark last;
  do {
    last = std::max(last, pieces_.front().last);
    overlapping.push_back(TakeFirstPiece());
  } while (overlapping.size() < kMostMerged && !pieces_.empty() &&
           pieces_.front().first < std::min(bound, last));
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

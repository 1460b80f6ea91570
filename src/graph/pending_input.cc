#include "graph/pending_input.h"

#include <algorithm>

#include "core/settings.h"

namespace tammar::internal {
namespace {

size_t AverageValueBytes(const Column& column) {
  const Layout layout = column.type().layout();
  if (layout != Layout::kString && layout != Layout::kArrow) return Width(layout);
  constexpr size_t kSampledStrings = 32;
  // Nested values are copied to be measured, so fewer of them are sampled.
  constexpr size_t kSampledNested = 8;
  const size_t count =
      std::min(column.size(), layout == Layout::kString ? kSampledStrings : kSampledNested);
  const auto sample = Indices::Make(count);
  for (size_t i = 0; i < count; ++i) sample->data()[i] = i * column.size() / count;
  return column.Select(sample).Bytes() / count;
}

}  // namespace

size_t RowBytes(const Batch& batch) {
  if (batch.rows == 0) return 0;
  size_t bytes = 0;
  for (const Column& column : batch.columns) bytes += AverageValueBytes(column);
  return bytes;
}

void PendingInput::Set(Batch batch) {
  const size_t row_bytes = batch.rows > 1 ? RowBytes(batch) : 0;
  // Allow some slack, so that a batch that was cut to size once is not cut again.
  const bool is_small = row_bytes * batch.rows <= kBatchBytes + kBatchBytes / 2;
  slice_rows_ = is_small ? batch.rows : RowsInBatch(batch.rows, row_bytes);
  batch_ = std::move(batch);
  taken_ = 0;
}

Batch PendingInput::Take(size_t max_rows) {
  const size_t count = std::min({max_rows, slice_rows_, batch_.rows - taken_});
  if (count == batch_.rows) return std::exchange(batch_, {});
  Batch slice = batch_.Slice(taken_, count);
  taken_ += count;
  if (!has_rows()) Set({});
  return slice;
}

}  // namespace tammar::internal

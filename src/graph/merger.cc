#include "graph/merger.h"

#include <algorithm>
#include <ranges>

namespace tammar::internal {

void Merger::Add(size_t run, Batch batch) {
  if (batch.rows > 0) runs_[run].batches.push_back(std::move(batch));
}

void Merger::AdvanceWatermark(size_t run, Mark mark) {
  runs_[run].watermark = std::max(runs_[run].watermark, mark);
}

std::optional<size_t> Merger::lagging() const {
  std::optional<size_t> found;
  for (size_t i = 0; i < runs_.size(); ++i) {
    const Mark least = found ? runs_[*found].watermark : Mark::End();
    if (runs_[i].batches.empty() && runs_[i].watermark < least) found = i;
  }
  return found;
}

Mark Merger::watermark() const {
  const std::optional<size_t> run = lagging();
  return run ? runs_[*run].watermark : Mark::End();
}

Mark Merger::MarkAt(const Batch& batch, size_t row) const {
  return {batch.columns[time_].At<int64_t>(row), batch.columns[position_].At<int64_t>(row)};
}

bool Merger::Precedes(const Batch& a, size_t i, const Batch& b, size_t j) const {
  const Mark x = MarkAt(a, i);
  const Mark y = MarkAt(b, j);
  const int order = tie_ && x.time == y.time ? tie_(a, i, b, j) : 0;
  return order == 0 ? x < y : order < 0;
}

// Takes from each run's first batch the rows that may be emitted. They reach up to the watermark,
// and up to the last row of the batch that ends first, since that run's next batch may follow
// closely.
std::vector<Batch> Merger::CutSafeRows() {
  Batch limit;
  for (const Run& run : runs_) {
    if (run.batches.empty()) continue;
    const Batch& batch = run.batches.front();
    if (!limit.schema) {
      time_ = batch.schema->IndexOf(kTimeColumn);
      position_ = batch.schema->IndexOf(kPositionColumn);
    }
    if (!limit.schema || Precedes(batch, batch.rows - 1, limit, limit.rows - 1)) limit = batch;
  }
  const Mark bound = watermark();
  std::vector<Batch> slices;
  for (Run& run : runs_) {
    if (run.batches.empty()) continue;
    const Batch& batch = run.batches.front();
    const auto rows = std::views::iota(run.taken, batch.rows);
    const auto is_safe = [&](size_t row) {
      return MarkAt(batch, row) <= bound && !Precedes(limit, limit.rows - 1, batch, row);
    };
    const size_t safe = std::ranges::partition_point(rows, is_safe) - rows.begin();
    if (safe > 0) slices.push_back(batch.Slice(run.taken, safe));
    run.taken += safe;
    if (run.taken < batch.rows) continue;
    run.batches.erase(run.batches.begin());
    run.taken = 0;
  }
  return slices;
}

// A bottom-up merge sort of row numbers, which begins with the slices as its sorted runs.
Batch Merger::Interleave(const std::vector<Batch>& slices) const {
  const Batch all = Concatenate(slices);
  const auto* times = all.columns[time_].vector()->values<int64_t>();
  const auto* positions = all.columns[position_].vector()->values<int64_t>();
  const auto precedes = [&](uint32_t a, uint32_t b) {
    if (times[a] != times[b]) return times[a] < times[b];
    return tie_ ? Precedes(all, a, all, b) : positions[a] < positions[b];
  };
  std::vector<size_t> starts = {0};
  for (const Batch& slice : slices) starts.push_back(starts.back() + slice.rows);
  auto order = Indices::Sequence(0, all.rows);
  auto spare = Indices::Make(all.rows);
  for (size_t width = 1; width < slices.size(); width *= 2) {
    const auto at = [&](size_t slice) {
      return order->data() + starts[std::min(slice, slices.size())];
    };
    for (size_t slice = 0; slice < slices.size(); slice += 2 * width) {
      std::merge(at(slice), at(slice + width), at(slice + width), at(slice + (2 * width)),
                 spare->data() + starts[slice], precedes);
    }
    std::swap(order, spare);
  }
  return all.Select(order);
}

bool Merger::Next(size_t max_rows, Batch& out) {
  if (merged_.rows == 0) {
    std::vector<Batch> slices = CutSafeRows();
    if (slices.empty()) {
      // If no run is lagging and yet rows are left, some run's marks do not ascend.
      const auto is_empty = [](const Run& run) { return run.batches.empty(); };
      if (!lagging() && !std::ranges::all_of(runs_, is_empty)) {
        Fail(Fault::kData,
             "streams that are merged are not in one order, as when an ENUM meets text; declare "
             "the types in new_schema");
      }
      return false;
    }
    merged_ = slices.size() == 1 ? std::move(slices[0]) : Interleave(slices);
  }
  out = merged_.Slice(given_, std::min(max_rows, merged_.rows - given_));
  given_ += out.rows;
  if (given_ == merged_.rows) {
    merged_ = {};
    given_ = 0;
  }
  return true;
}

}  // namespace tammar::internal

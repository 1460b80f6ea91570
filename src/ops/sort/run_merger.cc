#include "ops/sort/run_merger.h"

#include <algorithm>
#include <array>
#include <ranges>

namespace tammar::internal {
namespace {

constexpr size_t kRunBlockBytes = 32 << 10;
// The distance between the fences of a run in memory. On disk, each block ends in a fence.
constexpr size_t kBytesPerFence = 16 << 10;
constexpr size_t kMinRangeBytes = 1 << 20;

// Each fence keeps a row's keys in memory, so even long rows must be several to a fence.
size_t RowsPerFence(size_t bytes, size_t row_bytes, const RunContext& run) {
  constexpr size_t kMinRows = 16;
  return std::max(RowsInBatch(ScaleToBatches(kMinRows, run), 2 * row_bytes),
                  ScaleToBatches(bytes, run) / row_bytes);
}

}  // namespace

std::vector<Column> BatchOrder::KeysOf(const Batch& batch) const {
  std::vector<Column> keys;
  keys.reserve(columns.size());
  for (const size_t column : columns) keys.push_back(batch.columns[column]);
  return keys;
}

Batch BatchOrder::KeyBatchOf(const Batch& batch) const {
  std::vector<Field> fields;
  fields.reserve(columns.size());
  for (const size_t column : columns) {
    fields.push_back({Cat(fields.size()), batch.columns[column].type()});
  }
  return batch.Project(columns, MakeSchema(std::move(fields)));
}

Batch BatchOrder::Sort(const Batch& batch, size_t limit, const RunContext& run) const {
  const auto rows = SortRows(KeysOf(batch), orders, batch.rows, run);
  rows->Truncate(std::min(limit, batch.rows));
  return batch.Select(rows);
}

RunWriter::RunWriter(std::shared_ptr<SpillFile> file, size_t row_bytes, const BatchOrder& order,
                     const RunContext& run)
    : order_(order),
      block_rows_(RowsPerFence(kRunBlockBytes, row_bytes, run)),
      run_{.row_bytes = row_bytes, .file = std::move(file)} {}

void RunWriter::Write(const Batch& sorted) {
  std::vector<uint32_t> last_rows;
  for (size_t first = 0; first < sorted.rows; first += block_rows_) {
    const size_t count = std::min(block_rows_, sorted.rows - first);
    run_.blocks.push_back(run_.file->Write(sorted.Slice(first, count)));
    last_rows.push_back(first + count - 1);
  }
  const Batch keys = order_.KeyBatchOf(sorted);
  if (!fences_) fences_ = std::make_unique<BatchBuilder>(keys.schema);
  fences_->Append(keys, last_rows);
}

SortedRun RunWriter::Finish() {
  run_.fences = fences_->Finish();
  return std::move(run_);
}

RunMerger::RunMerger(std::vector<SortedRun> runs, const BatchOrder& order, const RunContext& run)
    : runs_(std::move(runs)), order_(order), run_(run) {
  for (const SortedRun& each : runs_) row_bytes_ = std::max(row_bytes_, each.row_bytes);
  if (runs_.size() == 1 && !runs_[0].file) {
    bounds_.emplace_back();
  } else if (!runs_.empty()) {
    CollectFences();
    ChooseBounds();
  }
}

size_t RunMerger::WorkingBytesOfRun(size_t row_bytes, const RunContext& run) {
  return 4 * std::max(3 * kRunBlockBytes, RowsPerFence(kRunBlockBytes, row_bytes, run) * row_bytes);
}

void RunMerger::CollectFences() {
  std::vector<Batch> keys;
  for (uint32_t number = 0; number < runs_.size(); ++number) {
    const SortedRun& run = runs_[number];
    first_fences_.push_back(fences_.size());
    size_t end = 0;
    const auto add = [&](size_t rows, size_t bytes) {
      end += rows;
      fences_.push_back({number, static_cast<uint32_t>(fences_.size()), end - 1, bytes});
    };
    for (const SpilledBatch& block : run.blocks) add(block.rows, block.bytes);
    std::vector<uint32_t> rows;
    const size_t stride = RowsPerFence(kBytesPerFence, run.row_bytes, run_);
    while (end < run.rows.rows) {
      const size_t count = std::min(stride, run.rows.rows - end);
      add(count, count * run.row_bytes);
      rows.push_back(end - 1);
    }
    keys.push_back(run.file ? run.fences : order_.KeyBatchOf(run.rows).Select(Indices::Copy(rows)));
    // Each range costs a search of every run, and an extra block of each run on disk. So the more
    // runs there are, the larger a range must be.
    range_bytes_ += std::max(run.file ? 3 * kRunBlockBytes : kBytesPerFence,
                             fences_[first_fences_.back()].bytes);
  }
  range_bytes_ = ScaleToBatches(std::max(range_bytes_, kMinRangeBytes), run_);
  fence_keys_ = Concatenate(keys);
  // Keys can be long, so the runs drop their own copies of the fences and share this one.
  for (size_t number = 0; number < runs_.size(); ++number) {
    SortedRun& run = runs_[number];
    if (run.file) run.fences = fence_keys_.Slice(first_fences_[number], run.blocks.size());
  }
}

void RunMerger::ChooseBounds() {
  const IndicesPtr sorted = SortRows(fence_keys_.columns, order_.orders, fences_.size(), run_);
  size_t bytes = 0;
  for (size_t i = 0; i < sorted->size(); ++i) {
    const Fence& fence = fences_[(*sorted)[i]];
    bytes += fence.bytes;
    if (bytes < range_bytes_ && i + 1 < sorted->size()) continue;
    bounds_.push_back(fence);
    bytes = 0;
  }
}

template <class RowOf>
size_t RunMerger::CountUpTo(const Fence& bound, size_t run, std::span<const Column> keys,
                            size_t count, RowOf row_of) const {
  const auto is_within = [&](uint32_t i) {
    if (run == bound.run) return row_of(i) <= bound.row;
    const int order = CompareRows(keys, i, fence_keys_.columns, bound.key, order_.orders);
    return order != 0 ? order < 0 : run < bound.run;
  };
  const auto all = std::views::iota(0U, static_cast<uint32_t>(count));
  return std::ranges::partition_point(all, is_within) - all.begin();
}

void RunMerger::TakeSlice(size_t range, size_t run, const Batch& rows, size_t first_row,
                          std::vector<Batch>& slices) const {
  const std::vector<Column> keys = order_.KeysOf(rows);
  const auto count_up_to = [&](const Fence& bound) {
    return CountUpTo(bound, run, keys, rows.rows, [&](size_t i) { return first_row + i; });
  };
  const size_t begin = range == 0 ? 0 : count_up_to(bounds_[range - 1]);
  const size_t end = count_up_to(bounds_[range]);
  if (begin < end) slices.push_back(rows.Slice(begin, end - begin));
}

void RunMerger::ReadSlices(size_t range, size_t run, std::vector<Batch>& slices) const {
  const SortedRun& source = runs_[run];
  const auto last_row = [&](size_t block) { return fences_[first_fences_[run] + block].row; };
  const auto blocks_up_to = [&](const Fence& bound) {
    return CountUpTo(bound, run, source.fences.columns, source.blocks.size(), last_row);
  };
  const size_t end = std::min(blocks_up_to(bounds_[range]) + 1, source.blocks.size());
  for (size_t block = range == 0 ? 0 : blocks_up_to(bounds_[range - 1]); block < end; ++block) {
    const Batch rows = source.file->Read(source.blocks[block]);
    TakeSlice(range, run, rows, last_row(block) + 1 - rows.rows, slices);
  }
}

// The slices are radix-sorted together, which is faster than a heap that compares row by row.
Batch RunMerger::Merge(size_t range) const {
  if (fences_.empty()) return runs_[0].rows;
  std::vector<Batch> slices;
  for (size_t run = 0; run < runs_.size(); ++run) {
    if (runs_[run].file) {
      ReadSlices(range, run, slices);
    } else {
      TakeSlice(range, run, runs_[run].rows, 0, slices);
    }
  }
  if (slices.size() == 1) return slices[0];
  const Batch rows = Concatenate(slices);
  slices.clear();
  return order_.Sort(rows, SIZE_MAX, run_);
}

}  // namespace tammar::internal

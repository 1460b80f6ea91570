// Reads a column that is not nested, and skips the pages in which no row is selected.
#include <algorithm>
#include <numeric>

#include "io/parquet/chunk_values.h"

namespace tammar::internal::pq {
namespace {

// A page stores no value for a null, so this maps the positions of rows to those of values:
//
//   row    0  1  2  3  4
//   level  1  0  1  1  0     The rows 1, 2 and 3 select the values 1 and 2,
//   value  0  -  1  2  -     and have the validity 0, 1, 1.
class NullMap {
 public:
  NullMap(HybridDecoder levels, uint32_t defined_level)
      : levels_(std::move(levels)), defined_level_(defined_level) {}

  // Returns the values of those `rows` that are not null, and sets `valid` for each row. The result
  // lasts until the next call.
  Selection ValuesOf(const Selection& rows, uint8_t* valid) {
    constexpr size_t kSkipStep = 4096;
    while (next_row_ < rows[0]) CountValues(std::min(kSkipStep, rows[0] - next_row_));
    const size_t first_value = next_value_;
    const size_t span = rows.back() + 1 - next_row_;
    uint32_t* levels = CountValues(span);
    if (rows.offsets == nullptr) {
      std::copy_n(levels, span, valid);
      return {first_value, nullptr, next_value_ - first_value};
    }
    // Each level becomes the count of values before its row, with the level as the low bit.
    for (uint32_t row = 0, before = 0; row < span; ++row) {
      const uint32_t level = levels[row];
      levels[row] = 2 * before + level;
      before += level;
    }
    auto* offsets = offsets_.Scratch<uint32_t>(rows.size);
    size_t count = 0;
    for (size_t i = 0; i < rows.size; ++i) {
      const uint32_t entry = levels[rows.offsets[i] - rows.offsets[0]];
      valid[i] = entry % 2;
      offsets[count] = entry / 2;
      count += entry % 2;
    }
    return {first_value, offsets, count};
  }

 private:
  // Advances by `rows` rows. Returns 1 for each of them that has a value, and 0 for each null.
  uint32_t* CountValues(size_t rows) {
    auto* levels = scratch_.Scratch<uint32_t>(rows);
    levels_.Read({.first = next_row_, .size = rows}, levels);
    if (defined_level_ > 1) {
      std::transform(levels, levels + rows, levels,
                     [defined = defined_level_](uint32_t level) { return level == defined; });
    }
    next_row_ += rows;
    next_value_ += std::accumulate(levels, levels + rows, uint32_t{0});
    return levels;
  }

  HybridDecoder levels_;
  uint32_t defined_level_;
  size_t next_row_ = 0;
  size_t next_value_ = 0;
  Buffer scratch_;
  Buffer offsets_;
};

class FlatReader : public ColumnReader {
 public:
  FlatReader(std::unique_ptr<ChunkValues> values, int defined_level)
      : values_(std::move(values)), defined_level_(defined_level) {}

  Column Read(const Selection& rows) override {
    ChunkValues::Output out{.size = rows.size};
    for (size_t done = 0; done < rows.size;) {
      if (rows[done] >= values_->page_end()) SeekPage(rows[done]);
      const Selection in_page = RowsInPage(rows, done);
      const Selection values = nulls_ ? nulls_->ValuesOf(in_page, out.ValidityFrom(done)) : in_page;
      values_->Read(values, in_page.size, done, out);
      done += in_page.size;
    }
    return values_->Finish(std::move(out));
  }

 private:
  void SeekPage(size_t row) {
    nulls_.reset();
    HybridDecoder levels = values_->SeekPage(row).definitions;
    const size_t rows = values_->page_end() - values_->page_first();
    if (defined_level_ > 0 && !levels.StartsWithRun(defined_level_, rows)) {
      nulls_.emplace(std::move(levels), defined_level_);
    }
  }

  // Returns those of `rows`, from number `done` on, that lie in the current page. Their positions
  // count from the page's start.
  Selection RowsInPage(const Selection& rows, size_t done) const {
    const size_t first = values_->page_first();
    const size_t end = values_->page_end();
    if (rows.offsets == nullptr) {
      return {rows[done] - first, nullptr, std::min(rows.size - done, end - rows[done])};
    }
    const uint32_t* from = rows.offsets + done;
    const uint32_t* to = std::lower_bound(from, rows.offsets + rows.size, end - rows.first);
    return {rows.first - first, from, static_cast<size_t>(to - from)};
  }

  std::unique_ptr<ChunkValues> values_;
  uint32_t defined_level_;
  std::optional<NullMap> nulls_;  // Unset if the current page has no null.
};

}  // namespace

std::unique_ptr<ColumnReader> OpenFlatReader(const OpenGroup& group, const FileColumn& column) {
  auto values = ChunkValues::Open(group, column);
  return values ? std::make_unique<FlatReader>(std::move(values), column.defined_level) : nullptr;
}

}  // namespace tammar::internal::pq

// Reads a column that is not nested, and skips the pages in which no row is selected.
#include <algorithm>
#include <bit>

#include "core/bitmap.h"
#include "core/cpu.h"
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
    constexpr size_t kSkipStep = size_t{1} << 16;
    while (next_row_ < rows[0]) Advance(std::min(kSkipStep, rows[0] - next_row_));
    const size_t first_value = next_value_;
    Advance(rows.back() + 1 - next_row_);
    if (rows.offsets == nullptr) {
      UnpackBits(has_value_.as<uint8_t>(), 0, rows.size, valid);
      return {first_value, nullptr, next_value_ - first_value};
    }
    auto* offsets = offsets_.Scratch<uint32_t>(rows.size);
    const size_t count =
        Vectorized([=, words = has_value_.as<uint64_t>(), before = values_before_.as<uint32_t>()] {
          size_t found = 0;
          for (size_t i = 0, start = rows.offsets[0]; i < rows.size; ++i) {
            const size_t row = rows.offsets[i] - start;
            // This drops the bits of later rows, and leaves the row's own as the highest.
            const uint64_t up_to_row = words[row / 64] << (63 - row % 64);
            offsets[found] = before[row / 64] + std::popcount(up_to_row << 1);
            valid[i] = up_to_row >> 63;
            found += up_to_row >> 63;
          }
          return found;
        });
    return {first_value, offsets, count};
  }

 private:
  // Moves on by `rows` rows, and describes them in `has_value_` and `values_before_`.
  void Advance(size_t rows) {
    const size_t size = rows / 64 + 2;
    auto* words = has_value_.Scratch<uint64_t>(size);
    auto* before = values_before_.Scratch<uint32_t>(size);
    levels_.MarkEqual(next_row_, rows, defined_level_, words);
    next_row_ += rows;
    next_value_ += Vectorized([=] {
      uint32_t values = 0;
      for (size_t i = 0; i < size; ++i) {
        before[i] = values;
        values += std::popcount(words[i]);
      }
      return values;
    });
  }

  HybridDecoder levels_;
  uint32_t defined_level_;
  size_t next_row_ = 0;
  size_t next_value_ = 0;
  Buffer has_value_;      // A bit for each row, in words of 64.
  Buffer values_before_;  // For each word, the bits that are set in those before it.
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

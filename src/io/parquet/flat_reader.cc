#include <arrow/memory_pool.h>

#include <algorithm>
#include <numeric>

#include "core/buffer_pool.h"
#include "core/builder.h"
#include "core/cpu.h"
#include "io/parquet/column_reader.h"
#include "io/parquet/delta_decoder.h"
#include "io/parquet/hybrid_decoder.h"
#include "io/parquet/page_cursor.h"

namespace tammar::internal::pq {
namespace {

// Turns the rows of a page that has nulls into positions among its values.
class NullMap {
 public:
  explicit NullMap(HybridDecoder levels) : levels_(std::move(levels)) {}

  // Sets `valid` for each of `rows`. The result lasts until the next call.
  Picks ValuesOf(const Picks& rows, uint8_t* valid) {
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
  uint32_t* CountValues(size_t rows) {
    auto* levels = scratch_.Scratch<uint32_t>(rows);
    levels_.Read({.first = next_row_, .size = rows}, levels);
    next_row_ += rows;
    next_value_ += std::accumulate(levels, levels + rows, uint32_t{0});
    return levels;
  }

  HybridDecoder levels_;
  size_t next_row_ = 0;
  size_t next_value_ = 0;
  Buffer scratch_;
  Buffer offsets_;
};

// Moves the first `count` values to the valid ones of `rows` slots, and puts `null` in the others.
template <class T>
void Spread(T* values, size_t count, const uint8_t* valid, size_t rows, const T null) {
  while (count < rows) {
    --rows;
    count -= valid[rows];
    const std::array<const T*, 2> choices = {&null, values + count};
    values[rows] = *choices[valid[rows]];
  }
}

void CheckCodes(const uint32_t* codes, size_t count, size_t entries) {
  const uint32_t greatest = Vectorized([=] {
    uint32_t most = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; ++i) most = std::max(most, codes[i]);
    return most;
  });
  if (count > 0 && greatest >= entries) Fail(Fault::kData, "a code lies outside its dictionary");
}

VectorPtr WithNullEntry(const VectorPtr& entries) {
  const size_t size = entries->size();
  const size_t width = Width(entries->type().layout());
  auto result = Vector::Make(entries->type(), size + 1);
  std::memcpy(result->mutable_values<char>(), entries->values<char>(), size * width);
  std::memset(result->mutable_values<char>() + size * width, 0, width);
  result->mutable_validity()[size] = 0;
  if (entries->type().layout() == Layout::kString) result->Retain(entries);
  result->MarkDictionary();
  return result;
}

class FlatReader : public ColumnReader {
 public:
  FlatReader(const Storage& storage, std::unique_ptr<PageCursor> pages, const OpenGroup& group)
      : storage_(storage),
        pages_(std::move(pages)),
        run_(group.run),
        group_rows_(group.file.group_rows()[group.index]),
        large_page_(*group.run.memory, meter_) {}

  Column Read(const Picks& rows) override {
    Output out{.size = rows.size};
    for (size_t done = 0; done < rows.size;) {
      if (rows[done] >= page_end_) SeekPage(rows[done]);
      const Picks part = PartInPage(rows, done);
      ReadPart(part, done, out);
      done += part.size;
    }
    return Finish(std::move(out));
  }

 private:
  // Rows from dictionary pages go to `codes` and others to `values`, each made when first needed.
  struct Output {
    size_t size;
    std::shared_ptr<Indices> codes;
    std::vector<std::pair<size_t, size_t>> coded_ranges;
    std::shared_ptr<Vector> values;
    Buffer validity;
  };

  void SeekPage(size_t row) {
    plain_.reset();
    nulls_.reset();
    codes_ = {};
    // The allocator would keep the last page for a while, beside the next.
    if (large_page_.bytes() > run_.memory->limit() / 8) BufferPool().ReleaseUnused();
    PageHeader page;
    while (row >= page_end_) {
      run_.CheckCancelled();
      page = pages_->Next();
      if (page.kind != PageHeader::Kind::kDictionary) {
        page_first_ = std::exchange(page_end_, page_end_ + page.count);
      } else if (std::exchange(dictionary_page_, page)) {
        Fail(Fault::kData, "a row group has two dictionaries");
      }
    }
    PageBody body = pages_->Load(page);
    // Most pages have 1 MiB at most, but DuckDB's can have 100.
    // The batches that are copied out of such a page take room too.
    large_page_.Resize(body.values.size > kBatchBytes ? body.values.size + 2 * kBatchBytes : 0);
    if (body.levels) {
      HybridDecoder levels(std::move(*body.levels), 1);
      if (!levels.StartsWithRun(1, page.count)) nulls_.emplace(std::move(levels));
    }
    StartValues(page.encoding, std::move(body.values));
  }

  void StartValues(PageEncoding encoding, Bytes bytes) {
    const bool is_bits = storage_.physical == Physical::kBit;
    const bool is_integer =
        storage_.physical == Physical::kInt32 || storage_.physical == Physical::kInt64;
    const bool has_deltas = encoding == PageEncoding::kDeltas;
    if (encoding == (is_bits ? PageEncoding::kCodes : PageEncoding::kRuns) ||
        (has_deltas && !is_integer)) {
      Fail(Fault::kData, "a page's encoding does not suit its type");
    }
    if (has_deltas) bytes = DeltasToPlain(std::move(bytes), storage_.width, group_rows_);
    if (has_deltas || (!is_bits && encoding == PageEncoding::kPlain)) {
      plain_.emplace(storage_, std::move(bytes));
      return;
    }
    if (!dictionary_) LoadDictionary();
    if (bytes.size == 0) return;  // Every row is null.
    unsigned width = 1;
    if (encoding == PageEncoding::kPlain) {
      codes_ = HybridDecoder::OfBits(bytes);
    } else if (encoding == PageEncoding::kRuns) {
      codes_ = HybridDecoder(TakePrefixed(bytes), width);
    } else {
      width = *bytes.Take(1).data;
      codes_ = HybridDecoder(std::move(bytes), width);
    }
    checks_codes_ = (size_t{1} << width) > entries_;
  }

  // Booleans are read as codes of the entries false and true.
  void LoadDictionary() {
    std::shared_ptr<Vector> entries;
    if (storage_.physical == Physical::kBit) {
      entries = Vector::Make(storage_.type, 2);
      std::iota(entries->mutable_values<uint8_t>(), entries->mutable_values<uint8_t>() + 2, 0);
    } else {
      if (!dictionary_page_) Fail(Fault::kData, "a row group's dictionary is missing");
      entries = PlainDecoder(storage_, pages_->Load(*dictionary_page_).values)
                    .ReadAll(dictionary_page_->count);
    }
    entries->MarkDictionary();
    entries_ = entries->size();
    dictionary_ = std::move(entries);
  }

  // Those of `rows`, from number `done` on, that the current page holds, counted from its start.
  Picks PartInPage(const Picks& rows, size_t done) const {
    if (rows.offsets == nullptr) {
      return {rows[done] - page_first_, nullptr,
              std::min(rows.size - done, page_end_ - rows[done])};
    }
    const uint32_t* begin = rows.offsets + done;
    const uint32_t* end = std::lower_bound(begin, rows.offsets + rows.size, page_end_ - rows.first);
    return {rows.first - page_first_, begin, static_cast<size_t>(end - begin)};
  }

  void ReadPart(const Picks& rows, size_t at, Output& out) {
    Picks values = rows;
    uint8_t* valid = nullptr;
    if (nulls_) {
      if (!out.validity) std::fill_n(out.validity.Scratch<uint8_t>(out.size), out.size, 1);
      valid = out.validity.as<uint8_t>() + at;
      values = nulls_->ValuesOf(rows, valid);
    }
    if (plain_) {
      if (!out.values) out.values = Vector::Make(storage_.type, out.size);
      ReadPlain(values, *out.values, at);
      VisitLayout(storage_.type.layout(), [&]<class T>() {
        Spread(out.values->mutable_values<T>() + at, values.size, valid, rows.size, T{});
      });
      return;
    }
    if (!out.codes) out.codes = Indices::Make(out.size);
    uint32_t* codes = out.codes->data() + at;
    codes_.Read(values, codes);
    if (checks_codes_) CheckCodes(codes, values.size, entries_);
    if (values.size < rows.size && dictionary_->size() == entries_) {
      dictionary_ = WithNullEntry(dictionary_);
    }
    Spread(codes, values.size, valid, rows.size, static_cast<uint32_t>(entries_));
    out.coded_ranges.emplace_back(at, rows.size);
  }

  void ReadPlain(const Picks& values, Vector& out, size_t at) {
    if (large_page_.bytes() == 0 || storage_.type.layout() != Layout::kString) {
      return plain_->Read(values, out, at);
    }
    // Strings that point into the page would keep all of it while the next one is loaded.
    const std::shared_ptr<Vector> borrowed = Vector::Make(storage_.type, values.size);
    plain_->Read(values, *borrowed, 0);
    ColumnBuilder copy(storage_.type);
    copy.Append(Column(borrowed));
    const VectorPtr owned = copy.Finish();
    std::copy_n(owned->values<StringView>(), values.size, out.mutable_values<StringView>() + at);
    out.Retain(owned);
  }

  Column Finish(Output out) const {
    if (!out.values) return {dictionary_, std::move(out.codes)};
    const Layout layout = storage_.type.layout();
    for (const auto& [at, size] : out.coded_ranges) {
      GatherValues(layout, dictionary_->values<void>(), out.codes->data() + at, size,
                   out.values->mutable_values<char>() + at * Width(layout));
    }
    if (out.codes && layout == Layout::kString) out.values->Retain(dictionary_);
    if (out.validity && std::memchr(out.validity.as(), 0, out.size) != nullptr) {
      std::memcpy(out.values->mutable_validity(), out.validity.as(), out.size);
    }
    return Column(std::move(out.values));
  }

  const Storage& storage_;
  std::unique_ptr<PageCursor> pages_;
  RunContext& run_;
  size_t group_rows_;
  MemoryMeter meter_;
  Reservation large_page_;
  std::optional<PageHeader> dictionary_page_;
  VectorPtr dictionary_;  // Gains a null entry with the first null row.
  size_t entries_ = 0;    // Without that entry.

  // The current page. Its values come from `plain_` if that is set, else from `codes_`.
  size_t page_first_ = 0;
  size_t page_end_ = 0;
  std::optional<NullMap> nulls_;
  std::optional<PlainDecoder> plain_;
  HybridDecoder codes_;
  bool checks_codes_ = true;
};

}  // namespace

std::unique_ptr<ColumnReader> OpenFlatReader(const OpenGroup& group, size_t column) {
  const Storage* storage = group.file.storage(column);
  if (storage == nullptr) return nullptr;
  auto pages = PageCursor::Open(group, group.file.leaves(column)[0]);
  return pages ? std::make_unique<FlatReader>(*storage, std::move(pages), group) : nullptr;
}

}  // namespace tammar::internal::pq

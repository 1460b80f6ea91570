#include "io/parquet/page_index.h"

#include <arrow/io/memory.h>
#include <parquet/bloom_filter.h>
#include <parquet/metadata.h>
#include <parquet/page_index.h>

#include <algorithm>

#include "core/arrow_status.h"

namespace tammar::internal::pq {
namespace {

std::unique_ptr<parquet::ColumnChunkMetaData> LocalChunk(const ParquetFile& file, int group,
                                                         const FileColumn& column) {
  if (!column.storage || !file.is_local()) return nullptr;
  try {
    auto chunk = file.metadata()->RowGroup(group)->ColumnChunk(column.leaves[0]);
    return chunk->crypto_metadata() ? nullptr : std::move(chunk);
  } catch (const parquet::ParquetException&) {
    return nullptr;  // Reading the chunk fails too, and says why.
  }
}

std::shared_ptr<arrow::Buffer> ReadIndex(const ParquetFile& file, int64_t offset, int64_t length,
                                         arrow::io::RandomAccessFile& input) {
  if (offset < 0 || length < 0 || length > file.location().size - offset) {
    Fail(Fault::kData, "an index lies outside the file");
  }
  return Unwrap(input.ReadAt(offset, length, /*allow_short_read=*/false), Fault::kData);
}

IndexedPages DecodePageIndex(const ParquetFile& file, const FileColumn& column, size_t rows,
                             const parquet::ColumnIndex& bounds,
                             const parquet::OffsetIndex& offsets) {
  IndexedPages pages;
  for (const parquet::PageLocation& page : offsets.page_locations()) {
    pages.starts.push_back(page.first_row_index);
  }
  const size_t count = pages.starts.size();
  pages.starts.push_back(rows);
  const bool is_whole = pages.starts[0] == 0 && std::ranges::is_sorted(pages.starts) &&
                        bounds.null_pages().size() == count &&
                        bounds.encoded_min_values().size() == count &&
                        bounds.encoded_max_values().size() == count;
  if (!is_whole) return {};
  for (size_t i = 0; i < count; ++i) {
    ChunkStatistics& page = pages.statistics.emplace_back();
    const size_t page_rows = pages.starts[i + 1] - pages.starts[i];
    if (!bounds.null_pages()[i]) {
      file.DecodeBounds(column, bounds.encoded_min_values()[i], bounds.encoded_max_values()[i],
                        page);
    } else if (bounds.has_null_counts() &&
               static_cast<size_t>(bounds.null_counts().at(i)) == page_rows) {
      // Some writers call a page null if it merely has no statistics, so the count must agree.
      page.nulls = page_rows;
    }
  }
  return pages;
}

// Hashes the bytes that the PLAIN encoding gives `value`. Returns nothing for floats and for
// decimals that are stored as bytes, which are not looked up.
std::optional<uint64_t> BloomHash(const parquet::BloomFilter& filter, const Storage& storage,
                                  const Value& value) {
  if (storage.physical == Physical::kInt32) {
    return filter.Hash(static_cast<int32_t>(value.integer()));
  }
  if (storage.physical == Physical::kInt64) {
    return filter.Hash(static_cast<int64_t>(value.integer()));
  }
  if (storage.type.layout() != Layout::kString) return std::nullopt;
  return filter.Hash(std::string_view(value.text()));
}

}  // namespace

bool HasPageIndex(const ParquetFile& file, int group, const FileColumn& column) {
  const auto chunk = LocalChunk(file, group, column);
  return chunk && chunk->GetColumnIndexLocation() && chunk->GetOffsetIndexLocation();
}

IndexedPages ReadPageIndex(const ParquetFile& file, int group, const FileColumn& column,
                           arrow::io::RandomAccessFile& input) {
  if (!HasPageIndex(file, group, column)) return {};
  const auto chunk = LocalChunk(file, group, column);
  const auto read = [&](const std::optional<parquet::IndexLocation>& place) {
    return ReadIndex(file, place.value().offset, place.value().length, input);
  };
  try {
    const parquet::ReaderProperties properties;
    const auto bounds = read(chunk->GetColumnIndexLocation());
    const auto offsets = read(chunk->GetOffsetIndexLocation());
    const parquet::ColumnDescriptor& leaf = *file.metadata()->schema()->Column(column.leaves[0]);
    return DecodePageIndex(
        file, column, file.group_rows()[group],
        *parquet::ColumnIndex::Make(leaf, bounds->data(), bounds->size(), properties),
        *parquet::OffsetIndex::Make(offsets->data(), offsets->size(), properties));
  } catch (const std::exception&) {
    return {};
  }
}

// In random order, all pages but the shortest span nearly the same values.
bool AreClustered(const IndexedPages& pages) {
  const Value* greatest_min = nullptr;
  const Value* least_max = nullptr;
  for (const ChunkStatistics& page : pages.statistics) {
    if (page.nulls) return true;
    if (page.min.is_null()) continue;
    if (greatest_min == nullptr || *greatest_min < page.min) greatest_min = &page.min;
    if (least_max == nullptr || page.max < *least_max) least_max = &page.max;
  }
  return greatest_min != nullptr && *least_max < *greatest_min;
}

bool HasBloomFilter(const ParquetFile& file, int group, const FileColumn& column) {
  const auto chunk = LocalChunk(file, group, column);
  return chunk && chunk->bloom_filter_offset();
}

bool BloomFilterMayHold(const ParquetFile& file, int group, const FileColumn& column,
                        std::span<const Value> values, arrow::io::RandomAccessFile& input) {
  const auto chunk = LocalChunk(file, group, column);
  const std::optional<int64_t> offset = chunk ? chunk->bloom_filter_offset() : std::nullopt;
  if (!offset || *offset < 0 || *offset >= file.location().size) return true;
  try {
    // Early writers do not give the length.
    const std::shared_ptr<arrow::io::RandomAccessFile> borrowed(&input, [](auto* /*file*/) {});
    const auto stream = Unwrap(
        arrow::io::RandomAccessFile::GetStream(borrowed, *offset, file.location().size - *offset));
    const auto filter = parquet::BlockSplitBloomFilter::Deserialize(
        parquet::ReaderProperties(), stream.get(), chunk->bloom_filter_length());
    return std::ranges::any_of(values, [&](const Value& value) {
      const std::optional<uint64_t> hash = BloomHash(filter, *column.storage, value);
      return !hash || filter.FindHash(*hash);
    });
  } catch (const std::exception&) {
    return true;
  }
}

}  // namespace tammar::internal::pq

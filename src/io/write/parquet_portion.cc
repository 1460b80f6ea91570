#include "io/write/parquet_portion.h"

#include <arrow/io/memory.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>
#include <parquet/statistics.h>

#include "core/arrow_status.h"

namespace tammar::internal {

EncodedChunk EncodedChunk::In(std::string_view file, const parquet::ColumnChunkMetaData& metadata) {
  const int64_t data = metadata.data_page_offset();
  const int64_t start = metadata.has_dictionary_page() ? metadata.dictionary_page_offset() : data;
  EncodedChunk chunk{std::string(file.substr(start, metadata.total_compressed_size())), start, data,
                     metadata.num_values(), metadata.total_uncompressed_size()};
  for (const parquet::PageEncodingStats& kind : metadata.encoding_stats()) {
    const bool is_dictionary = kind.page_type == parquet::PageType::DICTIONARY_PAGE;
    auto& pages = is_dictionary ? chunk.dictionary_pages : chunk.data_pages;
    pages[kind.encoding] += kind.count;
  }
  if (const auto statistics = metadata.encoded_statistics()) {
    if (statistics->has_min) chunk.min = statistics->min();
    if (statistics->has_max) chunk.max = statistics->max();
    if (statistics->has_null_count) chunk.nulls = statistics->null_count;
  }
  return chunk;
}

parquet::Compression::type ParquetCodec(const std::string& compression) {
  if (compression == "none") return arrow::Compression::UNCOMPRESSED;
  if (compression == "lz4") return arrow::Compression::LZ4;
  return Unwrap(arrow::util::Codec::GetCompressionType(compression));
}

std::shared_ptr<parquet::FileMetaData> FooterOf(std::string_view file) {
  return parquet::ReadMetaData(
      std::make_shared<arrow::io::BufferReader>(std::make_shared<arrow::Buffer>(file)));
}

}  // namespace tammar::internal

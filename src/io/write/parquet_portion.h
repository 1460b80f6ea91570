// A portion of a Parquet file is one row group, in a form that can be placed at any offset.
#pragma once

#include <arrow/io/interfaces.h>
#include <arrow/result.h>
#include <parquet/types.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace parquet {
class ColumnChunkMetaData;
class FileMetaData;
}  // namespace parquet

namespace tammar::internal {

/// One column chunk with its metadata.
struct EncodedChunk {
  /// Copies the pages that `metadata` describes out of `file`. The Bloom filter and the indexes
  /// stay empty.
  static EncodedChunk In(std::string_view file, const parquet::ColumnChunkMetaData& metadata);

  /// A dictionary page comes first, if there is one.
  std::string pages;
  /// The offset at which the pages began when `data_offset` and `offset_index` were computed.
  int64_t start = 0;
  int64_t data_offset = 0;
  int64_t values = 0;
  int64_t uncompressed_bytes = 0;
  std::map<parquet::Encoding::type, int32_t> dictionary_pages;
  std::map<parquet::Encoding::type, int32_t> data_pages;
  std::optional<std::string> min;
  std::optional<std::string> max;
  std::optional<int64_t> nulls;
  /// Each of these three is empty if the chunk has none.
  std::string bloom_filter;
  std::string column_index;
  std::string offset_index;
};

struct ParquetPortion {
  /// The schema, as a whole Parquet file without rows.
  std::string schema;
  int64_t rows = 0;
  /// One for each leaf, unless there are no rows.
  std::vector<EncodedChunk> chunks;
};

/// Returns the codec for one of the names in WriteOptions.
parquet::Compression::type ParquetCodec(const std::string& compression);

std::shared_ptr<parquet::FileMetaData> FooterOf(std::string_view file);

class StringOutput : public arrow::io::OutputStream {
 public:
  using OutputStream::Write;
  arrow::Status Write(const void* data, int64_t size) override {
    bytes.append(static_cast<const char*>(data), size);
    return arrow::Status::OK();
  }
  arrow::Result<int64_t> Tell() const override { return std::ssize(bytes); }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

  std::string bytes;
};

/// Returns the bytes that `object.WriteTo` writes.
template <class T>
std::string Serialized(const T& object) {
  StringOutput output;
  object.WriteTo(&output);
  return std::move(output.bytes);
}

}  // namespace tammar::internal

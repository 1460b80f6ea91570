// The fallback for columns whose type or encoding our own decoders lack. Arrow decodes them.
#include <arrow/array/array_base.h>
#include <arrow/chunked_array.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>

#include "core/arrow_bridge.h"
#include "core/arrow_status.h"
#include "core/builder.h"
#include "io/parquet/column_reader.h"

namespace tammar::internal::pq {
namespace {

class ArrowReader : public ColumnReader {
 public:
  ArrowReader(const OpenGroup& group, size_t column)
      : type_(group.file.schema()[column].type), run_(group.run) {
    const auto metadata = group.file.metadata()->Subset({group.index});
    parquet::ReaderProperties properties;
    properties.enable_buffered_stream();
    properties.set_page_checksum_verification(true);
    file_ = Unwrap(parquet::arrow::FileReader::Make(
        arrow::default_memory_pool(),
        parquet::ParquetFileReader::Open(group.input, properties, metadata), ArrowProperties()));
    Check(file_->GetColumn(static_cast<int>(column), &column_));
    if (!column_) Fail(Fault::kData, "it has no values");
    declared_ = file_->manifest().schema_fields[column].field->type();
    for (const int leaf : group.file.column(column).leaves) {
      run_.bytes_read += metadata->RowGroup(0)->ColumnChunk(leaf)->total_compressed_size();
    }
  }

  Column Read(const Selection& rows) override {
    constexpr size_t kSkipStep = 8192;
    while (next_row_ < rows[0]) Decode(std::min(kSkipStep, rows[0] - next_row_));
    Column span = Import(*Decode(rows.back() + 1 - next_row_));
    if (span.size() == rows.size) return span;
    auto wanted = Indices::Make(rows.size);
    for (size_t i = 0; i < rows.size; ++i) wanted->data()[i] = rows.offsets[i] - rows.offsets[0];
    return span.Select(wanted);
  }

 private:
  std::shared_ptr<arrow::ChunkedArray> Decode(size_t rows) {
    run_.CheckCancelled();
    std::shared_ptr<arrow::ChunkedArray> arrays;
    Check(column_->NextBatch(static_cast<int64_t>(rows), &arrays));
    if (!arrays || static_cast<size_t>(arrays->length()) != rows) {
      Fail(Fault::kData, "its pages end before the last row");
    }
    next_row_ += rows;
    return arrays;
  }

  Column Import(const arrow::ChunkedArray& arrays) const {
    Check(arrays.ValidateFull());
    if (!arrays.type()->Equals(declared_)) Fail(Fault::kData, "its pages have another type");
    if (arrays.num_chunks() == 1) return ImportArray(arrays.chunk(0), type_);
    ColumnBuilder all(type_);
    for (const ArrowArrayPtr& array : arrays.chunks()) all.Append(ImportArray(array, type_));
    return Column(all.Finish());
  }

  Type type_;
  std::shared_ptr<arrow::DataType> declared_;  // The type that Arrow's schema promises.
  RunContext& run_;
  std::unique_ptr<parquet::arrow::FileReader> file_;
  std::unique_ptr<parquet::arrow::ColumnReader> column_;
  size_t next_row_ = 0;
};

}  // namespace

std::unique_ptr<ColumnReader> OpenArrowReader(const OpenGroup& group, size_t column) {
  return std::make_unique<ArrowReader>(group, column);
}

}  // namespace tammar::internal::pq

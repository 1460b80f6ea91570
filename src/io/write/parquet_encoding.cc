// A piece is a whole Parquet file with one row group. The assembler copies its pages, and writes
// one footer with their new offsets.
#include <arrow/io/memory.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>
#include <arrow/table.h>
#include <arrow/util/base64.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/schema.h>
#include <parquet/arrow/writer.h>
#include <parquet/file_reader.h>
#include <parquet/file_writer.h>
#include <parquet/statistics.h>

#include "core/arrow_status.h"
#include "expr/result_types.h"
#include "io/write/formats.h"

namespace tammar::internal {
namespace {

constexpr std::string_view kParquetMagic = "PAR1";

std::shared_ptr<parquet::WriterProperties> ParquetProperties(const std::string& compression) {
  // A dictionary that grows past this seldom pays, and no longer fits the cache.
  constexpr int64_t kLargestDictionary = 256 << 10;
  const std::string codec = compression == "none" ? "uncompressed" : compression;
  parquet::WriterProperties::Builder builder;
  // Arrow's default is gzip's slowest level.
  if (codec == "gzip") builder.compression_level(kGzipLevel);
  return builder
      .compression(codec == "lz4" ? arrow::Compression::LZ4
                                  : Unwrap(arrow::util::Codec::GetCompressionType(codec)))
      ->enable_store_decimal_as_integer()
      ->dictionary_pagesize_limit(kLargestDictionary)
      ->max_row_group_length(INT32_MAX)
      ->disable_write_page_index()
      ->set_size_statistics_level(parquet::SizeStatisticsLevel::None)
      ->build();
}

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

class ParquetEncoder : public Encoder {
 public:
  ParquetEncoder(const std::string& compression, size_t piece_bytes)
      : properties_(ParquetProperties(compression)), piece_bytes_(piece_bytes) {}

  void Add(const Batch& batch) override {
    if (!writer_) {
      writer_ = Unwrap(parquet::arrow::FileWriter::Open(
          *ParquetSchema(*batch.schema), arrow::default_memory_pool(), output_, properties_,
          parquet::ArrowWriterProperties::Builder().store_schema()->build()));
    }
    for (const auto& part :
         Unwrap(arrow::TableBatchReader(ParquetTable(batch)).ToRecordBatches())) {
      Check(writer_->WriteRecordBatch(*part), Fault::kData, "cannot write Parquet");
    }
    rows_ += batch.rows;
    bytes_ += batch.Bytes();
  }

  bool is_full() const override { return rows_ >= size_t{1} << 18 || bytes_ >= piece_bytes_; }

  std::string Take() override {
    Check(std::exchange(writer_, {})->Close(), Fault::kData, "cannot write Parquet");
    rows_ = bytes_ = 0;
    return std::exchange(output_->bytes, {});
  }

 private:
  std::shared_ptr<parquet::WriterProperties> properties_;
  size_t piece_bytes_;
  std::shared_ptr<StringOutput> output_ = std::make_shared<StringOutput>();
  std::unique_ptr<parquet::arrow::FileWriter> writer_;
  size_t rows_ = 0;
  size_t bytes_ = 0;
};

void CopyChunkEntry(const parquet::ColumnChunkMetaData& chunk, int64_t shift,
                    parquet::ColumnChunkMetaDataBuilder& entry) {
  if (const auto statistics = chunk.encoded_statistics()) {
    statistics->set_is_signed(entry.descr()->sort_order() == parquet::SortOrder::SIGNED);
    entry.SetStatistics(*statistics);
  }
  std::map<parquet::Encoding::type, int32_t> dictionaries;
  std::map<parquet::Encoding::type, int32_t> pages;
  for (const parquet::PageEncodingStats& kind : chunk.encoding_stats()) {
    const bool is_dictionary = kind.page_type == parquet::PageType::DICTIONARY_PAGE;
    (is_dictionary ? dictionaries : pages)[kind.encoding] += kind.count;
  }
  const bool has_dictionary = chunk.has_dictionary_page();
  entry.Finish(chunk.num_values(), has_dictionary ? chunk.dictionary_page_offset() + shift : 0, -1,
               chunk.data_page_offset() + shift, chunk.total_compressed_size(),
               chunk.total_uncompressed_size(), has_dictionary, pages.size() > 1, dictionaries,
               pages);
}

class ParquetAssembler : public Assembler {
 public:
  ParquetAssembler(const std::string& compression, const Schema& partitions, OutputFile& file)
      : properties_(ParquetProperties(compression)), file_(file) {
    file.Write(kParquetMagic);
    if (partitions.size() == 0) return;
    const auto schema = Unwrap(arrow::ipc::SerializeSchema(*ExportSchema(partitions)));
    partitions_ =
        Unwrap(arrow::Result<std::string>(arrow::util::base64_encode(schema->ToString())));
  }

  void Append(std::string_view piece) override {
    const auto footer = parquet::ReadMetaData(
        std::make_shared<arrow::io::BufferReader>(std::make_shared<arrow::Buffer>(piece)));
    if (!first_) {
      first_ = footer;
      whole_ = parquet::FileMetaDataBuilder::Make(first_->schema(), properties_);
    }
    if (footer->num_rows() == 0) return;
    TAMMAR_CHECK(footer->num_row_groups() == 1 && footer->schema()->Equals(*first_->schema()));
    const auto group = footer->RowGroup(0);
    parquet::RowGroupMetaDataBuilder& entry = *whole_->AppendRowGroup();
    const int64_t shift = file_.size() - std::ssize(kParquetMagic);
    for (int column = 0; column < group->num_columns(); ++column) {
      CopyChunkEntry(*group->ColumnChunk(column), shift, *entry.NextColumnChunk());
    }
    entry.set_num_rows(group->num_rows());
    entry.Finish(group->total_byte_size());
    piece.remove_suffix(footer->size() + sizeof(uint32_t) + kParquetMagic.size());
    file_.Write(piece.substr(kParquetMagic.size()));
  }

  void Finish() override {
    const auto entries = first_->key_value_metadata()->Copy();
    if (!partitions_.empty()) entries->Append("tammar.partition_schema", partitions_);
    StringOutput footer;
    parquet::WriteFileMetaData(*whole_->Finish(entries), &footer);
    file_.Write(footer.bytes);
  }

 private:
  std::shared_ptr<parquet::WriterProperties> properties_;
  OutputFile& file_;
  std::string partitions_;
  std::shared_ptr<parquet::FileMetaData> first_;
  std::unique_ptr<parquet::FileMetaDataBuilder> whole_;
};

}  // namespace

void CheckParquetColumns(const Schema& schema) {
  for (const Field& field : schema.fields()) {
    std::shared_ptr<parquet::SchemaDescriptor> unused;
    if (!parquet::arrow::ToParquetSchema(ParquetSchema(Schema({field})).get(),
                                         *parquet::default_writer_properties(), &unused)
             .ok()) {
      Fail(Fault::kQuery, "Parquet cannot hold column '", field.name, "' of type ", field.type,
           "; cast it to another");
    }
  }
}

std::unique_ptr<Encoder> MakeParquetEncoder(const std::string& compression, size_t piece_bytes) {
  return std::make_unique<ParquetEncoder>(compression, piece_bytes);
}

std::unique_ptr<Assembler> MakeParquetAssembler(const std::string& compression,
                                                const Schema& partitions, OutputFile& file) {
  return std::make_unique<ParquetAssembler>(compression, partitions, file);
}

}  // namespace tammar::internal

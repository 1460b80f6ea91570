// Assembles a Parquet file. It lays the row groups out one after the other, each with its Bloom
// filters, and then writes one page index and one footer. Arrow's file writer cannot take row
// groups that are already encoded.
#include <arrow/ipc/writer.h>
#include <arrow/util/base64.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/file_writer.h>
#include <parquet/page_index.h>
#include <parquet/statistics.h>

#include "core/archive.h"
#include "core/arrow_bridge.h"
#include "core/arrow_status.h"
#include "io/write/formats.h"
#include "io/write/parquet_portion.h"

namespace tammar::internal {
namespace {

// Fills the footer's entry for a chunk whose pages now lie `shift` bytes further on than when they
// were encoded.
void DescribeChunk(const EncodedChunk& chunk, int64_t shift,
                   parquet::ColumnChunkMetaDataBuilder& entry) {
  parquet::EncodedStatistics statistics;
  if (chunk.min) {
    statistics.set_min(*chunk.min);
    statistics.is_min_value_exact = true;
  }
  if (chunk.max) {
    statistics.set_max(*chunk.max);
    statistics.is_max_value_exact = true;
  }
  if (chunk.nulls) statistics.set_null_count(*chunk.nulls);
  statistics.set_is_signed(entry.descr()->sort_order() == parquet::SortOrder::SIGNED);
  if (statistics.is_set()) entry.SetStatistics(statistics);
  const bool has_dictionary = !chunk.dictionary_pages.empty();
  entry.Finish(chunk.values, has_dictionary ? chunk.start + shift : 0, -1,
               chunk.data_offset + shift, std::ssize(chunk.pages), chunk.uncompressed_bytes,
               has_dictionary, chunk.data_pages.size() > 1, chunk.dictionary_pages,
               chunk.data_pages);
}

// Collects indexes of one kind, which go to the end of the file so that a reader finds them
// together.
class IndexSection {
 public:
  void Add(parquet::ColumnChunkId chunk, std::string_view index) {
    if (index.empty()) return;
    locations_.emplace_back(
        chunk, parquet::IndexLocation{std::ssize(bytes_), static_cast<int32_t>(index.size())});
    bytes_ += index;
  }
  void Write(parquet::IndexKind kind, OutputFile& file, parquet::FileMetaDataBuilder& footer) {
    for (auto& [chunk, location] : locations_) location.offset += file.size();
    footer.SetIndexLocations(kind, locations_);
    file.Write(bytes_);
  }

 private:
  std::string bytes_;
  parquet::IndexLocations locations_;
};

std::string ShiftedOffsetIndex(std::string_view index, int64_t shift) {
  const auto pages = parquet::OffsetIndex::Make(index.data(), std::ssize(index),
                                                parquet::default_reader_properties());
  const auto builder = parquet::OffsetIndexBuilder::Make();
  for (const parquet::PageLocation& page : pages->page_locations()) {
    builder->AddPage(page.offset, page.compressed_page_size, page.first_row_index);
  }
  builder->Finish(shift);
  return Serialized(*builder);
}

class ParquetAssembler : public Assembler {
 public:
  ParquetAssembler(const std::string& compression, const Schema& partitions, OutputFile& file)
      : properties_(
            parquet::WriterProperties::Builder().compression(ParquetCodec(compression))->build()),
        file_(file) {
    file.Write("PAR1");
    if (partitions.size() == 0) return;
    const auto schema = Unwrap(arrow::ipc::SerializeSchema(*ExportSchema(partitions)));
    partitions_ =
        Unwrap(arrow::Result<std::string>(arrow::util::base64_encode(schema->ToString())));
  }

  void Append(std::string_view bytes) override {
    const auto portion = FromBytes<ParquetPortion>(bytes);
    if (!first_) {
      first_ = FooterOf(portion.schema);
      whole_ = parquet::FileMetaDataBuilder::Make(first_->schema(), properties_);
    }
    if (portion.rows == 0) return;
    TAMMAR_CHECK(std::ssize(portion.chunks) == first_->num_columns());
    parquet::RowGroupMetaDataBuilder& entry = *whole_->AppendRowGroup();
    int64_t uncompressed_bytes = 0;
    for (int leaf = 0; leaf < std::ssize(portion.chunks); ++leaf) {
      const EncodedChunk& chunk = portion.chunks[leaf];
      const parquet::ColumnChunkId id{groups_, leaf};
      const int64_t shift = file_.size() - chunk.start;
      DescribeChunk(chunk, shift, *entry.NextColumnChunk());
      column_indexes_.Add(id, chunk.column_index);
      if (!chunk.offset_index.empty()) {
        offset_indexes_.Add(id, ShiftedOffsetIndex(chunk.offset_index, shift));
      }
      uncompressed_bytes += chunk.uncompressed_bytes;
      file_.Write(chunk.pages);
    }
    for (int leaf = 0; leaf < std::ssize(portion.chunks); ++leaf) {
      const std::string& filter = portion.chunks[leaf].bloom_filter;
      if (filter.empty()) continue;
      bloom_filters_.emplace_back(
          parquet::ColumnChunkId{groups_, leaf},
          parquet::IndexLocation{file_.size(), static_cast<int32_t>(filter.size())});
      file_.Write(filter);
    }
    entry.set_num_rows(portion.rows);
    entry.Finish(uncompressed_bytes);
    ++groups_;
  }

  void Finish() override {
    const auto entries = first_->key_value_metadata()->Copy();
    if (!partitions_.empty()) entries->Append("tammar.partition_schema", partitions_);
    whole_->SetIndexLocations(parquet::IndexKind::kBloomFilter, bloom_filters_);
    column_indexes_.Write(parquet::IndexKind::kColumnIndex, file_, *whole_);
    offset_indexes_.Write(parquet::IndexKind::kOffsetIndex, file_, *whole_);
    StringOutput footer;
    parquet::WriteFileMetaData(*whole_->Finish(entries), &footer);
    file_.Write(footer.bytes);
  }

 private:
  std::shared_ptr<parquet::WriterProperties> properties_;
  OutputFile& file_;
  std::string partitions_;
  std::shared_ptr<parquet::FileMetaData> first_;  // The first portion's footer, for the schema.
  std::unique_ptr<parquet::FileMetaDataBuilder> whole_;  // The footer of the whole file.
  int32_t groups_ = 0;
  parquet::IndexLocations bloom_filters_;
  IndexSection column_indexes_;
  IndexSection offset_indexes_;
};

}  // namespace

std::unique_ptr<Assembler> MakeParquetAssembler(const std::string& compression,
                                                const Schema& partitions, OutputFile& file) {
  return std::make_unique<ParquetAssembler>(compression, partitions, file);
}

}  // namespace tammar::internal

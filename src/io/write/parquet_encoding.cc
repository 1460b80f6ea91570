// Encodes Parquet's row groups. A column that no ChunkEncoder takes goes through Arrow's writer,
// into a file from which its chunks are then cut.
#include <arrow/record_batch.h>
#include <arrow/table.h>
#include <parquet/arrow/schema.h>
#include <parquet/arrow/writer.h>
#include <parquet/metadata.h>

#include "core/archive.h"
#include "core/arrow_status.h"
#include "core/hash.h"
#include "expr/result_types.h"
#include "io/write/chunk_encoder.h"
#include "io/write/formats.h"

namespace tammar::internal {
namespace {

constexpr size_t kMaxPortionRows = size_t{1} << 17;

// A column's encoding is chosen from a sample only if that has at least this many rows.
constexpr size_t kMinRows = 256;

// Counts the rows whose value an earlier row has too.
size_t CountRepeats(const Column& column) {
  std::vector<uint64_t> hashes(column.size());
  HashRows({&column, 1}, column.size(), hashes.data());
  std::ranges::sort(hashes);
  return std::ranges::unique(hashes).size();
}

// Whether a column has so many values that its dictionary would be given up. Arrow finds that out
// only after it has built one, in ten times the memory of the values.
bool OutgrowsDictionary(const Column& column) {
  constexpr size_t kMaxRows = 1024;
  constexpr size_t kManyValues = 100'000;
  if (column.type().is(TypeId::kNested) || column.size() < kMinRows) return false;
  const size_t rows = std::min(column.size(), kMaxRows);
  // A sample of n rows from d equally likely values has about n * n / 2d repeats.
  return CountRepeats(column.Slice(0, rows)) <= rows * rows / (2 * kManyValues);
}

// Whether a column looks like an identifier in random order. Those are what people look up, and
// their minimum and maximum rule out nothing.
bool DeservesBloomFilter(const Column& column) {
  constexpr size_t kLongestName = 40;
  const Type& type = column.type();
  const bool is_text = type.is(TypeId::kString) || type.is(TypeId::kUuid);
  if ((!is_text && !type.is(TypeId::kInt64)) || column.size() < kMinRows) return false;
  const Column sample = column.Slice(0, kMinRows);
  if (sample.Bytes() > kMinRows * (sizeof(StringView) + kLongestName)) return false;
  size_t spaces = 0;
  for (size_t row = 0; type.is(TypeId::kString) && row < kMinRows; ++row) {
    if (sample.IsValid(row)) spaces += std::ranges::count(sample.At<StringView>(row).view(), ' ');
  }
  // Text with many spaces is prose.
  if (spaces > 2 * kMinRows) return false;
  const size_t repeats = CountRepeats(sample);
  size_t descents = 0;
  for (size_t row = 1; row < kMinRows; ++row) {
    if (!sample.IsValid(row - 1) || !sample.IsValid(row)) continue;
    descents += Value::At(sample, row) < Value::At(sample, row - 1) ? 1 : 0;
  }
  return 2 * repeats < kMinRows && 8 * descents > kMinRows && 8 * descents < 7 * kMinRows;
}

// Chooses dictionaries and Bloom filters by `first`, the first batch of a row group that will have
// about `rows` rows. `names` are its columns' names in the file.
std::shared_ptr<parquet::WriterProperties> ParquetProperties(
    const std::string& compression, const Names& names = {}, const Batch& first = {},
    size_t rows = 0, size_t portion_bytes = kMaxPortionBytes) {
  // A dictionary that grows past this seldom pays, and no longer fits the cache.
  constexpr size_t kLargestDictionary = 256 << 10;
  // Each column has a dictionary, whose hash table takes several times its size.
  const size_t dictionary_bytes =
      std::min(kLargestDictionary, portion_bytes / 4 / (first.columns.size() + 1));
  constexpr double kFalsePositiveRate = 0.02;
  parquet::WriterProperties::Builder builder;
  // Arrow would give booleans runs, which Iceberg's reader for Spark refuses.
  builder.encoding(parquet::Encoding::PLAIN);
  // Arrow's default is gzip's slowest level.
  if (compression == "gzip") builder.compression_level(kGzipLevel);
  for (size_t i = 0; i < first.columns.size(); ++i) {
    const std::string& name = names[i];
    // A dot could make it the path of another column's field.
    if (name.find('.') != std::string::npos) continue;
    if (OutgrowsDictionary(first.columns[i])) builder.disable_dictionary(name);
    if (!DeservesBloomFilter(first.columns[i])) continue;
    builder.enable_bloom_filter(name,
                                {.ndv = static_cast<int32_t>(rows), .fpp = kFalsePositiveRate});
  }
  return builder.compression(ParquetCodec(compression))
      ->enable_store_decimal_as_integer()
      ->dictionary_pagesize_limit(static_cast<int64_t>(dictionary_bytes))
      ->max_row_group_length(INT32_MAX)
      ->enable_write_page_index()
      ->set_size_statistics_level(parquet::SizeStatisticsLevel::None)
      ->build();
}

using WriterPropertiesPtr = std::shared_ptr<parquet::WriterProperties>;

// Has Arrow write some columns as a file in memory, with one row group or none.
class ArrowGroupWriter {
 public:
  ArrowGroupWriter(const arrow::Schema& schema, const WriterPropertiesPtr& properties)
      : writer_(Unwrap(parquet::arrow::FileWriter::Open(
            schema, arrow::default_memory_pool(), output_, properties,
            parquet::ArrowWriterProperties::Builder().store_schema()->build()))) {}

  void Add(const arrow::Table& rows) {
    for (const auto& batch : Unwrap(arrow::TableBatchReader(rows).ToRecordBatches())) {
      Check(writer_->WriteRecordBatch(*batch), Fault::kData, "cannot write Parquet");
    }
  }

  std::string FinishFile() {
    Check(writer_->Close(), Fault::kData, "cannot write Parquet");
    return std::move(output_->bytes);
  }

  std::vector<EncodedChunk> FinishChunks() {
    const std::string file = FinishFile();
    const auto footer = FooterOf(file);
    TAMMAR_CHECK(footer->num_row_groups() == 1);
    const auto group = footer->RowGroup(0);
    std::vector<EncodedChunk> chunks;
    for (int leaf = 0; leaf < group->num_columns(); ++leaf) {
      const auto metadata = group->ColumnChunk(leaf);
      EncodedChunk& chunk = chunks.emplace_back(EncodedChunk::In(file, *metadata));
      if (const std::optional<int64_t> offset = metadata->bloom_filter_offset()) {
        chunk.bloom_filter = file.substr(*offset, metadata->bloom_filter_length().value());
      }
      if (const auto index = metadata->GetColumnIndexLocation()) {
        chunk.column_index = file.substr(index->offset, index->length);
      }
      if (const auto index = metadata->GetOffsetIndexLocation()) {
        chunk.offset_index = file.substr(index->offset, index->length);
      }
    }
    return chunks;
  }

 private:
  std::shared_ptr<StringOutput> output_ = std::make_shared<StringOutput>();
  std::unique_ptr<parquet::arrow::FileWriter> writer_;
};

class ParquetEncoder : public Encoder {
 public:
  ParquetEncoder(const Encoding& encoding, size_t portion_bytes)
      : encoding_(encoding), portion_bytes_(portion_bytes) {}

  void Add(const Batch& batch) override {
    if (!footer_) Bind(batch.schema);
    if (batch.rows == 0) return;
    const size_t batch_bytes = batch.Bytes();
    if (rows_ == 0) BeginGroup(batch, batch_bytes);
    // Pages and dictionaries are measured only between calls, so a large batch is added in slices.
    constexpr size_t kSliceBytes = size_t{16} << 20;
    const size_t slice_rows = std::max<size_t>(1, batch.rows / (batch_bytes / kSliceBytes + 1));
    for (size_t done = 0; done < batch.rows; done += slice_rows) {
      const Batch slice = slice_rows == batch.rows
                              ? batch
                              : batch.Slice(done, std::min(slice_rows, batch.rows - done));
      for (const auto& [leaf, column] : own_columns_) encoders_[leaf]->Add(slice.columns[column]);
    }
    if (others_) others_->Add(*OtherColumnsOf(batch));
    rows_ += batch.rows;
    bytes_ += batch_bytes;
  }

  bool is_full() const override { return rows_ >= kMaxPortionRows || bytes_ >= portion_bytes_; }

  std::string Take() override {
    ParquetPortion portion{empty_file_, static_cast<int64_t>(rows_)};
    std::vector<EncodedChunk> others =
        others_ ? others_->FinishChunks() : std::vector<EncodedChunk>();
    auto other = others.begin();
    for (std::unique_ptr<ChunkEncoder>& encoder : encoders_) {
      if (encoder) {
        portion.chunks.push_back(encoder->Finish());
        encoder.reset();
      } else {
        portion.chunks.push_back(std::move(*other));
        ++other;
      }
    }
    encoders_.clear();
    others_.reset();
    rows_ = 0;
    bytes_ = 0;
    return ToBytes(portion);
  }

 private:
  void Bind(const SchemaPtr& schema) {
    stored_ = ParquetSchema(*schema);
    if (encoding_.fields) {
      stored_ = encoding_.fields->Apply(*ParquetTable(Batch::Empty(schema)))->schema();
    }
    empty_file_ = ArrowGroupWriter(*stored_, ParquetProperties(encoding_.compression)).FinishFile();
    footer_ = FooterOf(empty_file_);
    const parquet::SchemaDescriptor& leaves = *footer_->schema();
    for (int leaf = 0; leaf < leaves.num_columns(); ++leaf) {
      const parquet::schema::Node& root = *leaves.GetColumnRoot(leaf);
      const size_t column = leaves.group_node()->FieldIndex(root);
      if (root.is_primitive() &&
          ChunkEncoder::Takes((*schema)[column].type, *leaves.Column(leaf))) {
        own_columns_.emplace_back(leaf, column);
      } else if (other_columns_.empty() || other_columns_.back() != column) {
        other_columns_.push_back(column);
      }
    }
    std::vector<Field> fields;
    for (const size_t column : other_columns_) fields.push_back((*schema)[column]);
    other_schema_ = MakeSchema(std::move(fields));
    if (encoding_.fields) other_fields_ = LakeFields{OtherFieldsOf(*encoding_.fields->schema)};
  }

  void BeginGroup(const Batch& first, size_t first_bytes) {
    const size_t rows =
        std::min(kMaxPortionRows, portion_bytes_ / (first_bytes + 1) * first.rows + first.rows);
    const WriterPropertiesPtr properties = ParquetProperties(
        encoding_.compression, stored_->field_names(), first, rows, portion_bytes_);
    encoders_.resize(footer_->num_columns());
    for (const auto& [leaf, column] : own_columns_) {
      encoders_[leaf] = ChunkEncoder::Make(*footer_->schema()->Column(leaf), properties);
    }
    if (!other_columns_.empty()) others_.emplace(*OtherFieldsOf(*stored_), properties);
  }

  std::shared_ptr<arrow::Schema> OtherFieldsOf(const arrow::Schema& all) const {
    arrow::FieldVector fields;
    for (const size_t column : other_columns_) fields.push_back(all.fields()[column]);
    return arrow::schema(std::move(fields));
  }

  ArrowTablePtr OtherColumnsOf(const Batch& batch) const {
    const ArrowTablePtr table = ParquetTable(batch.Project(other_columns_, other_schema_));
    return other_fields_ ? other_fields_->Apply(*table) : table;
  }

  const Encoding& encoding_;
  size_t portion_bytes_;

  std::shared_ptr<arrow::Schema> stored_;
  std::string empty_file_;
  std::shared_ptr<parquet::FileMetaData> footer_;  // The footer of `empty_file_`.
  // The leaf and the position of each column that a ChunkEncoder takes.
  std::vector<std::pair<int, size_t>> own_columns_;
  std::vector<size_t> other_columns_;
  SchemaPtr other_schema_;
  std::optional<LakeFields> other_fields_;

  // The current row group. The leaves of the columns that Arrow writes have no encoder.
  std::vector<std::unique_ptr<ChunkEncoder>> encoders_;
  std::optional<ArrowGroupWriter> others_;
  size_t rows_ = 0;
  size_t bytes_ = 0;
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

std::unique_ptr<Encoder> MakeParquetEncoder(const Encoding& encoding, size_t portion_bytes) {
  return std::make_unique<ParquetEncoder>(encoding, portion_bytes);
}

}  // namespace tammar::internal

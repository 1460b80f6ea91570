#include "io/write/chunk_encoder.h"

#include <parquet/column_page.h>
#include <parquet/column_writer.h>
#include <parquet/metadata.h>
#include <parquet/page_index.h>

#include <algorithm>
#include <bit>

#include "core/arrow_status.h"
#include "io/write/bloom_builder.h"
#include "io/write/hybrid_encoder.h"
#include "io/write/plain_values.h"
#include "io/write/value_dictionary.h"

namespace tammar::internal {
namespace {

// These are the limits that Arrow's writer has.
constexpr size_t kPageRows = 20'000;
constexpr size_t kPageBytes = size_t{1} << 20;

std::shared_ptr<arrow::Buffer> BufferAt(std::string_view bytes) {
  return std::make_shared<arrow::Buffer>(bytes);
}

// The part of an encoder that does not depend on the type: levels, compression and page headers.
class ChunkPages {
 public:
  ChunkPages(const parquet::ColumnDescriptor& leaf,
             const std::shared_ptr<parquet::WriterProperties>& properties)
      : leaf_(leaf),
        properties_(properties),
        metadata_(parquet::ColumnChunkMetaDataBuilder::Make(properties, &leaf)),
        column_index_(parquet::ColumnIndexBuilder::Make(&leaf)) {
    // An offset of 0 would stand for no page.
    output_->bytes = "PAR1";
    const auto& codec = properties->codec_options(leaf.path());
    writer_ = parquet::PageWriter::Open(
        output_, properties->compression(leaf.path()), metadata_.get(), -1, -1,
        arrow::default_memory_pool(), false, nullptr, nullptr, false, column_index_.get(),
        offset_index_.get(), codec ? *codec : arrow::util::CodecOptions());
  }

  size_t page_rows() const { return page_rows_; }

  // `validity` has a byte for each row, or is null if no row is null.
  void AddRows(size_t rows, const uint8_t* validity) {
    if (validity != nullptr) {
      TAMMAR_CHECK(leaf_.max_definition_level() > 0);
      levels_.resize(page_rows_, 1);
      levels_.insert(levels_.end(), validity, validity + rows);
    }
    page_rows_ += rows;
  }

  // Ends a page with the rows that were added. `page` has their encoded values, and this puts the
  // levels before them. `statistics` has their bounds.
  void EndPage(std::string& page, parquet::Encoding::type encoding,
               parquet::EncodedStatistics statistics) {
    const int64_t nulls = std::ranges::count(levels_, 0);
    page.insert(0, Levels());
    const int64_t size = std::ssize(page);
    if (size > INT32_MAX) {
      Fail(Fault::kData, "cannot write Parquet: a value is too long for a page");
    }
    std::shared_ptr<arrow::Buffer> stored;
    if (writer_->has_compressor()) {
      const auto compressed = parquet::AllocateBuffer();
      writer_->Compress(*BufferAt(page), compressed.get());
      stored = Unwrap(compressed->CopySlice(0, compressed->size()));
    } else {
      stored = Unwrap(BufferAt(page)->CopySlice(0, size));
    }
    statistics.all_null_value = nulls == static_cast<int64_t>(page_rows_);
    // The pages are held back, because the dictionary must come before them.
    pages_.emplace_back(stored, page_rows_, encoding, parquet::Encoding::RLE,
                        parquet::Encoding::RLE, size, Completed(std::move(statistics), nulls),
                        rows_);
    rows_ += static_cast<int64_t>(page_rows_);
    page_rows_ = 0;
    nulls_ += nulls;
  }

  EncodedChunk Finish(std::string_view dictionary, size_t entries,
                      parquet::EncodedStatistics bounds) {
    constexpr size_t kHeaderBytes = 64;
    size_t bytes = dictionary.size() + kHeaderBytes;
    for (const parquet::DataPageV1& page : pages_) bytes += page.size() + kHeaderBytes;
    output_->bytes.reserve(bytes);
    if (entries > 0) {
      writer_->WriteDictionaryPage(parquet::DictionaryPage(
          BufferAt(dictionary), static_cast<int32_t>(entries), parquet::Encoding::PLAIN));
    }
    for (const parquet::DataPageV1& page : pages_) writer_->WriteDataPage(page);
    metadata_->SetStatistics(Completed(std::move(bounds), nulls_));
    writer_->Close(entries > 0,
                   entries > 0 && pages_.back().encoding() == parquet::Encoding::PLAIN);
    const auto version = parquet::ApplicationVersion(properties_->created_by());
    EncodedChunk chunk = EncodedChunk::In(
        output_->bytes,
        *parquet::ColumnChunkMetaData::Make(metadata_->contents(), &leaf_,
                                            parquet::default_reader_properties(), &version));
    chunk.column_index = Serialized(*column_index_);
    chunk.offset_index = Serialized(*offset_index_);
    return chunk;
  }

 private:
  // Encodes the page's definition levels, preceded by their size in bytes.
  std::string Levels() {
    if (leaf_.max_definition_level() == 0) return {};
    std::string bytes(sizeof(uint32_t), '\0');
    if (levels_.empty()) {
      AppendHybridRun(1, page_rows_, 1, bytes);
    } else {
      levels_.resize(page_rows_, 1);
      AppendHybrid(levels_, 1, bytes);
      levels_.clear();
    }
    const auto size = static_cast<uint32_t>(bytes.size() - sizeof(uint32_t));
    std::memcpy(bytes.data(), &size, sizeof size);
    return bytes;
  }

  parquet::EncodedStatistics Completed(parquet::EncodedStatistics bounds, int64_t nulls) const {
    bounds.set_null_count(nulls);
    bounds.set_is_signed(leaf_.sort_order() == parquet::SortOrder::SIGNED);
    bounds.ApplyStatSizeLimits(properties_->max_statistics_size(leaf_.path()));
    return bounds;
  }

  const parquet::ColumnDescriptor& leaf_;
  std::shared_ptr<parquet::WriterProperties> properties_;
  std::unique_ptr<parquet::ColumnChunkMetaDataBuilder> metadata_;
  std::unique_ptr<parquet::ColumnIndexBuilder> column_index_;
  std::unique_ptr<parquet::OffsetIndexBuilder> offset_index_ = parquet::OffsetIndexBuilder::Make();
  std::shared_ptr<StringOutput> output_ = std::make_shared<StringOutput>();
  std::unique_ptr<parquet::PageWriter> writer_;
  std::vector<parquet::DataPageV1> pages_;
  std::vector<uint16_t> levels_;  // They reach only to the page's last batch that had a null.
  size_t page_rows_ = 0;
  int64_t rows_ = 0;
  int64_t nulls_ = 0;
};

// T is the type that the file stores. Pages have dictionary codes until the dictionary is full, and
// plain values after that.
template <class T>
class TypedChunkEncoder final : public ChunkEncoder {
 public:
  TypedChunkEncoder(const parquet::ColumnDescriptor& leaf,
                    const std::shared_ptr<parquet::WriterProperties>& properties)
      : pages_(leaf, properties),
        most_dictionary_bytes_(properties->dictionary_pagesize_limit()),
        is_coding_(properties->dictionary_enabled(leaf.path())) {
    if (const auto wanted = properties->bloom_filter_options(leaf.path())) {
      bloom_filter_.emplace(wanted->ndv.value_or(1), wanted->fpp);
    }
  }

  void Add(const Column& values) override {
    for (size_t done = 0; done < values.size();) {
      const size_t rows =
          std::min({values.size() - done, kPageRows - pages_.page_rows(), kRowsAtOnce});
      AddRows(rows == values.size() ? values : values.Slice(done, rows));
      done += rows;
      const bool is_full =
          is_coding_ && (dictionary_.size() + kRowsAtOnce > ValueDictionary<T>::kMaxEntries ||
                         dictionary_.plain().size() >= most_dictionary_bytes_);
      if (is_full || pages_.page_rows() == kPageRows || plain_.size() >= kPageBytes) EndPage();
      if (is_full) is_coding_ = false;
    }
  }

  EncodedChunk Finish() override {
    if (pages_.page_rows() > 0) EndPage();
    EncodedChunk chunk = pages_.Finish(dictionary_.plain(), dictionary_.size(), bounds_.Encoded());
    if (!bloom_filter_) return chunk;
    bloom_filter_->Add(dictionary_.values());
    chunk.bloom_filter = bloom_filter_->Finish();
    return chunk;
  }

 private:
  static constexpr size_t kRowsAtOnce = 4096;

  void AddRows(const Column& column) {
    const IndicesPtr present = AddLevels(column);
    const Column values = present ? column.Select(present) : column;
    if (values.size() == 0) return;
    if (is_coding_) return dictionary_.AppendCodes(values, codes_);
    const VectorPtr flat = values.Flat();
    const std::span<const T> stored = StoredValues<T>(*flat, converted_);
    AppendPlain(stored, plain_);
    page_bounds_.Add(stored);
    if (bloom_filter_) bloom_filter_->Add(stored);
  }

  // Returns the rows that are not null, or a null pointer if that is all of them.
  IndicesPtr AddLevels(const Column& column) {
    const uint8_t* validity = column.vector()->validity();
    if (validity != nullptr && !column.is_flat()) {
      auto* own = validity_.Scratch<uint8_t>(column.size());
      for (size_t row = 0; row < column.size(); ++row) own[row] = validity[column.Position(row)];
      validity = own;
    }
    if (validity != nullptr && std::memchr(validity, 0, column.size()) == nullptr) {
      validity = nullptr;
    }
    pages_.AddRows(column.size(), validity);
    return validity != nullptr ? Indices::FromMask(validity, column.size()) : nullptr;
  }

  void EndPage() {
    const bool has_codes = is_coding_ && dictionary_.size() > 0;
    if (has_codes) {
      const int width = std::max(1, static_cast<int>(std::bit_width(dictionary_.size() - 1)));
      plain_ = static_cast<char>(width);
      AppendHybrid(codes_, width, plain_);
      page_bounds_.Add(dictionary_.ValuesOf(codes_));
      codes_.clear();
    }
    pages_.EndPage(plain_, has_codes ? parquet::Encoding::RLE_DICTIONARY : parquet::Encoding::PLAIN,
                   page_bounds_.Encoded());
    bounds_.Add(page_bounds_);
    page_bounds_ = {};
    plain_.clear();
  }

  ChunkPages pages_;
  ValueDictionary<T> dictionary_;
  size_t most_dictionary_bytes_;
  bool is_coding_;
  std::optional<BloomBuilder> bloom_filter_;
  ValueBounds<T> bounds_;

  // The current page.
  std::vector<uint16_t> codes_;
  std::string plain_;
  ValueBounds<T> page_bounds_;

  Buffer converted_;
  Buffer validity_;
};

}  // namespace

bool ChunkEncoder::Takes(const Type& type, const parquet::ColumnDescriptor& leaf) {
  switch (type.id()) {
    case TypeId::kInt8:
    case TypeId::kInt16:
    case TypeId::kInt32:
    case TypeId::kInt64:
    case TypeId::kFloat32:
    case TypeId::kFloat64:
    case TypeId::kDate:
      return true;
    case TypeId::kDecimal:
      return type.layout() == Layout::kInt64;
    case TypeId::kTimestamp:
      return type.unit() != TimeUnit::kSecond;
    case TypeId::kString:
    case TypeId::kBinary:
      return leaf.physical_type() == parquet::Type::BYTE_ARRAY;
    default:
      return false;
  }
}

std::unique_ptr<ChunkEncoder> ChunkEncoder::Make(
    const parquet::ColumnDescriptor& leaf,
    const std::shared_ptr<parquet::WriterProperties>& properties) {
  switch (leaf.physical_type()) {
    case parquet::Type::INT32:
      return std::make_unique<TypedChunkEncoder<int32_t>>(leaf, properties);
    case parquet::Type::INT64:
      return std::make_unique<TypedChunkEncoder<int64_t>>(leaf, properties);
    case parquet::Type::FLOAT:
      return std::make_unique<TypedChunkEncoder<float>>(leaf, properties);
    case parquet::Type::DOUBLE:
      return std::make_unique<TypedChunkEncoder<double>>(leaf, properties);
    default:
      TAMMAR_CHECK(leaf.physical_type() == parquet::Type::BYTE_ARRAY);
      return std::make_unique<TypedChunkEncoder<StringView>>(leaf, properties);
  }
}

}  // namespace tammar::internal

#include "io/parquet/page_cursor.h"

#include <arrow/io/memory.h>
#include <parquet/column_page.h>
#include <parquet/column_reader.h>

#include <algorithm>

#include "core/arrow_status.h"
#include "core/buffer_pool.h"
#include "io/parquet/checksum.h"
#include "io/parquet/snappy.h"

namespace tammar::internal::pq {
namespace {

using parquet::Encoding;

// Arrow's page reader does not hand the checksum out, and its Thrift classes are in no installed
// header. The checksum is the header's fourth field, after three that every page has. Thrift's
// compact protocol writes each of the four as a byte that says "the next field, a 32-bit integer",
// followed by a zigzag varint.
std::optional<uint32_t> ChecksumInHeader(std::string_view header) {
  constexpr char kNextInteger = 0x15;
  constexpr int kChecksumField = 4;
  std::optional<uint64_t> code;
  for (int field = 1; field <= kChecksumField; ++field) {
    if (!header.starts_with(kNextInteger)) return std::nullopt;
    header.remove_prefix(1);
    code = TakeVarint(header);
    if (!code) return std::nullopt;
  }
  return static_cast<uint32_t>(FromZigzag(code.value_or(0)));
}

// `stored` ends with the page's body.
void VerifyChecksum(const PageHeader& page, const Bytes& stored) {
  if (!page.checksum) return;
  const size_t size = page.end_offset - page.body_offset;
  if (PageChecksum(stored.data + (stored.size - size), size) == *page.checksum) return;
  Fail(Fault::kData, "the page at byte ", page.header_offset, " does not match its checksum");
}

// Lets Arrow's page reader parse the headers without reading the bodies. For a body it gets a
// buffer with the right size and no bytes, which it does not touch because it is told that the
// chunk is uncompressed.
class HeaderStream : public arrow::io::InputStream {
 public:
  // Arrow peeks at 16 KiB, and at twice as much each time that a header does not fit. Most have
  // under 100 bytes, so it gets this fraction of what it asks for.
  static constexpr size_t kPeekDivisor = 64;

  HeaderStream(const OpenGroup& group, size_t begin, size_t end)
      : input_(group.input), run_(group.run), position_(begin), end_(end) {}

  size_t position() const { return position_; }
  // Returns the checksum in the header that was parsed last.
  std::optional<uint32_t> checksum() const { return checksum_; }

  // Reads a range of the file. The next header is read along with it, which saves a system call for
  // each page.
  Bytes Fetch(size_t begin, size_t end) {
    if (begin >= ahead_offset_ && end <= ahead_offset_ + ahead_.size()) {
      auto copy = std::make_shared<Buffer>(end - begin);
      ahead_.copy(copy->as(), end - begin, begin - ahead_offset_);
      return Bytes::Of(std::move(copy), end - begin);
    }
    const size_t ahead = end == position_ ? std::min(kFirstPeek, end_ - end) : 0;
    auto buffer = std::make_shared<Buffer>(end - begin + ahead);
    ReadAt(begin, buffer->size(), buffer->as());
    if (ahead > 0) {
      ahead_.assign(buffer->as() + (end - begin), ahead);
      ahead_offset_ = end;
    }
    return Bytes::Of(std::move(buffer), end - begin);
  }

  arrow::Result<std::string_view> Peek(int64_t bytes) override {
    const size_t size = std::min(static_cast<size_t>(bytes) / kPeekDivisor, end_ - position_);
    if (position_ + size > ahead_offset_ + ahead_.size()) {
      ahead_.resize(size);
      ahead_offset_ = position_;
      ReadAt(position_, size, ahead_.data());
    }
    const auto header = std::string_view(ahead_).substr(position_ - ahead_offset_, size);
    checksum_ = ChecksumInHeader(header);
    return header;
  }
  arrow::Result<int64_t> Read(int64_t /*bytes*/, void* /*out*/) override {
    return arrow::Status::NotImplemented("copying from a stream of page headers");
  }
  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(int64_t bytes) override {
    const size_t size = std::min(static_cast<size_t>(bytes), end_ - position_);
    position_ += size;
    return std::make_shared<arrow::Buffer>(nullptr, static_cast<int64_t>(size));
  }
  arrow::Result<int64_t> Tell() const override { return static_cast<int64_t>(position_); }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

 private:
  static constexpr size_t kFirstPeek = parquet::kDefaultPageHeaderSize / kPeekDivisor;

  void ReadAt(size_t offset, size_t size, void* out) {
    const auto wanted = static_cast<int64_t>(size);
    if (Unwrap(input_->ReadAt(static_cast<int64_t>(offset), wanted, out), Fault::kIo) != wanted) {
      Fail(Fault::kData, "the file ends too early");
    }
    run_.bytes_read.fetch_add(size, std::memory_order_relaxed);
  }

  std::shared_ptr<arrow::io::RandomAccessFile> input_;
  RunContext& run_;
  size_t position_;
  size_t end_;
  std::string ahead_;
  size_t ahead_offset_ = 0;
  std::optional<uint32_t> checksum_;
};

std::optional<PageEncoding> KnownEncoding(Encoding::type encoding) {
  switch (encoding) {
    case Encoding::PLAIN:
      return PageEncoding::kPlain;
    case Encoding::PLAIN_DICTIONARY:
    case Encoding::RLE_DICTIONARY:
      return PageEncoding::kCodes;
    case Encoding::RLE:
      return PageEncoding::kRuns;
    case Encoding::DELTA_BINARY_PACKED:
      return PageEncoding::kDeltas;
    default:
      return std::nullopt;
  }
}

class ArrowPageCursor : public PageCursor {
 public:
  ArrowPageCursor(std::shared_ptr<HeaderStream> stream, const parquet::ColumnDescriptor& leaf,
                  parquet::Compression::type codec, bool always_compressed)
      : stream_(std::move(stream)),
        leaf_(leaf),
        codec_(codec),
        always_compressed_(always_compressed),
        headers_(OpenPages(stream_, parquet::Compression::UNCOMPRESSED)) {
    headers_->set_max_page_header_size(parquet::kDefaultMaxPageHeaderSize *
                                       HeaderStream::kPeekDivisor / 2);
  }

  PageHeader Next() override {
    PageHeader header{.header_offset = stream_->position()};
    const std::shared_ptr<parquet::Page> page = headers_->NextPage();
    if (!page) Fail(Fault::kData, "its pages end before the last row");
    header.end_offset = stream_->position();
    header.checksum = stream_->checksum();
    header.body_offset = header.end_offset - page->size();
    if (page->type() == parquet::PageType::DICTIONARY_PAGE) {
      header.count = static_cast<const parquet::DictionaryPage&>(*page).num_values();
    } else {
      DescribeData(static_cast<const parquet::DataPage&>(*page), header);
    }
    return header;
  }

  PageBody Load(const PageHeader& page) override {
    const bool is_snappy = page.is_compressed && codec_ == parquet::Compression::SNAPPY;
    const bool is_raw = !page.is_compressed || codec_ == parquet::Compression::UNCOMPRESSED;
    Bytes bytes =
        is_snappy || is_raw ? FetchVerified(page, page.body_offset) : DecompressWithArrow(page);
    PageBody body;
    body.repetitions = bytes.Take(page.repetition_bytes);
    body.definitions = bytes.Take(page.definition_bytes);
    if (is_snappy && bytes.size > 0) bytes = SnappyDecompress(std::move(bytes));
    if (page.kind == PageHeader::Kind::kDataV1) {
      if (repeats()) body.repetitions = TakePrefixed(bytes);
      if (is_nullable()) body.definitions = TakePrefixed(bytes);
    }
    body.values = std::move(bytes);
    return body;
  }

 private:
  bool is_nullable() const { return leaf_.max_definition_level() > 0; }
  bool repeats() const { return leaf_.max_repetition_level() > 0; }

  Bytes FetchVerified(const PageHeader& page, size_t begin) {
    Bytes stored = stream_->Fetch(begin, page.end_offset);
    VerifyChecksum(page, stored);
    return stored;
  }

  std::unique_ptr<parquet::PageReader> OpenPages(std::shared_ptr<arrow::io::InputStream> stream,
                                                 parquet::Compression::type codec) const {
    return parquet::PageReader::Open(std::move(stream), INT64_MAX, codec,
                                     parquet::ReaderProperties(&BufferPool()), leaf_,
                                     always_compressed_);
  }

  void DescribeData(const parquet::DataPage& page, PageHeader& header) const {
    std::optional<PageEncoding> encoding = KnownEncoding(page.encoding());
    if (page.type() == parquet::PageType::DATA_PAGE) {
      header.kind = PageHeader::Kind::kDataV1;
      const auto& v1 = static_cast<const parquet::DataPageV1&>(page);
      if (is_nullable() && v1.definition_level_encoding() != Encoding::RLE) encoding.reset();
      if (repeats() && v1.repetition_level_encoding() != Encoding::RLE) encoding.reset();
    } else {
      const auto& v2 = static_cast<const parquet::DataPageV2&>(page);
      header.kind = PageHeader::Kind::kDataV2;
      header.repetition_bytes = v2.repetition_levels_byte_length();
      header.definition_bytes = v2.definition_levels_byte_length();
      header.is_compressed = v2.is_compressed();
    }
    if (!encoding) Fail(Fault::kData, "a page has an encoding that the footer does not list");
    header.encoding = *encoding;
    header.count = page.num_values();
  }

  // Only Arrow's page reader knows how large a dictionary page is once decompressed.
  Bytes DecompressWithArrow(const PageHeader& header) {
    const Bytes stored = FetchVerified(header, header.header_offset);
    const auto view = std::make_shared<arrow::Buffer>(stored.data, stored.size);
    const auto pages = OpenPages(std::make_shared<arrow::io::BufferReader>(view), codec_);
    const std::shared_ptr<parquet::Page> page = pages->NextPage();
    if (!page) Fail(Fault::kData, "a page is missing");
    if (page->size() == 0) return Bytes::Of(std::make_shared<Buffer>(0), 0);
    TAMMAR_CHECK(page->buffer()->is_mutable());  // It is from the pool, not a slice of `view`.
    return {page->buffer(), page->data(), static_cast<size_t>(page->size())};
  }

  std::shared_ptr<HeaderStream> stream_;
  const parquet::ColumnDescriptor& leaf_;
  parquet::Compression::type codec_;
  bool always_compressed_;
  std::unique_ptr<parquet::PageReader> headers_;
};

// Writers list BIT_PACKED for levels that do not exist; real ones have it only if RLE is absent.
bool HasKnownEncodings(const parquet::ColumnChunkMetaData& chunk,
                       const parquet::ColumnDescriptor& leaf) {
  if (chunk.crypto_metadata()) return false;
  const bool is_nullable = leaf.max_definition_level() > 0;
  const std::vector<Encoding::type>& listed = chunk.encodings();
  const bool has_packed_levels = is_nullable && std::ranges::count(listed, Encoding::RLE) == 0;
  return !listed.empty() && std::ranges::all_of(listed, [&](Encoding::type encoding) {
    return encoding == Encoding::BIT_PACKED ? !has_packed_levels
                                            : KnownEncoding(encoding).has_value();
  });
}

}  // namespace

bool PageCursor::SeeksCheaply(const ParquetFile& file, int group, int leaf) {
  constexpr int64_t kLargePage = int64_t{3} << 19;
  try {
    const auto chunk = file.metadata()->RowGroup(group)->ColumnChunk(leaf);
    int64_t pages = 0;
    for (const parquet::PageEncodingStats& kind : chunk->encoding_stats()) pages += kind.count;
    return HasKnownEncodings(*chunk, *file.metadata()->schema()->Column(leaf)) &&
           chunk->total_uncompressed_size() / std::max<int64_t>(pages, 1) < kLargePage;
  } catch (...) {
    file.Rethrow();
  }
}

size_t PageCursor::HeldBytes(const ParquetFile& file, int group, int leaf) {
  // DuckDB does not count its pages, and fills them up to this size.
  constexpr int64_t kLargestPage = int64_t{100} << 20;
  try {
    const auto chunk = file.metadata()->RowGroup(group)->ColumnChunk(leaf);
    const int64_t bytes = std::max<int64_t>(0, chunk->total_uncompressed_size());
    int64_t pages = 0;
    for (const parquet::PageEncodingStats& kind : chunk->encoding_stats()) pages += kind.count;
    if (pages <= 0) return std::min(bytes, kLargestPage);
    return std::min(bytes / pages, kLargestPage) * (chunk->has_dictionary_page() ? 2 : 1);
  } catch (const std::exception&) {
    return 0;  // Reading the chunk fails too, and says why.
  }
}

std::unique_ptr<PageCursor> PageCursor::Open(const OpenGroup& group, int leaf) {
  using parquet::ApplicationVersion;
  const parquet::FileMetaData& file = *group.file.metadata();
  const parquet::ColumnDescriptor& column = *file.schema()->Column(leaf);
  const auto chunk = file.RowGroup(group.index)->ColumnChunk(leaf);
  if (!HasKnownEncodings(*chunk, column)) return nullptr;
  const auto [begin, size] = group.file.ChunkRange(group.index, leaf);
  const ApplicationVersion& writer = file.writer_version();
  return std::make_unique<ArrowPageCursor>(
      std::make_shared<HeaderStream>(group, begin, begin + size), column, chunk->compression(),
      writer.VersionLt(ApplicationVersion::PARQUET_CPP_10353_FIXED_VERSION()));
}

}  // namespace tammar::internal::pq

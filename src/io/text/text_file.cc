#include "io/text/text_file.h"

#include <arrow/buffer.h>
#include <arrow/io/compressed.h>
#include <arrow/io/transform.h>
#include <arrow/util/compression.h>
#include <arrow/util/utf8.h>
#include <iconv.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>

#include "core/arrow_status.h"
#include "core/buffer.h"

namespace tammar::internal {
namespace {

constexpr size_t kSkipBytes = size_t{256} << 10;

struct Compression {
  std::string_view extension;
  // Unset if Arrow cannot read it as a stream. Such a file is an error, and is not silently
  // skipped.
  std::optional<arrow::Compression::type> codec;
};
constexpr auto kCompressions = std::to_array<Compression>({{".gz", arrow::Compression::GZIP},
                                                           {".zst", arrow::Compression::ZSTD},
                                                           {".bz2", arrow::Compression::BZ2},
                                                           {".lz4", arrow::Compression::LZ4_FRAME},
                                                           {".br", arrow::Compression::BROTLI},
                                                           {".xz"},
                                                           {".lzma"},
                                                           {".zip"},
                                                           {".7z"},
                                                           {".z"},
                                                           {".snappy"},
                                                           {".deflate"},
                                                           {".lzo"}});

const Compression* CompressionOf(std::string_view path) {
  for (const Compression& compression : kCompressions) {
    const size_t size = std::min(path.size(), compression.extension.size());
    if (EqualsIgnoringCase(path.substr(path.size() - size), compression.extension)) {
      return &compression;
    }
  }
  return nullptr;
}

class Transcoder {
 public:
  explicit Transcoder(const std::string& encoding) {
    // Python and DuckDB know this spelling, but iconv does not.
    const bool is_latin1 = EqualsIgnoringCase(encoding, "latin-1");
    iconv_t state = iconv_open("UTF-8", is_latin1 ? "ISO-8859-1" : encoding.c_str());
    if (std::bit_cast<intptr_t>(state) == -1) {
      Fail(Fault::kQuery, "unknown encoding ", Excerpt(encoding));
    }
    state_.reset(state, iconv_close);
  }

  // What does not convert becomes a byte that UTF-8 forbids, so that the reader reports its line.
  std::shared_ptr<arrow::Buffer> operator()(const std::shared_ptr<arrow::Buffer>& input) {
    constexpr size_t kMaxBytesPerCharacter = 4;
    constexpr size_t kSpareBytes = 16;
    pending_ += std::string_view(*input);
    std::string text((kMaxBytesPerCharacter * pending_.size()) + kSpareBytes, '\0');
    char* in = pending_.data();
    char* out = text.data();
    size_t in_left = pending_.size();
    size_t out_left = text.size() - 1;
    const bool stopped = iconv(state_.get(), &in, &in_left, &out, &out_left) == SIZE_MAX;
    // EINVAL means that a character is incomplete, which is an error only at the end of the file.
    if (stopped && (errno != EINVAL || input->size() == 0)) {
      *out = '\xFF';
      ++out;
      in_left = 0;
    }
    pending_.erase(0, pending_.size() - in_left);
    text.resize(out - text.data());
    return arrow::Buffer::FromString(std::move(text));
  }

 private:
  std::shared_ptr<void> state_;
  std::string pending_;
};

bool IsUtf8(std::string_view text) {
  [[maybe_unused]] static const bool kIsInitialized = [] {
    arrow::util::InitializeUTF8();
    return true;
  }();
  return arrow::util::ValidateUTF8(text);
}

}  // namespace

bool TextFile::is_compressed() const { return CompressionOf(stored.path) != nullptr; }

std::vector<std::string> TextEndings(const std::vector<std::string>& extensions) {
  std::vector<std::string> endings = extensions;
  for (const std::string& extension : extensions) {
    for (const Compression& compression : kCompressions) {
      endings.push_back(Cat(extension, compression.extension));
    }
  }
  return endings;
}

std::vector<TextFile> AsText(const std::vector<DataFile>& files, const std::string& encoding) {
  const bool is_utf8 = EqualsIgnoringCase(encoding, "utf-8");
  std::vector<TextFile> texts;
  texts.reserve(files.size());
  for (const DataFile& file : files) texts.push_back({file, is_utf8 ? "" : encoding});
  return texts;
}

TextReader::TextReader(const TextFile& file, std::atomic<size_t>* counter)
    : file_(file), counter_(counter), stored_(OpenFile(file.stored)) {
  if (!file.is_plain()) Rewind();
}

void TextReader::Rewind() {
  Check(stored_->Seek(0), Fault::kIo, file_.stored.path);
  decoded_ = stored_;
  decoded_offset_ = 0;
  if (const Compression* compression = CompressionOf(file_.stored.path)) {
    if (!compression->codec) {
      Fail(Fault::kIo, "cannot read '", file_.stored.path, "': the compression ",
           compression->extension, " is not read; unpack it, or use .gz, .zst, .bz2, .lz4 or .br");
    }
    const std::shared_ptr codec = Unwrap(arrow::util::Codec::Create(*compression->codec));
    const auto stream = Unwrap(arrow::io::CompressedInputStream::Make(codec.get(), decoded_));
    // The stream needs its codec for as long as it lives.
    decoded_ = {stream.get(), [codec, stream](auto*) {}};
  }
  if (!file_.encoding.empty()) {
    decoded_ =
        std::make_shared<arrow::io::TransformInputStream>(decoded_, Transcoder(file_.encoding));
  }
}

void TextReader::WillRead(int64_t offset, int64_t size) {
  if (file_.stored.cloud && !decoded_) Check(stored_->WillNeed({{offset, size}}));
}

size_t TextReader::Read(int64_t offset, size_t size, char* out) {
  if (!decoded_) {
    const int64_t wanted = std::min(static_cast<int64_t>(size), file_.stored.size - offset);
    if (wanted <= 0) return 0;
    const int64_t read =
        Unwrap(stored_->ReadAt(offset, wanted, out), Fault::kIo, file_.stored.path);
    if (read < wanted) Fail(Fault::kIo, "'", file_.stored.path, "' shrank while it was being read");
    Count(read);
    return read;
  }
  if (offset < decoded_offset_) Rewind();
  while (decoded_offset_ < offset) {
    Buffer skipped(std::min<size_t>(kSkipBytes, offset - decoded_offset_));
    const size_t read = ReadOn(skipped.size(), skipped.as());
    if (read == 0) return 0;
  }
  return ReadOn(size, out);
}

size_t TextReader::ReadOn(size_t size, char* out) {
  const int64_t before = Unwrap(stored_->Tell());
  const int64_t read = Unwrap(decoded_->Read(static_cast<int64_t>(size), out), Fault::kData,
                              Cat("cannot decompress '", file_.stored.path, "'"));
  Count(Unwrap(stored_->Tell()) - before);
  decoded_offset_ += read;
  return read;
}

void TextReader::Count(int64_t bytes) {
  bytes_read_ += bytes;
  if (counter_ != nullptr) *counter_ += bytes;
}

int64_t LineCounter::LineAt(int64_t offset) {
  if (offset < offset_) {
    offset_ = 0;
    line_ = 1;
    before_ = 0;
  }
  Buffer buffer(std::min<size_t>(kSkipBytes, offset - offset_));
  while (offset_ < offset) {
    const size_t wanted = std::min<size_t>(kSkipBytes, offset - offset_);
    const size_t read = reader_.Read(offset_, wanted, buffer.as());
    for (const char c : std::string_view(buffer.as(), read)) {
      line_ += c == '\r' || (c == '\n' && before_ != '\r') ? 1 : 0;
      before_ = c;
    }
    offset_ += static_cast<int64_t>(wanted);
  }
  return line_;
}

std::string DescribeLine(const TextFile& file, int64_t offset) {
  return Cat("'", file.stored.path, "', line ", LineCounter(file).LineAt(offset));
}

std::string Excerpt(std::string_view text) {
  constexpr size_t kBytes = 60;
  std::string shown(text.substr(0, ValidUtf8Prefix(text.substr(0, kBytes))));
  std::ranges::replace_if(shown, [](char c) { return c >= 0 && c < ' '; }, ' ');
  return Cat("'", shown, shown.size() < text.size() ? "...'" : "'");
}

size_t ValidUtf8Prefix(std::string_view text) {
  if (IsUtf8(text)) return text.size();
  size_t valid = 0;
  while (true) {
    const size_t size = std::max(1, std::countl_one(static_cast<uint8_t>(text[valid])));
    if (!IsUtf8(text.substr(valid, size))) return valid;
    valid += size;
  }
}

}  // namespace tammar::internal

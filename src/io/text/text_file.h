// A file's content as UTF-8 text. All offsets count bytes of that text, not of the stored file.
#pragma once

#include <atomic>
#include <string_view>

#include "core/error.h"
#include "expr/scanner.h"
#include "io/files.h"

namespace arrow::io {
class InputStream;
}

namespace tammar::internal {

/// A file of text. If its name ends in .gz, .zst, .bz2, .lz4 or .br, it is decompressed.
struct TextFile {
  DataFile stored;
  /// A name that iconv knows, or empty for UTF-8.
  std::string encoding;

  /// Whether the text is the stored bytes, so that reading can begin anywhere.
  bool is_plain() const { return encoding.empty() && !is_compressed(); }
  bool is_compressed() const;
};

/// Returns `extensions`, each alone and followed by the ending of each compression. That includes
/// some compressions that TextReader refuses.
std::vector<std::string> TextEndings(const std::vector<std::string>& extensions);

std::vector<TextFile> AsText(const std::vector<DataFile>& files, const std::string& encoding = "");

/// Reads a text file at any offset, and decompresses and transcodes it. Not thread-safe. `file` and
/// `counter` must outlive it.
class TextReader {
 public:
  /// The stored bytes that it reads are added to `counter`, if there is one.
  explicit TextReader(const TextFile& file, std::atomic<size_t>* counter = nullptr);

  const TextFile& file() const { return file_; }
  /// How many stored bytes have been read.
  int64_t bytes_read() const { return bytes_read_; }
  /// Announces a read, so that a cloud's bytes are fetched in few requests.
  void WillRead(int64_t offset, int64_t size);
  /// Returns the number of bytes read, which is less than `size` only at the end. Unless the file
  /// is plain, reading backwards decodes it again from the start.
  size_t Read(int64_t offset, size_t size, char* out);

 private:
  void Rewind();
  size_t ReadOn(size_t size, char* out);
  void Count(int64_t bytes);

  const TextFile& file_;
  std::atomic<size_t>* counter_;
  std::shared_ptr<arrow::io::RandomAccessFile> stored_;
  std::shared_ptr<arrow::io::InputStream> decoded_;
  int64_t decoded_offset_ = 0;
  int64_t bytes_read_ = 0;
};

/// Finds the line numbers of offsets by reading the file up to each, so they should ascend.
/// `file` must outlive it.
class LineCounter {
 public:
  explicit LineCounter(const TextFile& file) : reader_(file) {}

  const TextFile& file() const { return reader_.file(); }
  /// The first line is 1.
  int64_t LineAt(int64_t offset);

 private:
  TextReader reader_;
  int64_t offset_ = 0;
  int64_t line_ = 1;
  char before_ = 0;
};

/// Returns "'path', line N". It reads the file up to `offset`, so it is for errors only.
std::string DescribeLine(const TextFile& file, int64_t offset);

/// Throws a data error that opens with the file and the line.
template <class... Args>
[[noreturn]] void FailAt(const TextFile& file, int64_t offset, const Args&... message) {
  Fail(Fault::kData, DescribeLine(file, offset), message...);
}

/// Returns the start of `text` in quotes, fit for a message whatever its bytes are.
std::string Excerpt(std::string_view text);

/// Returns how many bytes at the start of `text` are valid UTF-8.
size_t ValidUtf8Prefix(std::string_view text);

inline bool IsLineBreak(char c) { return c == '\n' || c == '\r'; }

/// Removes the spaces and tabs at both ends.
inline std::string_view Trim(std::string_view text) {
  while (!text.empty() && (text.front() == ' ' || text.front() == '\t')) text.remove_prefix(1);
  while (!text.empty() && (text.back() == ' ' || text.back() == '\t')) text.remove_suffix(1);
  return text;
}

}  // namespace tammar::internal

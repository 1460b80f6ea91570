// Moves forward through a text file, a block at a time.
#pragma once

#include "core/vector.h"
#include "io/text/text_file.h"

namespace tammar::internal {

/// The limit on the length of a CSV row or a JSON record.
inline constexpr size_t kMaxRowBytes = size_t{32} << 20;

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

/// The byte range of one work item or one sample. It owns the rows that begin in it, wherever they
/// end.
struct TextRange {
  static constexpr int64_t kNoEnd = INT64_MAX;

  int64_t begin = 0;
  int64_t end = kNoEnd;
};

/// Text that has been read, with room for values that had to be unescaped.
struct TextBlock {
  Buffer bytes;
  StringHeap unescaped;
};

/// The text that has been read but not yet consumed. A '\n' follows it, as a sentinel, and then
/// Buffer's padding. `reader` must outlive the window.
class TextWindow {
 public:
  /// Starts empty at `range.begin`. It reads past `range.end` only in small steps.
  TextWindow(TextReader& reader, TextRange range);

  const TextFile& file() const { return reader_.file(); }
  std::string_view text() const { return text_; }
  /// Where text() begins in the file.
  int64_t offset() const { return offset_; }
  /// Whether text() reaches the end of the file.
  bool is_last() const { return is_last_; }
  /// Holds text(), which stays valid for as long as the block is kept.
  const std::shared_ptr<TextBlock>& block() const { return block_; }

  void Consume(size_t bytes) {
    text_.remove_prefix(bytes);
    offset_ += static_cast<int64_t>(bytes);
  }
  /// Moves to a new block with more text. Throws a resources error if text() is kMaxRowBytes long.
  void Extend();
  /// Returns the size of the first line with its line break, and consumes nothing. Returns 0 at the
  /// end of the file.
  size_t PeekLine();
  /// Consumes the rest of the line. Returns false if no further line begins before the end of the
  /// range.
  bool SkipLine();
  /// The window must be at the start of the file.
  void SkipByteOrderMark();
  /// Throws a data error, which ends with `advice`, unless the first `bytes` are UTF-8.
  void CheckUtf8(size_t bytes, std::string_view advice) const;
  /// Returns what follows the line number in that error's message.
  std::string DescribeBadBytes(std::string_view advice) const;

 private:
  TextReader& reader_;
  int64_t offset_;
  int64_t end_;
  std::shared_ptr<TextBlock> block_;
  std::string_view text_;
  bool is_last_ = false;
};

/// Returns where the second line of `text` begins, or npos if `text` is too short to tell.
size_t FindLineStart(std::string_view text);

}  // namespace tammar::internal

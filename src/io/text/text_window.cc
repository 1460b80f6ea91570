#include "io/text/text_window.h"

#include <algorithm>

namespace tammar::internal {
namespace {

// A block and its cells stay in the second-level cache while its columns are converted.
constexpr int64_t kBlockBytes = int64_t{256} << 10;
// This is usually enough to finish the row that crosses the end of a range.
constexpr int64_t kOverrunBytes = 512;

}  // namespace

TextWindow::TextWindow(TextReader& reader, TextRange range)
    : reader_(reader), offset_(range.begin), end_(range.end) {
  if (end_ != TextRange::kNoEnd) reader.WillRead(offset_, end_ - offset_ + (8 * kOverrunBytes));
}

void TextWindow::Extend() {
  const size_t kept = text_.size();
  if (kept >= kMaxRowBytes) {
    Fail(Fault::kResources, DescribeLine(file(), offset_), ": the row is longer than the limit of ",
         kMaxRowBytes >> 20, " MiB; is a quote or bracket left open?");
  }
  const int64_t from = offset_ + static_cast<int64_t>(kept);
  const size_t step = std::clamp<int64_t>(end_ - from, 0, kBlockBytes) + kOverrunBytes;
  const size_t wanted = std::min(std::max(step, kept), kMaxRowBytes - kept);
  auto block = std::make_shared<TextBlock>(TextBlock{Buffer(kept + wanted + 1), {}});
  char* bytes = block->bytes.as();
  std::ranges::copy(text_, bytes);
  const size_t read = reader_.Read(from, wanted, bytes + kept);
  bytes[kept + read] = '\n';
  is_last_ = read < wanted;
  text_ = {bytes, kept + read};
  block_ = std::move(block);
}

size_t TextWindow::PeekLine() {
  while (true) {
    const size_t next = FindLineStart(text_);
    if (next != std::string_view::npos) return next;
    if (is_last_) return text_.size();
    Extend();
  }
}

bool TextWindow::SkipLine() {
  while (offset_ < end_) {
    const size_t next = FindLineStart(text_);
    if (next != std::string_view::npos) {
      Consume(next);
      return offset_ < end_;
    }
    if (is_last_) break;
    Consume(text_.size() - (text_.ends_with('\r') ? 1 : 0));
    Extend();
  }
  return false;
}

void TextWindow::SkipByteOrderMark() {
  Extend();
  if (text_.starts_with(kByteOrderMark)) Consume(kByteOrderMark.size());
}

void TextWindow::CheckUtf8(size_t bytes, std::string_view advice) const {
  const size_t valid = ValidUtf8Prefix(text_.substr(0, bytes));
  if (valid == bytes) return;
  FailAt(file(), offset_ + static_cast<int64_t>(valid), DescribeBadBytes(advice));
}

std::string TextWindow::DescribeBadBytes(std::string_view advice) const {
  return Cat(": the text is not valid ", file().encoding.empty() ? "UTF-8" : file().encoding, "; ",
             advice);
}

size_t FindLineStart(std::string_view text) {
  const size_t at = std::ranges::find_if(text, IsLineBreak) - text.begin();
  if (at < text.size() && text[at] == '\n') return at + 1;
  if (at + 1 >= text.size()) return std::string_view::npos;
  return text[at + 1] == '\n' ? at + 2 : at + 1;
}

}  // namespace tammar::internal

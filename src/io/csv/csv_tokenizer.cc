#include "io/csv/csv_tokenizer.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace tammar::internal {
namespace {

// Finds the separators and line breaks in text that ends in a line break and padding.
class FieldEnds {
 public:
  FieldEnds(const char* from, char separator) : separator_(separator) { MoveTo(from); }

  void MoveTo(const char* from) {
    chunk_ = from;
    bits_ = Find(from);
  }

  const char* Next() {
    while (bits_ == 0) MoveTo(chunk_ + kChunkBytes);
    const char* end = chunk_ + std::countr_zero(bits_);
    bits_ &= bits_ - 1;
    return end;
  }

 private:
  static constexpr int kChunkBytes = 64;

  uint64_t Find(const char* chunk) const {
    uint64_t bits = 0;
#ifdef __SSE2__
#pragma GCC unroll 4
    for (int i = 0; i < kChunkBytes; i += sizeof(__m128i)) {
      const auto bytes = Load<__m128i>(chunk + i);
      const auto is = [bytes](char c) { return _mm_cmpeq_epi8(bytes, _mm_set1_epi8(c)); };
      bits |= static_cast<uint64_t>(_mm_movemask_epi8(is(separator_) | is('\n') | is('\r'))) << i;
    }
#else
    for (int i = 0; i < kChunkBytes; ++i) {
      bits |= static_cast<uint64_t>(chunk[i] == separator_ || IsLineBreak(chunk[i])) << i;
    }
#endif
    return bits;
  }

  char separator_;
  const char* chunk_ = nullptr;
  uint64_t bits_ = 0;
};

}  // namespace

CsvTokenizer::CsvTokenizer(const TextWindow& window, const CsvDialect& dialect)
    : window_(window),
      dialect_(dialect),
      begin_(window.text().data()),
      end_(begin_ + window.text().size()),
      next_row_(begin_),
      row_(32) {}

CsvTokenizer::Step CsvTokenizer::Next() {
  if (next_row_ == end_) return Step::kEnd;
  const char separator = dialect_.separator;
  const int quote = dialect_.quote ? *dialect_.quote : INT32_MAX;
  const bool padded = dialect_.padded;
  const char* at = next_row_;
  FieldEnds ends(at, separator);
  Cell* cell = row_.data();
  const Cell* last = &row_.back();
  Step outcome = Step::kRow;
  for (;; ++at, ++cell) {
    while (padded && *at == ' ') ++at;
    if (*at == quote) {
      if (const Step step = ReadQuoted(at, *cell); step != Step::kRow) [[unlikely]] {
        if (step != Step::kTextAfterQuote) return step;
        outcome = step;
        while (*at != separator && !IsLineBreak(*at)) ++at;
      }
      if (*at == separator) ends.MoveTo(at + 1);
    } else {
      const char* const end = ends.Next();
      *cell = {at, static_cast<uint32_t>(end - at), false};
      at = end;
    }
    if (*at != separator) break;
    if (cell == last) [[unlikely]] {
      const size_t size = row_.size();
      if (size == kMaxCsvColumns) return Step::kTooManyFields;
      row_.resize(std::min(2 * size, kMaxCsvColumns));
      cell = &row_[size - 1];
      last = &row_.back();
    }
  }
  // A CR at the end of the window may be the first half of a CRLF.
  const char* const next = at + (at[0] == '\r' && at[1] == '\n' ? 2 : 1);
  if (next > end_ && !window_.is_last()) return Step::kEnd;
  next_row_ = std::min(next, end_);
  fields_ = cell - row_.data() + 1;
  return outcome;
}

// Moves `at` from the opening quote to the separator or line break after the field.
CsvTokenizer::Step CsvTokenizer::ReadQuoted(const char*& at, Cell& cell) {
  const char quote = *at;
  const char* const first = at + 1;
  const char* close = first;
  bool escaped = false;
  for (;; close += 2, escaped = true) {
    close = static_cast<const char*>(std::memchr(close, quote, end_ - close));
    if (close == nullptr) return window_.is_last() ? Step::kOpenQuote : Step::kEnd;
    if (close[1] != quote) break;
  }
  cell = {first, static_cast<uint32_t>(close - first), true};
  if (escaped) cell = Unescape(cell.text());
  at = close + 1;
  while (*at == ' ' && dialect_.separator != ' ') ++at;
  return *at == dialect_.separator || IsLineBreak(*at) ? Step::kRow : Step::kTextAfterQuote;
}

Cell CsvTokenizer::Unescape(std::string_view text) const {
  char* out = window_.block()->unescaped.Allocate(text.size());
  uint32_t size = 0;
  for (size_t i = 0; i < text.size(); i += text[i] == dialect_.quote ? 2 : 1) out[size++] = text[i];
  return {out, size, true};
}

void CsvTokenizer::Reject(Step step, int64_t offset) const {
  Fail(step == Step::kTooManyFields ? Fault::kResources : Fault::kData,
       DescribeLine(window_.file(), offset), Describe(step));
}

std::string CsvTokenizer::Describe(Step step) {
  if (step == Step::kTooManyFields) {
    return Cat(": the row has more than the limit of ", kMaxCsvColumns, " fields");
  }
  return Cat(
      step == Step::kOpenQuote ? ": a quote is never closed" : ": text follows a closing quote",
      "; if quotes are ordinary text in this file, set quote to none");
}

}  // namespace tammar::internal

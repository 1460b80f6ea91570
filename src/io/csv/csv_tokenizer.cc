#include "io/csv/csv_tokenizer.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace tammar::internal {
namespace {

// Finds the separators and line breaks in text that ends in a line break and padding. It
// compares 64 bytes at a time, and keeps a bit for each match.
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

const char* FindClosingQuote(std::string_view text, const CsvDialect& dialect, bool& has_escapes) {
  const char quote = *dialect.quote;
  const char* const end = text.data() + text.size();
  for (const char* at = text.data(); at < end; has_escapes = true) {
    const auto* close = static_cast<const char*>(std::memchr(at, quote, end - at));
    if (close == nullptr) break;
    // Escapes pair up, so the quote is escaped if an odd number of them precede it.
    const char* escapes = close;
    while (dialect.escape && escapes > at && escapes[-1] == *dialect.escape) --escapes;
    if ((close - escapes) % 2 == 1) {
      at = close + 1;
    } else if (close + 1 < end && close[1] == quote) {
      at = close + 2;
    } else {
      has_escapes |= dialect.escape && std::find(at, close, *dialect.escape) != close;
      return close;
    }
  }
  return nullptr;
}

CsvTokenizer::CsvTokenizer(const TextWindow& window, const CsvDialect& dialect)
    : window_(window),
      dialect_(dialect),
      begin_(window.text().data()),
      end_(begin_ + window.text().size()),
      next_row_(begin_),
      row_(32) {}

template <bool kHasComments>
CsvTokenizer::Step CsvTokenizer::NextRow() {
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
        while (*at != separator && !IsLineBreak(*at) && *at != dialect_.comment) ++at;
      }
      if (*at == separator) ends.MoveTo(at + 1);
    } else {
      const char* end = ends.Next();
      if constexpr (kHasComments) end = std::find(at, end, *dialect_.comment);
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
  if constexpr (kHasComments) {
    has_comment_ = *at == dialect_.comment;
    while (!IsLineBreak(*at)) ++at;
  }
  // A CR at the end of the window may be the first half of a CRLF.
  const char* const next = at + (at[0] == '\r' && at[1] == '\n' ? 2 : 1);
  if (next > end_ && !window_.is_last()) return Step::kEnd;
  next_row_ = std::min(next, end_);
  fields_ = cell - row_.data() + 1;
  return outcome;
}

template CsvTokenizer::Step CsvTokenizer::NextRow<false>();
template CsvTokenizer::Step CsvTokenizer::NextRow<true>();

// Moves `at` from the opening quote to the separator, line break or comment after the field.
CsvTokenizer::Step CsvTokenizer::ReadQuoted(const char*& at, Cell& cell) {
  const char* const first = at + 1;
  bool has_escapes = false;
  const char* const close = FindClosingQuote({first, end_}, dialect_, has_escapes);
  if (close == nullptr) return window_.is_last() ? Step::kOpenQuote : Step::kEnd;
  cell = {first, static_cast<uint32_t>(close - first), true};
  if (has_escapes) cell = Unescape(cell.text());
  at = close + 1;
  while (*at == ' ' && dialect_.separator != ' ') ++at;
  const bool ends_field = *at == dialect_.separator || IsLineBreak(*at) || *at == dialect_.comment;
  return ends_field ? Step::kRow : Step::kTextAfterQuote;
}

Cell CsvTokenizer::Unescape(std::string_view text) const {
  const char quote = *dialect_.quote;
  const char escape = dialect_.escape.value_or(quote);
  char* out = window_.block()->unescaped.Allocate(text.size());
  uint32_t size = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const bool may_escape = (text[i] == quote || text[i] == escape) && i + 1 < text.size();
    if (may_escape && (text[i + 1] == quote || text[i + 1] == text[i])) ++i;
    out[size] = text[i];
    ++size;
  }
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
      "; if quotes are ordinary text in this file, set quote to none, and if they are written "
      "as \\\" set escape to a backslash");
}

}  // namespace tammar::internal

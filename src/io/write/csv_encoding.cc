// Writes CSV. A portion consists of whole lines.
#include <array>
#include <bit>
#include <charconv>
#include <utility>

#include "expr/cast.h"
#include "io/csv/csv_layout.h"
#include "io/write/formats.h"
#include "io/write/text_compressor.h"

namespace tammar::internal {
namespace {

// One column's fields, as they stand in the file.
struct CsvFields {
  /// Fields are copied in steps of this many bytes, so both sides have as many to spare.
  static constexpr size_t kStep = 16;

  std::string text;
  /// Field i lies between entries i and i + 1.
  std::vector<size_t> starts;
};

// Writes one character, and returns the position after it.
char* PutChar(char* out, char c) {
  *out = c;
  return out + 1;
}

char* WriteFixedPoint(char* out, int64_t digits, int scale, uint64_t unit) {
  constexpr size_t kMaxDigits = 20;
  if (digits < 0) out = PutChar(out, '-');
  const uint64_t magnitude = digits < 0 ? -static_cast<uint64_t>(digits) : digits;
  if (scale == 0) return std::to_chars(out, out + kMaxDigits, magnitude).ptr;
  out = std::to_chars(out, out + kMaxDigits, magnitude / unit).ptr;
  // A leading 1 makes to_chars keep the fraction's leading zeros, and the point then overwrites it.
  char* const end = std::to_chars(out, out + kMaxDigits, unit + (magnitude % unit)).ptr;
  *out = '.';
  return end;
}

// Without quotes, such a text would be read as null among texts that look like numbers.
bool MayPassForNull(std::string_view text) {
  constexpr size_t kLongestMarker = 4;
  return text.size() >= 2 && text.size() <= kLongestMarker && !IsDigit(text[0]) &&
         IsNullMarker(text);
}

// The bytes that only a quoted field may hold. All usual separators are among them, because a
// reader that detects the separator could take any for it.
class SpecialBytes {
 public:
  explicit SpecialBytes(char separator) {
    const std::string bytes = Cat(separator, kUsualSeparators, kQuoteAndLineEnds);
    for (size_t i = 0; i < repeated_.size(); ++i) {
      is_special_[static_cast<uint8_t>(bytes[i])] = 1;
      repeated_[i] = Block{} + static_cast<uint8_t>(bytes[i]);
    }
  }

  bool AnyIn(std::string_view text) const {
    if (text.size() < sizeof(Block)) {
      uint8_t found = 0;
      for (const char c : text) found |= is_special_[static_cast<uint8_t>(c)];
      return found != 0;
    }
    Block found{};
    for (size_t at = 0; at < text.size(); at += sizeof(Block)) {
      // The last block overlaps the one before it.
      const auto block = Load<Block>(&text[std::min(at, text.size() - sizeof(Block))]);
#pragma GCC unroll 8
      for (const Block& special : repeated_) found |= block == special;
    }
    return std::bit_cast<Int128>(found) != 0;
  }

 private:
  using Block [[gnu::vector_size(16)]] = uint8_t;
  static constexpr std::string_view kQuoteAndLineEnds = "\"\r\n";

  std::array<uint8_t, 256> is_special_{};
  std::array<Block, 1 + kUsualSeparators.size() + kQuoteAndLineEnds.size()> repeated_{};
};

class CsvEncoder : public Encoder {
 public:
  CsvEncoder(const CsvSpelling& spelling, const std::string& compression, bool quotes_all = false)
      : separator_(spelling.separator.value_or(',')),
        null_value_(spelling.null_value),
        null_(spelling.null_value),
        quotes_all_(quotes_all),
        special_(separator_),
        compressor_(compression) {
    constexpr std::string_view kInNumbers = "0123456789-.";
    numbers_are_plain_ =
        kInNumbers.find(separator_) == std::string_view::npos &&
        (null_.empty() || null_.find_first_not_of(kInNumbers) != std::string::npos);
  }

  void Add(const Batch& batch) override {
    columns_.resize(batch.columns.size());
    if (columns_.size() == 1 && null_value_.empty()) SpellLoneNulls(batch.columns[0]);
    size_t bytes = 2 * batch.rows;  // Respell may add two quotes to a row.
    for (size_t i = 0; i < columns_.size(); ++i) {
      Spell(batch.columns[i], columns_[i]);
      bytes += columns_[i].starts.back() + batch.rows;
    }
    const size_t before = text_.size();
    text_.resize(before + bytes + CsvFields::kStep);
    char* out = &text_[before];
    for (size_t row = 0; row < batch.rows; ++row) {
      char* const line = out;
      for (const CsvFields& column : columns_) {
        const char* field = &column.text[column.starts[row]];
        const size_t size = column.starts[row + 1] - column.starts[row];
        for (size_t done = 0; done < size; done += CsvFields::kStep) {
          std::memcpy(out + done, field + done, CsvFields::kStep);
        }
        out += size;
        out = PutChar(out, separator_);
      }
      out[-1] = '\n';
      if (std::cmp_less_equal(out - line, columns_.size() + 2)) [[unlikely]] {
        out = Respell(batch, line, out);
      }
    }
    text_.resize(out - text_.data());
  }

  bool is_full() const override { return text_.size() >= TextCompressor::kPortionBytes; }

  std::string Take() override {
    std::string portion = compressor_.Compress(text_);
    text_.clear();
    return portion;
  }

 private:
  // Whether a reader infers the column's type, or one like it. In text, "" is the empty string.
  static bool ReadsQuotesAsNull(const Column& column) {
    return column.type().id() >= TypeId::kBool && column.type().id() <= TypeId::kTimestamp;
  }

  [[noreturn]] static void FailUnspelled(std::string_view row, std::string_view other) {
    Fail(Fault::kData, "CSV cannot tell ", row, " from ", other,
         "; set null_value (NULLSTR in SQL), ",
         "such as to 'NULL', and read the file with the same null_values");
  }

  // Readers skip blank lines, so a null that is alone in its row is written as "".
  void SpellLoneNulls(const Column& column) {
    null_ = R"("")";
    if (ReadsQuotesAsNull(column)) return;
    for (size_t row = 0; row < column.size(); ++row) {
      if (!column.IsValid(row)) FailUnspelled("null in a file of one text column", "empty text");
    }
  }

  // Readers skip a line of bare separators, so a row of nulls gets "" as its first field, as
  // IsNullRow expects. A row of empty text and then nulls would look the same. It is told apart by
  // quotes around a further null, in a column that cannot be text. Returns the line's new end.
  char* Respell(const Batch& batch, char* line, char* end) const {
    const size_t width = columns_.size();
    char* field = line;
    if (std::cmp_not_equal(end - line, width)) {
      if (*line != '"' || width == 1) return end;
      const auto other =
          std::find_if(batch.columns.begin() + 1, batch.columns.end(), ReadsQuotesAsNull);
      if (other == batch.columns.end()) {
        FailUnspelled("a row of empty text and then only nulls", "a row of nulls");
      }
      field += 2 + (other - batch.columns.begin());
    }
    std::copy_backward(field, end, end + 2);
    field[0] = field[1] = '"';
    return end + 2;
  }

  void Spell(const Column& column, CsvFields& fields) const {
    const Type& type = column.type();
    // A cast leaves out the zero before the point if the type has no room for it.
    const bool is_fixed_point =
        type.is_integer() || (type.is(TypeId::kDecimal) && type.scale() < type.precision());
    const auto spell_number = [unit = static_cast<uint64_t>(PowerOfTen(type.scale())),
                               scale = type.scale()](char* out, int64_t digits) {
      return WriteFixedPoint(out, digits, scale, unit);
    };
    constexpr size_t kLongestNumber = 22;
    if (is_fixed_point && numbers_are_plain_ && type.layout() == Layout::kInt32) {
      SpellEach<int32_t>(*column.Flat(), column.size() * kLongestNumber, spell_number, fields);
    } else if (is_fixed_point && numbers_are_plain_ && type.layout() == Layout::kInt64) {
      SpellEach<int64_t>(*column.Flat(), column.size() * kLongestNumber, spell_number, fields);
    } else {
      const Column text(Cast(column, TypeId::kString).Flat());
      const auto quote = [this](char* out, const StringView& value) {
        return WriteText(out, value.view());
      };
      SpellEach<StringView>(*text.vector(), 2 * text.Bytes(), quote, fields);
    }
  }

  template <class T, class Write>
  void SpellEach(const Vector& values, size_t most_bytes, Write write, CsvFields& fields) const {
    const size_t room = most_bytes + (values.size() * null_.size()) + CsvFields::kStep;
    if (fields.text.size() < room) fields.text.resize(room);
    fields.starts.resize(values.size() + 1);
    char* const begin = fields.text.data();
    char* out = begin;
    for (size_t row = 0; row < values.size(); ++row) {
      out = values.IsValid(row) ? write(out, values.values<T>()[row])
                                : std::ranges::copy(null_, out).out;
      fields.starts[row + 1] = out - begin;
    }
  }

  char* WriteText(char* out, std::string_view text) const {
    const bool needs_quotes = quotes_all_ || text.empty() || text == null_ || text[0] == ' ' ||
                              text.back() == ' ' || MayPassForNull(text) ||
                              text.starts_with(kByteOrderMark) || special_.AnyIn(text);
    if (!needs_quotes) return std::copy(text.begin(), text.end(), out);
    out = PutChar(out, '"');
    for (const char c : text) {
      if (c == '"') out = PutChar(out, c);
      out = PutChar(out, c);
    }
    return PutChar(out, '"');
  }

  char separator_;
  std::string null_value_;
  std::string null_;  // How a null is actually written.
  bool quotes_all_;
  SpecialBytes special_;
  bool numbers_are_plain_ = false;
  TextCompressor compressor_;
  std::vector<CsvFields> columns_;
  std::string text_;
};

class CsvAssembler : public Assembler {
 public:
  explicit CsvAssembler(OutputFile& file, std::string header)
      : file_(file), header_(std::move(header)) {}

  void Append(std::string_view portion) override {
    if (file_.size() == 0) file_.Write(header_);
    file_.Write(portion);
  }
  void Finish() override {}

 private:
  OutputFile& file_;
  std::string header_;
};

}  // namespace

std::unique_ptr<Encoder> MakeCsvEncoder(const CsvSpelling& spelling,
                                        const std::string& compression) {
  return std::make_unique<CsvEncoder>(spelling, compression);
}

std::unique_ptr<Assembler> MakeCsvAssembler(const CsvSpelling& spelling,
                                            const std::string& compression,
                                            const std::vector<std::string>& names,
                                            OutputFile& file) {
  if (!spelling.header) return std::make_unique<CsvAssembler>(file, "");
  Batch header{.rows = 1};
  for (const std::string& name : names) header.columns.push_back(Value::String(name).Repeat(1));
  // Quotes set a header such as 2023,2024 apart from the rows.
  CsvEncoder encoder(spelling, compression, std::ranges::any_of(names, LooksLikeValue));
  encoder.Add(header);
  return std::make_unique<CsvAssembler>(file, encoder.Take());
}

}  // namespace tammar::internal

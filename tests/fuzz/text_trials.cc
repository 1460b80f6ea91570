// Fuzzes the parallel reading of CSV and JSON. However a file is cut into ranges, it must give the
// same rows as when it is read whole, or fail as it does then.
#include <numeric>

#include "fuzz.h"
#include "io/csv/csv_rows.h"
#include "io/json/json_records.h"

namespace tammar::internal::fuzz {
namespace {

// The text of each good or bad row, by its offset.
using Rows = std::multimap<int64_t, std::string>;
using ReadRange = std::function<void(TextRange, Rows&)>;

std::string_view OneOf(std::initializer_list<std::string_view> texts, Random& random) {
  return texts.begin()[Below(texts.size(), random)];
}

std::optional<Rows> ReadRanges(const std::vector<TextRange>& ranges, const ReadRange& read) {
  Rows rows;
  try {
    for (const TextRange range : ranges) read(range, rows);
  } catch (const Error& error) {
    Expect(error.fault() == Fault::kData, error.what());
    return std::nullopt;
  }
  return rows;
}

// The ranges are shuffled, since threads and workers take them in any order.
bool ExpectSameWhenSplit(TextRange whole, const ReadRange& read, Random& random) {
  if (whole.begin == whole.end) return false;
  std::vector<TextRange> ranges;
  const auto stride = static_cast<int64_t>(1 + Below(size_t{2} << Below(8, random), random));
  for (int64_t begin = whole.begin; begin < whole.end; begin += stride) {
    ranges.push_back({begin, std::min(whole.end, begin + stride)});
  }
  std::ranges::shuffle(ranges, random);
  const std::optional<Rows> split = ReadRanges(ranges, read);
  Expect(split == ReadRanges({whole}, read), Cat("a stride of ", stride, " changes the rows"));
  return split.has_value();
}

void AddBadRows(const BadRows& bad_rows, Rows& rows) {
  for (const BadRow& row : bad_rows) rows.emplace(row.offset, Cat(row.reason, row.text));
}

std::string RandomCsv(Random& random) {
  const std::string_view separator = OneOf({",", ",", ";", "\t", "|", ", "}, random);
  const std::string_view line_break = OneOf({"\n", "\n", "\r\n", "\r"}, random);
  const size_t width = 1 + Below(4, random);
  std::string text(OneOf({"", "", "\xEF\xBB\xBF", "A title\n\n"}, random));
  for (size_t cell = 0, cells = width * Below(30, random); cell < cells; ++cell) {
    text += OneOf({"", "1", "-2.5e3", "1 234,5", "2024-02-29", "01/02/2024 10:30 pm", "é",
                   "5\" nail", "\"\"", "\"\"\"\"", "\"a,\"", "\"\n1,2\r\n\"", "\",\"\"\n\"\"\"",
                   "\"\n\"", "\"\\\"\n\\\\\"", "#,\"", "\"#\""},
                  random);
    text += (cell + 1) % width == 0 ? line_break : separator;
  }
  return text;
}

std::string RandomJson(int depth, Random& random) {
  const size_t kind = depth == 0 ? 0 : Below(2 + depth, random);
  if (kind > 1) {
    return Cat(OneOf({"null", "true", "0", "-1.5e+3", "\"\"", "\"é\\n\\\"\"", "\"\\ud83d\\ude00\""},
                     random));
  }
  std::vector<std::string> members(Below(4, random));
  for (std::string& member : members) {
    member =
        Cat(kind == 0 ? Cat("\"k", Below(9, random), "\": ") : "", RandomJson(depth + 1, random));
  }
  return Cat(kind == 0 ? '{' : '[', JoinText(members), kind == 0 ? '}' : ']');
}

}  // namespace

bool CsvTrial(Random& random) {
  std::string text = RandomCsv(random);
  Mutate(text, "\"\"\",;\n\r 1\xC3\\#", false, random);
  const TextFile file{FileOf(text)};
  CsvOptions options{.on_bad_rows = Below(2, random) == 0 ? OnBadRows::kReject : OnBadRows::kError};
  if (Below(2, random) == 0) options.escape = '\\';
  if (Below(2, random) == 0) options.comment = '#';
  options.null_padding = Below(2, random) == 0;
  const CsvLayout layout = DetectLayout(file, options, 1 << Below(12, random));
  if (layout.names.empty()) return false;
  std::vector<size_t> fields(layout.names.size());
  std::iota(fields.begin(), fields.end(), 0);
  CsvRowStarts known;
  const auto read = [&](TextRange range, Rows& rows) {
    TextReader reader(file);
    CsvRowStarts unknown;
    CsvRows source(reader, layout, options, range, Below(2, random) == 0 ? known : unknown);
    for (CsvBlock block; source.Next(fields, block);) {
      for (const auto& column : block.columns) {
        InferColumn(column, HintsFor(options, layout.dialect));
      }
      for (size_t row = 0; row < block.offsets.size(); ++row) {
        std::string& cells = rows.emplace(block.offsets[row], "")->second;
        for (const auto& column : block.columns) {
          cells += Cat(column[row].size, ':', column[row].text());
        }
      }
      AddBadRows(block.bad_rows, rows);
    }
  };
  return ExpectSameWhenSplit({layout.first_row, file.stored.size}, read, random);
}

bool JsonTrial(Random& random) {
  std::string text;
  for (size_t line = Below(12, random); line > 0; --line) {
    text += Cat(RandomJson(0, random), OneOf({"\n", "\n", "\r\n", " ", "\n\n"}, random));
  }
  Mutate(text, "\"\\{}[],:\n\r u0\xC3", false, random);
  const JsonFile file{.text = {FileOf(text)}, .rejects = Below(2, random) == 0};
  const auto read = [&](TextRange range, Rows& rows) {
    TextReader reader(file.text);
    JsonRecords source(reader, file, range);
    for (JsonBlock block; source.Next(block);) {
      for (const JsonValue& value : block.values) {
        rows.emplace(block.OffsetOf(value), value.Content(block.text->unescaped));
      }
      AddBadRows(block.bad_rows, rows);
    }
  };
  return ExpectSameWhenSplit({0, file.text.stored.size}, read, random);
}

}  // namespace tammar::internal::fuzz

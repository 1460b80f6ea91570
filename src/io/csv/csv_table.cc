#include "io/csv/csv_table.h"

#include <numeric>
#include <set>

#include "io/column_union.h"
#include "io/csv/csv_rows.h"
#include "io/csv/csv_source.h"
#include "io/parallel.h"
#include "io/text/sample_statistics.h"

namespace tammar::internal {
namespace {

constexpr int64_t kHeadBytes = int64_t{32} << 10;

void CheckOptions(const CsvOptions& options) {
  for (const std::optional<char> mark : {options.separator, options.quote}) {
    if (mark && (IsLineBreak(*mark) || static_cast<uint8_t>(*mark) > 127)) {
      Fail(Fault::kQuery, "the separator and the quote must be ASCII, and not a line break");
    }
  }
  if (options.quote && (options.separator == options.quote || options.quote == ' ')) {
    Fail(Fault::kQuery, "the quote must not be the separator or a space");
  }
  if (options.decimal && options.decimal != '.' && options.decimal != ',') {
    Fail(Fault::kQuery, "decimal must be '.' or ','");
  }
  if (!options.date_format.empty() && options.date_format.find('%') == std::string::npos) {
    Fail(Fault::kQuery, "date_format must be a format such as '%d/%m/%Y', not ",
         Excerpt(options.date_format));
  }
  std::set<std::string_view> names;
  for (const std::string& name : options.names) {
    if (!names.insert(name).second) Fail(Fault::kQuery, "the name '", name, "' is given twice");
  }
}

// Leaves out files without rows or names.
std::vector<CsvFile> DetectFiles(const std::vector<TextFile>& texts, const CsvOptions& options) {
  std::vector<CsvFile> files(texts.size());
  const int64_t bytes = std::min(kHeadBytes, SampleBytes(texts.size()));
  std::vector<DataFile> stored;
  stored.reserve(texts.size());
  for (const TextFile& text : texts) stored.push_back(text.stored);
  ForEachFile(stored,
              [&](size_t i) { files[i] = {texts[i], DetectLayout(texts[i], options, bytes), i}; });
  std::erase_if(files, [](const CsvFile& file) { return file.layout.names.empty(); });
  return files;
}

void CheckFits(const CsvFile& file, const CsvInput& input, const TableFiles& files) {
  if (input.options.names.empty() && file.layout.has_header != input.columns.has_header) {
    Fail(Fault::kData, "'", file.text.stored.path, "' seems to have ",
         file.layout.has_header ? "a" : "no",
         " header, unlike other files; say whether there is one, or give names");
  }
  for (const std::string& name : file.layout.names) {
    if (!input.columns.formats.contains(name) && !files.FindPartition(name)) {
      FailUnsampledColumn(file.text.stored, name);
    }
  }
}

// A column is spelled as in the first file that has it, or as in `settled`, in any letter case.
void SpellAlike(std::vector<CsvFile>& files, const std::vector<std::string>& settled) {
  Spellings spellings;
  for (const std::string& name : settled) spellings.First(name);
  for (CsvFile& file : files) {
    NameSet own(file.layout.names.begin(), file.layout.names.end());
    for (std::string& name : file.layout.names) {
      if (const std::string& first = spellings.First(name); own.insert(first).second) name = first;
    }
  }
}

// Whether a row holds units, or the header again, as where files were strung together. It has no
// say in the types, so a scan names it.
bool IsAboutColumns(const CsvLayout& layout, const CsvBlock& block, size_t row) {
  const auto repeats = [row](const std::string& name, const std::vector<Cell>& cells) {
    const std::string_view text = Trim(cells[row].text());
    // A byte order mark may come before the name.
    return text.size() >= name.size() &&
           EqualsIgnoringCase(text.substr(text.size() - name.size()), name);
  };
  return block.offsets[row] == layout.units_row ||
         std::ranges::equal(layout.names, block.columns, repeats);
}

// Cells from all over the input, by column.
struct Sample {
  std::vector<std::string> names;  // In the order of their first appearance.
  std::map<std::string, std::vector<Cell>> columns;
  std::vector<Owner> texts;
  double input_rows = 0;

  void Add(const CsvFile& file, const CsvOptions& options, int64_t bytes);
};

void Sample::Add(const CsvFile& file, const CsvOptions& options, int64_t bytes) {
  std::vector<std::vector<Cell>*> targets;
  for (const std::string& name : file.layout.names) {
    if (!columns.contains(name)) names.push_back(name);
    targets.push_back(&columns[name]);
  }
  std::vector<size_t> fields(targets.size());
  std::iota(fields.begin(), fields.end(), 0);
  TextReader reader(file.text);
  CsvRowStarts starts;
  CsvBlock block;
  size_t count = 0;
  const int64_t first_row = file.layout.first_row;
  for (const TextRange range : SampleRanges(file.text, first_row, file.text.is_plain(), bytes)) {
    try {
      CsvRows rows(reader, file.layout, options, range, starts, bytes / 256);
      while (rows.Next(fields, block)) {
        for (size_t row = 0; row < block.offsets.size(); ++row) {
          if (IsAboutColumns(file.layout, block, row)) continue;
          for (const size_t i : fields) targets[i]->push_back(block.columns[i][row]);
        }
        texts.push_back(block.text);
        count += block.offsets.size();
      }
    } catch (const Error&) {
      // A later piece may have begun inside quotes. If its fault is real, the scan will meet it.
      if (range.begin == first_row) throw;
    }
  }
  input_rows += ExtrapolateRows(count, reader);
}

// Were "Total" to widen a column of numbers or dates to text, its row would pass for data and
// double every sum. Without it the column keeps its type, and a scan names the row.
InferredColumn InferWithoutTotals(const std::vector<Cell>& sample, const FormatHints& hints) {
  const auto is_label = [](const Cell& cell) { return IsTotalLabel(cell.text()); };
  InferredColumn column = InferColumn(sample, hints);
  if (!column.format.type.is(TypeId::kString) || std::ranges::none_of(sample, is_label))
    return column;
  std::vector<Cell> others = sample;
  std::erase_if(others, is_label);
  return InferColumn(others, hints);
}

std::vector<InferredColumn> InferColumns(const Sample& sample, const CsvInput& input) {
  const CsvOptions& options = input.options;
  const TypesByName given = TypesOf(options.types);
  std::vector<InferredColumn> columns;
  for (const std::string& name : sample.names) {
    FormatHints hints = HintsFor(options, input.files[0].layout.dialect);
    if (given.contains(name)) hints.type = given.at(name);
    columns.push_back(InferWithoutTotals(sample.columns.at(name), hints));
  }
  // Beside numbers with decimal commas, 1.234 may well be a thousand and more.
  const auto has_commas = [](const InferredColumn& column) {
    return column.format.decimal_mark == ',';
  };
  if (!options.decimal && std::ranges::any_of(columns, has_commas)) {
    for (size_t i = 0; i < columns.size(); ++i) {
      CellFormat& format = columns[i].format;
      if (format.type.is_numeric() && format.decimal_mark == '.' &&
          MayBeThousands(sample.columns.at(sample.names[i]), '.')) {
        format.ambiguity = Ambiguity::kDecimalMark;
      }
    }
  }
  return columns;
}

// Sets the columns of `input`, and the estimates of `parts`.
void SettleColumns(const TableFiles& files, CsvInput& input, PlainFileParts& parts) {
  if (input.files.empty()) {
    Fail(Fault::kData, "'", files.files[0].path, "' is empty; give names to read it as a table");
  }
  Sample sample;
  for (const CsvFile& file : input.files) {
    InterruptScope::Check();
    sample.Add(file, input.options, SampleBytes(input.files.size()));
  }
  for (const auto& [name, type] : parts.stated_types) {
    if (sample.columns.contains(name) || files.FindPartition(name)) continue;
    FailUnknown("column", name, sample.names);
  }
  std::erase_if(sample.names, [&](auto& name) { return files.FindPartition(name).has_value(); });
  input.columns = {.names = sample.names, .has_header = input.files[0].layout.has_header};
  parts.rows = sample.input_rows;
  const std::vector<InferredColumn> columns = InferColumns(sample, input);
  for (size_t i = 0; i < columns.size(); ++i) {
    input.columns.formats[sample.names[i]] = columns[i].format;
    parts.statistics.push_back(EstimateStatistics(columns[i].values, parts.rows));
  }
}

FileFormatPtr CsvFormatOf(CsvOptions options, CsvColumns settled);

class CsvFormat : public FileFormat {
 public:
  CsvFormat(CsvOptions options, std::optional<CsvColumns> settled)
      : options_(std::move(options)), settled_(std::move(settled)) {}

  FileTablePtr Open(TableFiles files) const override {
    const auto input = std::make_shared<CsvInput>(
        CsvInput{options_, DetectFiles(AsText(files.files, options_.encoding), options_),
                 TextItems(options_.stride), settled_.value_or(CsvColumns{})});
    SpellAlike(input->files, input->columns.names);
    PlainFileParts parts{.stated_types = TypesOf(options_.types)};
    if (!settled_) SettleColumns(files, *input, parts);
    for (const CsvFile& file : input->files) {
      CheckFits(file, *input, files);
      input->items.Add(file.text, file.layout.first_row, file.text.is_plain());
    }
    for (const std::string& name : input->columns.names) {
      parts.fields.push_back({name, input->columns.formats.at(name).type});
    }
    parts.items = input->items.size();
    parts.file_of = [input](size_t item) { return input->files[input->items[item].file].position; };
    const auto open = [input](const SchemaPtr& wanted, ChannelContext& context) {
      return OpenCsvSource(*input, wanted, context);
    };
    SetReaders(open, options_.on_bad_rows, parts);
    parts.format = CsvFormatOf(options_, input->columns);
    return MakePlainFileTable(std::move(files), std::move(parts));
  }

  void Save(Archive& archive) const override {
    archive.SaveCall<&CsvFormatOf>(options_, settled_.value_or(CsvColumns{}));
  }

 private:
  CsvOptions options_;
  std::optional<CsvColumns> settled_;
};

FileFormatPtr CsvFormatOf(CsvOptions options, CsvColumns settled) {
  return std::make_shared<CsvFormat>(std::move(options), std::move(settled));
}

}  // namespace

TablePtr OpenCsv(const std::vector<std::string>& locations, const CsvOptions& options) {
  CheckOptions(options);
  return OpenFiles(CsvFormat(options, std::nullopt), "csv", locations,
                   TextEndings({".csv", ".tsv", ".tbl"}), options.partitions);
}

}  // namespace tammar::internal

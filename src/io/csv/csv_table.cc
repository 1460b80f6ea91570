#include "io/csv/csv_table.h"

#include <numeric>
#include <set>

#include "core/arrow_bridge.h"
#include "io/csv/csv_rows.h"
#include "io/csv/csv_source.h"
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
  std::vector<CsvFile> files;
  for (const TextFile& text : texts) {
    CsvLayout layout = DetectLayout(text, options, std::min(kHeadBytes, SampleBytes(texts.size())));
    if (layout.names.empty()) continue;
    if (options.names.empty() && !files.empty() &&
        layout.has_header != files[0].layout.has_header) {
      Fail(Fault::kData, "only one of '", files[0].text.stored.path, "' and '", text.stored.path,
           "' seems to have a header; say whether there is one, or give names");
    }
    files.push_back({text, std::move(layout)});
  }
  if (files.empty()) {
    Fail(Fault::kData, "'", texts[0].stored.path, "' is empty; give names to read it as a table");
  }
  return files;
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
        for (const size_t i : fields) {
          targets[i]->insert(targets[i]->end(), block.columns[i].begin(), block.columns[i].end());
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

std::vector<InferredColumn> InferColumns(const Sample& sample, const CsvInput& input) {
  const CsvOptions& options = input.options;
  const SchemaPtr given = options.types ? ImportSchema(*options.types) : MakeSchema({});
  for (const Field& field : given->fields()) {
    if (!sample.columns.contains(field.name)) FailUnknown("column", field.name, sample.names);
  }
  std::vector<InferredColumn> columns;
  for (const std::string& name : sample.names) {
    FormatHints hints = HintsFor(options, input.files[0].layout.dialect);
    if (given->Find(name)) hints.type = given->TypeOf(name);
    columns.push_back(InferColumn(sample.columns.at(name), hints));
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

}  // namespace

TablePtr OpenCsv(const std::vector<std::string>& locations, const CsvOptions& options) {
  CheckOptions(options);
  const auto input = std::make_shared<CsvInput>(CsvInput{options, {}, TextItems(options.stride)});
  input->files =
      DetectFiles(ListTextFiles(locations, {".csv", ".tsv", ".tbl"}, options.encoding), options);
  Sample sample;
  for (const CsvFile& file : input->files) {
    input->items.Add(file.text, file.layout.first_row, file.text.is_plain());
    sample.Add(file, options, SampleBytes(input->files.size()));
  }
  TextTableParts parts{.description = DescribeLocations("csv", locations),
                       .rows = sample.input_rows,
                       .items = input->items.size()};
  const std::vector<InferredColumn> columns = InferColumns(sample, *input);
  for (size_t i = 0; i < columns.size(); ++i) {
    input->formats[sample.names[i]] = columns[i].format;
    parts.fields.push_back({sample.names[i], columns[i].format.type});
    parts.statistics.push_back(EstimateStatistics(columns[i].values, parts.rows));
  }
  parts.open = [input](const SchemaPtr& wanted, ChannelContext& context) {
    return OpenCsvSource(*input, wanted, context);
  };
  std::vector<DataFile> stored;
  for (const CsvFile& file : input->files) stored.push_back(file.text.stored);
  parts.recipe = {std::move(stored), options};
  return MakeTextTable(std::move(parts));
}

}  // namespace tammar::internal

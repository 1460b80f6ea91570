#include "io/csv/csv_table.h"

#include <set>

#include "io/column_union.h"
#include "io/csv/csv_types.h"
#include "io/folder/data_files.h"
#include "io/parallel.h"
#include "io/text/sample_statistics.h"

namespace tammar::internal {
namespace {

constexpr int64_t kHeadBytes = int64_t{32} << 10;

void CheckOptions(const CsvOptions& options) {
  for (const std::optional<char> special :
       {options.separator, options.quote, options.escape, options.comment}) {
    if (special && (IsLineBreak(*special) || static_cast<uint8_t>(*special) > INT8_MAX)) {
      Fail(Fault::kQuery,
           "the separator, quote, escape and comment must be ASCII, and not a line break");
    }
  }
  if (options.quote && (options.separator == options.quote || options.quote == ' ')) {
    Fail(Fault::kQuery, "the quote must not be the separator or a space");
  }
  if (options.escape && (options.escape == options.separator || options.escape == ' ')) {
    Fail(Fault::kQuery, "the escape must not be the separator or a space");
  }
  for (const std::optional<char> other :
       {options.separator, options.quote, options.escape, {' '}}) {
    if (options.comment && options.comment == other) {
      Fail(Fault::kQuery, "the comment must not be the separator, quote, escape or a space");
    }
  }
  if (options.decimal && options.decimal != '.' && options.decimal != ',') {
    Fail(Fault::kQuery, "decimal must be '.' or ','");
  }
  CheckTimeFormats(HintsFor(options, {}));
  std::set<std::string_view> names;
  for (const std::string& name : options.names) {
    const bool is_new = names.insert(name).second;
    if (!is_new) Fail(Fault::kQuery, "the name '", name, "' is given twice");
  }
}

// Detects the layout of each file, and leaves out those without rows or names. Where it is unclear
// whether a file has a header, it follows the other files, or those that `settled` the columns.
std::vector<CsvFile> DetectFiles(const TableFiles& stored, CsvOptions options,
                                 const std::optional<CsvColumns>& settled) {
  const std::vector<TextFile> texts = AsText(stored.files, options.encoding);
  std::vector<CsvFile> files(texts.size());
  const int64_t bytes = std::min(kHeadBytes, SampleBytes(stored.files_sharing_sample()));
  ForEachFile(stored.files,
              [&](size_t i) { files[i] = {texts[i], DetectLayout(texts[i], options, bytes), i}; });
  std::erase_if(files, [](const CsvFile& file) { return file.layout.names.empty(); });
  const auto is_clear = [](const CsvFile& file) { return file.layout.header_doubt.empty(); };
  const auto clear = std::ranges::find_if(files, is_clear);
  if (clear != files.end()) options.header = clear->layout.has_header;
  if (settled) options.header = settled->has_header;
  for (CsvFile& file : files) {
    if (is_clear(file)) continue;
    if (!options.header) Fail(Fault::kData, file.layout.header_doubt);
    file.layout = DetectLayout(file.text, options, bytes);
  }
  return files;
}

void CheckFits(const CsvFile& file, const CsvInput& input, const TableFiles& files) {
  if (input.options.names.empty() && file.layout.has_header != input.columns.has_header) {
    Fail(Fault::kData, "'", file.text.stored.path, "' seems to have ",
         file.layout.has_header ? "a" : "no",
         " header, unlike other files; set has_header (header in SQL), or give names");
  }
  for (const std::string& name : file.layout.names) {
    if (!input.columns.formats.contains(name) && !files.FindPartition(name)) {
      FailUnsampledColumn(file.text.stored, name);
    }
  }
}

// Respells each name as in `settled`, or else as in the first file that has it in any letter case.
void SpellAlike(std::vector<CsvFile>& files, const std::vector<std::string>& settled) {
  Spellings spellings;
  for (const std::string& name : settled) spellings.First(name);
  for (CsvFile& file : files) {
    NameSet own(file.layout.names.begin(), file.layout.names.end());
    for (std::string& name : file.layout.names) {
      const std::string& first = spellings.First(name);
      const bool is_free = own.insert(first).second;
      if (is_free) name = first;
    }
  }
}

// Returns the names of the partition columns and of each file's fields, with repeats.
std::vector<std::string> AllNames(const TableFiles& stored, const std::vector<CsvFile>& files) {
  std::vector<std::string> names;
  for (const Field& field : stored.partition_columns) names.push_back(field.name);
  for (const CsvFile& file : files) std::ranges::copy(file.layout.names, std::back_inserter(names));
  return names;
}

// Sets the columns of `input`, and the estimates of `spec`.
void SettleColumns(const TableFiles& files, CsvInput& input, PlainFileSpec& spec) {
  if (input.files.empty()) {
    Fail(Fault::kData, "'", files.files[0].path, "' is empty; give names to read it as a table");
  }
  const CsvTypes types = InferCsvTypes(input.files, input.options);
  const NameSet found(types.names.begin(), types.names.end());
  for (const auto& [name, type] : spec.stated_types) {
    if (found.contains(name) || files.FindPartition(name)) continue;
    FailUnknown("column", name, types.names);
  }
  input.columns = {.has_header = input.files[0].layout.has_header};
  spec.rows = types.rows;
  for (size_t i = 0; i < types.names.size(); ++i) {
    files.CheckNotFilename(types.names[i]);
    if (files.FindPartition(types.names[i])) continue;
    input.columns.names.push_back(types.names[i]);
    input.columns.formats[types.names[i]] = types.columns[i].format;
    spec.statistics.push_back(EstimateStatistics(types.columns[i].values, spec.rows));
  }
}

FileFormatPtr CsvFormatOf(CsvOptions options, CsvColumns settled);

class CsvFormat : public FileFormat {
 public:
  CsvFormat(CsvOptions options, std::optional<CsvColumns> settled)
      : options_(std::move(options)), settled_(std::move(settled)) {}

  FileTablePtr Open(TableFiles files) const override {
    const auto input = std::make_shared<CsvInput>(
        CsvInput{options_, DetectFiles(files, options_, settled_), TextItems(options_.stride),
                 settled_.value_or(CsvColumns{})});
    SpellAlike(input->files, input->columns.names);
    PlainFileSpec spec{.stated_types = GivenCsvTypes(options_, AllNames(files, input->files))};
    if (!settled_) SettleColumns(files, *input, spec);
    for (const CsvFile& file : input->files) {
      CheckFits(file, *input, files);
      input->items.Add(file.text, file.layout.first_row, file.text.is_plain());
    }
    for (const std::string& name : input->columns.names) {
      spec.fields.push_back({name, input->columns.formats.at(name).type});
    }
    spec.items = input->items.size();
    spec.file_of = [input](size_t item) { return input->files[input->items[item].file].position; };
    const auto open = [input](const SchemaPtr& wanted, ChannelContext& context) {
      return OpenCsvSource(*input, wanted, context);
    };
    SetReaders(open, options_.on_bad_rows, spec);
    spec.format = CsvFormatOf(options_, input->columns);
    return MakePlainFileTable(std::move(files), std::move(spec));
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

// CsvOptions has more fields than an archive can find by itself. The binding stops compiling if one
// is added.
void Transfer(Archive& archive, CsvOptions& options) {
  auto& [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t] = options;
  archive(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t);
}

TablePtr OpenCsv(const std::vector<std::string>& locations, const CsvOptions& options) {
  CheckOptions(options);
  return OpenFiles(CsvFormat(options, std::nullopt), "csv", locations, TextEndings(kCsvEndings),
                   options.partitions, options.filename);
}

}  // namespace tammar::internal

#include "io/json/json_table.h"

#include "core/arrow_bridge.h"
#include "io/folder/data_files.h"
#include "io/json/json_columns.h"
#include "io/json/json_layout.h"
#include "io/json/json_survey.h"
#include "io/parallel.h"
#include "io/text/sample_statistics.h"
#include "io/text/text_table.h"

namespace tammar::internal {
namespace {

// Everything that was settled when the table was opened.
struct JsonInput {
  TextItems items;
  std::vector<JsonFile> files;
  JsonShape shape;
};

class JsonSource : public RejectingSource {
 public:
  JsonSource(const JsonInput& input, SchemaPtr columns, RunContext& run)
      : input_(input), columns_(std::move(columns)), run_(run) {
    for (const Field& field : columns_->fields()) {
      wanted_.push_back(input.shape.child_by_key.at(field.name));
    }
  }

  const TextFile& file() const override { return file_->text; }
  const BadRows& bad_rows() const override { return block_.bad_rows; }

  void Start(size_t item) override {
    const auto [index, range] = input_.items[item];
    const JsonFile& file = input_.files[index];
    file_ = &file;
    records_.reset();
    if (!reader_ || &reader_->file() != &file.text) reader_.emplace(file.text, &run_.bytes_read);
    records_.emplace(*reader_, file, range);
  }

  bool Next(Batch& out) override {
    if (!records_->Next(block_)) return false;
    std::vector<Column> columns = ConvertRecords(block_, input_.shape, wanted_, *file_);
    out = {columns_, std::move(columns), block_.records.size()};
    return true;
  }

 private:
  const JsonInput& input_;
  SchemaPtr columns_;
  RunContext& run_;
  std::vector<size_t> wanted_;
  const JsonFile* file_ = nullptr;
  std::optional<TextReader> reader_;
  std::optional<JsonRecords> records_;
  JsonBlock block_;
};

// Whether the start of a file is mostly lines that are objects, although some may be malformed.
bool IsMostlyLines(TextReader& reader, JsonFile file, TextRange range) {
  file.framing = JsonFraming::kLines;
  JsonRecords records(reader, file, range);
  size_t good = 0;
  size_t bad = 0;
  for (JsonBlock block; records.Next(block);) {
    good += block.records.size();
    bad += block.bad_rows.size();
  }
  return good > 0 && good >= bad;
}

// Records from all over the input.
class Sample {
 public:
  const JsonValues& records() const { return records_; }
  double input_rows() const { return input_rows_; }
  // The files that have more records than were sampled.
  const std::vector<JsonFile>& unfinished() const { return unfinished_; }

  // Samples a file, and returns it with the framing that its sample shows.
  JsonFile Add(const TextFile& text, int64_t bytes, const JsonOptions& options) {
    JsonFile file = DetectFraming(text, options);
    const size_t before = records_.size();
    TextReader reader(text);
    const bool may_split = file.framing == JsonFraming::kObjects && text.is_plain();
    const std::vector<TextRange> ranges = SampleRanges(text, file.first_record, may_split, bytes);
    if (file.rejects && file.framing == JsonFraming::kObjects) {
      // A reader of its own keeps these bytes out of the estimate of the rows.
      TextReader probe(text);
      if (IsMostlyLines(probe, file, ranges[0])) file.framing = JsonFraming::kLines;
    }
    Read(reader, file, ranges[0]);
    const auto spans_lines = [](const JsonValue* record) { return SpansLines(*record); };
    if (may_split && std::ranges::none_of(std::span(records_).subspan(before), spans_lines)) {
      file.framing = JsonFraming::kLines;
      for (const TextRange range : std::span(ranges).subspan(1)) Read(reader, file, range);
    }
    if (!text.is_plain() || text.stored.size > ranges[0].end) unfinished_.push_back(file);
    input_rows_ += ExtrapolateRows(records_.size() - before, reader);
    return file;
  }

 private:
  void Read(TextReader& reader, const JsonFile& file, TextRange range) {
    JsonRecords records(reader, file, range);
    for (JsonBlock block; records.Next(block); block = {}) {
      records_.insert(records_.end(), block.records.begin(), block.records.end());
      blocks_.push_back(std::move(block));
    }
  }

  std::vector<JsonBlock> blocks_;
  JsonValues records_;
  std::vector<JsonFile> unfinished_;
  double input_rows_ = 0;
};

std::vector<ColumnStatistics> StatisticsOf(const Sample& sample, const JsonShape& shape,
                                           bool has_objects) {
  StringHeap heap;
  std::vector<JsonValues> fields(shape.children.size());
  for (const JsonValue* record : sample.records()) {
    if (!has_objects) {
      if (!record->is_null()) fields[0].push_back(record);
      continue;
    }
    size_t likely = 0;
    for (const JsonValue& key : record->keys()) {
      const std::optional<size_t> field = shape.Find(key.Content(heap), likely);
      ++likely;
      if (field && !key.next()->is_null()) fields[*field].push_back(key.next());
    }
  }
  std::vector<ColumnStatistics> statistics(fields.size());
  for (size_t i = 0; i < fields.size(); ++i) {
    if (shape.children[i].form != JsonShape::Form::kScalar || sample.records().empty()) continue;
    const double share = std::min(
        1.0, static_cast<double>(fields[i].size()) / static_cast<double>(sample.records().size()));
    statistics[i] =
        EstimateStatistics(ConvertCells(CellsOf(fields[i], heap), shape.children[i].format).vector,
                           sample.input_rows() * share);
    statistics[i].null_share = 1 - share;
  }
  return statistics;
}

JsonShape SettleShape(const JsonOptions& options, const Sample& sample, const TableFiles& files) {
  if (options.schema) return GivenRecordShape(*ImportSchema(*options.schema), HintsFor(options));
  if (options.maximum_depth == 0) return InferRecordShape({}, options);
  JsonValues records = sample.records();
  const JsonSurvey survey(sample.unfinished(), options);
  std::ranges::copy(survey.records(), std::back_inserter(records));
  JsonShape shape = InferRecordShape(records, options);
  if (shape.children.empty()) {
    Fail(Fault::kData, "'", files.files[0].path,
         "' is empty or has no keys; give a schema to read it as a table");
  }
  return shape;
}

FileFormatPtr JsonFormatOf(JsonOptions options, JsonShape settled);

class JsonFormat : public FileFormat {
 public:
  JsonFormat(JsonOptions options, std::optional<JsonShape> settled)
      : options_(std::move(options)), settled_(std::move(settled)) {}

  FileTablePtr Open(TableFiles files) const override {
    const std::vector<TextFile> texts = AsText(files.files);
    JsonOptions options = options_;
    options.records = DetectRecords(texts, options);
    const auto input = std::make_shared<JsonInput>(JsonInput{TextItems(options.stride)});
    Sample sample;
    for (const TextFile& text : texts) {
      InterruptScope::Check();
      const JsonFile file = sample.Add(text, SampleBytes(files.files_sharing_sample()), options);
      input->files.push_back(file);
      input->items.Add(text, file.first_record, file.splits());
    }
    input->shape = settled_ ? *settled_ : SettleShape(options, sample, files);
    PlainFileSpec spec{.rows = sample.input_rows(),
                       .items = input->items.size(),
                       .format = JsonFormatOf(options, input->shape),
                       .stated_types = TypesOf(options.schema)};
    const std::vector<ColumnStatistics> statistics =
        StatisticsOf(sample, input->shape, *options.records);
    for (size_t i = 0; i < statistics.size(); ++i) {
      const JsonShape& column = input->shape.children[i];
      if (!settled_) files.CheckNotFilename(column.key);
      if (files.FindPartition(column.key)) continue;
      spec.fields.push_back({column.key, column.format.type});
      spec.statistics.push_back(statistics[i]);
    }
    // Some files may repeat their folders' keys although the sampled ones do not.
    for (const Field& partition : files.partition_columns) AddTextKey(partition.name, input->shape);
    spec.file_of = [input](size_t item) { return input->items[item].file; };
    const auto open = [input](const SchemaPtr& wanted, ChannelContext& context) {
      return std::make_unique<JsonSource>(*input, wanted, context.run());
    };
    SetReaders(open, options.on_bad_rows, spec);
    return MakePlainFileTable(std::move(files), std::move(spec));
  }

  void Save(Archive& archive) const override {
    archive.SaveCall<&JsonFormatOf>(options_, settled_.value_or(JsonShape{}));
  }

 private:
  JsonOptions options_;
  std::optional<JsonShape> settled_;
};

FileFormatPtr JsonFormatOf(JsonOptions options, JsonShape settled) {
  return std::make_shared<JsonFormat>(std::move(options), std::move(settled));
}

}  // namespace

TablePtr OpenJson(const std::vector<std::string>& locations, const JsonOptions& options) {
  CheckTimeFormats(HintsFor(options));
  return OpenFiles(JsonFormat(options, std::nullopt), "json", locations, TextEndings(kJsonEndings),
                   options.partitions, options.filename);
}

}  // namespace tammar::internal

#include "io/write/encoding.h"

#include <algorithm>

#include "core/arrow_bridge.h"
#include "core/ascii.h"
#include "io/folder/data_files.h"
#include "io/text/text_file.h"
#include "io/write/formats.h"

namespace tammar::internal {
namespace {

// The format and the compression that a file's name indicates.
struct FileNameTraits {
  explicit FileNameTraits(std::string_view given) {
    std::string name = AsciiLower(given);
    if (name.ends_with(".gz")) compression = "gzip";
    if (name.ends_with(".zst")) compression = "zstd";
    if (compression != "none") name.resize(name.rfind('.'));
    extension = name.substr(std::min(name.rfind('.'), name.size()));
  }

  bool is_parquet() const { return std::ranges::count(kParquetEndings, extension) > 0; }
  bool is_csv() const { return std::ranges::count(kCsvEndings, extension) > 0; }
  bool is_json() const { return std::ranges::count(kJsonEndings, extension) > 0; }

  std::string compression = "none";
  std::string extension;
};

void CheckSpelling(char separator, const std::string& null_value) {
  constexpr std::string_view kSpecial = "\"\r\n";
  if (kSpecial.find(separator) != std::string_view::npos) {
    Fail(Fault::kQuery, "the separator cannot be a quote or a line break");
  }
  if (null_value.find_first_of(Cat(kSpecial, separator)) != std::string::npos) {
    Fail(Fault::kQuery, "null_value cannot hold the separator, a quote or a line break");
  }
}

}  // namespace

Encoding Encoding::Choose(Encoding wanted, const std::string& name) {
  const FileNameTraits traits(name);
  auto& [csv, json, compression, fields] = wanted;
  const bool is_text = !wanted.is_parquet();
  const std::string_view text_format = csv ? "CSV" : "JSON";
  const std::string_view format = is_text ? text_format : "Parquet";
  if (compression.empty()) compression = is_text ? traits.compression : "snappy";
  if (compression == "uncompressed") compression = "none";
  std::vector<std::string> known = {"none", "gzip", "zstd"};
  if (!is_text) known.insert(known.end(), {"snappy", "lz4", "brotli"});
  if (std::ranges::count(known, compression) == 0) {
    Fail(Fault::kQuery, "the compression of ", format, " must be one of ", JoinText(known),
         ", not '", compression, "'");
  }
  if ((traits.is_parquet() && csv) || (traits.is_csv() && !is_text)) {
    Fail(Fault::kQuery, "'", name, "' is no name for a ", format, " file");
  }
  if (is_text && !name.empty() &&
      (compression != traits.compression || IsCompressionEnding(traits.extension))) {
    Fail(Fault::kQuery, "the name '", name, "' does not fit the compression ", compression,
         ": readers expect .gz for gzip, .zst for zstd, and else no ending of a compression");
  }
  if (csv) {
    csv->separator = csv->separator.value_or(traits.extension == ".tsv" ? '\t' : ',');
    CheckSpelling(*csv->separator, csv->null_value);
  }
  return wanted;
}

std::string Encoding::extension() const {
  if (is_parquet()) return ".parquet";
  const std::string plain = csv ? ".csv" : ".json";
  const char* const packed = compression == "gzip" ? ".gz" : ".zst";
  return plain + (compression == "none" ? "" : packed);
}

std::vector<std::string> Encoding::endings() const {
  return is_parquet() ? kParquetEndings : TextEndings(csv ? kCsvEndings : kJsonEndings);
}

void Encoding::CheckColumns(const Schema& schema) const {
  if (is_parquet()) CheckParquetColumns(schema);
}

bool HasDataExtension(const std::string& name) {
  const FileNameTraits traits(name);
  return traits.is_parquet() || traits.is_csv() || traits.is_json() || traits.extension == ".txt" ||
         traits.compression != "none";
}

void CheckNotOfOtherFormat(const std::string& name, const Encoding& encoding) {
  const FileNameTraits traits(name);
  if (encoding.json && traits.is_json()) return;
  const bool is_packed = IsCompressionEnding(traits.extension) &&
                         !FileNameTraits(name.substr(0, name.rfind('.'))).is_parquet();
  if (!is_packed && !IsEndingOfOtherFormat(traits.extension)) return;
  Fail(Fault::kQuery, "'", name, "' ends in ", traits.extension, ", which is not what would be ",
       "written; give it another ending, or a final slash for a folder");
}

size_t EncodersBytes(const RunContext& run) {
  // A portion is copied on its way to the file, and the rest of the query needs room too.
  constexpr size_t kLimitOverShare = 8;
  return std::max(kBatchBytes, run.memory->limit() / kLimitOverShare / run.settings.threads);
}

std::unique_ptr<Encoder> MakeEncoder(const Encoding& encoding, size_t portion_bytes) {
  if (encoding.json) return MakeJsonEncoder(*encoding.json, encoding.compression);
  return encoding.csv ? MakeCsvEncoder(*encoding.csv, encoding.compression)
                      : MakeParquetEncoder(encoding, std::min(portion_bytes, kMaxPortionBytes));
}

std::unique_ptr<Assembler> MakeAssembler(const Encoding& encoding,
                                         const std::vector<std::string>& names,
                                         const Schema& partitions, OutputFile& file) {
  if (encoding.json) return MakeJsonAssembler(*encoding.json, encoding.compression, file);
  return encoding.csv ? MakeCsvAssembler(*encoding.csv, encoding.compression, names, file)
                      : MakeParquetAssembler(encoding.compression,
                                             encoding.fields ? Schema({}) : partitions, file);
}

void WriteWithoutRows(const Encoding& encoding, const SchemaPtr& schema, OutputFile& file) {
  const auto encoder = MakeEncoder(encoding);
  encoder->Add(Batch::Empty(ImportSchema(*ExportSchema(*schema))));
  const auto assembler = MakeAssembler(encoding, schema->names(), Schema({}), file);
  assembler->Append(encoder->Take());
  assembler->Finish();
}

}  // namespace tammar::internal

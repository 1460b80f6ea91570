// COPY ... TO, with DuckDB's spelling of the options.

#include <filesystem>
#include <map>

#include "api/access.h"
#include "api/option_values.h"
#include "api/sql_files.h"
#include "core/ascii.h"
#include "io/folder/data_files.h"

namespace tammar::internal {
namespace {

// In the order of WriteMode.
const Names kWriteModeNames = {"error", "append", "overwrite", "overwrite_partitions"};

struct CopyOption {
  /// Tammar's name for the option.
  std::string name;
  /// The only format that has it, if any.
  std::string format;
};

const std::map<std::string, CopyOption> kCopyOptions = {
    {"format", {"format"}},
    {"partition_by", {"partition_by"}},
    {"rows_per_file", {"rows_per_file"}},
    {"per_thread_output", {"per_thread_output"}},
    {"compression", {"compression"}},
    {"codec", {"compression"}},
    {"mode", {"mode"}},
    {"append", {"mode"}},
    {"overwrite", {"mode"}},
    {"overwrite_partitions", {"mode"}},
    {"header", {"header", "CSV"}},
    {"sep", {"sep", "CSV"}},
    {"delim", {"sep", "CSV"}},
    {"delimiter", {"sep", "CSV"}},
    {"null", {"null_value", "CSV"}},
    {"nullstr", {"null_value", "CSV"}},
    {"array", {"array", "JSON"}},
};

struct CopyRequest {
  /// In lower case. Empty if it is not given.
  std::string format;
  WriteOptions how{.prefers_file = true};
  bool per_thread_output = false;
  CsvSpelling csv;
  JsonSpelling json;
  std::vector<CopyOption> given;

  bool wants_folder() const {
    return !how.partition_by.empty() || per_thread_output || how.rows_per_file ||
           how.mode == WriteMode::kAppend;
  }
};

void SetCopyOption(const sql::Option& option, CopyRequest& request) {
  const std::string& name = option.name;
  const auto lower_case = [&] { return AsciiLower(TextOption(option)); };
  WriteOptions& how = request.how;
  if (name == "format") request.format = lower_case();
  if (name == "mode") how.mode = static_cast<WriteMode>(ChoiceOption(option, kWriteModeNames));
  if (name == "partition_by" && !IsUnset(option)) how.partition_by = NamesOption(option);
  if (name == "compression" && !IsUnset(option)) how.compression = lower_case();
  if (name == "rows_per_file" && !IsUnset(option)) how.rows_per_file = CountOption(option, 1);
  if (name == "per_thread_output") request.per_thread_output = FlagOption(option);
  if (name == "header") request.csv.header = FlagOption(option);
  if (name == "null_value") request.csv.null_value = TextOption(option);
  if (name == "array") request.json.is_array = FlagOption(option);
  if (name == "sep" && !IsUnset(option)) {
    request.csv.separator = TextOption(option) == "\\t" ? '\t' : CharacterOption(option);
  }
}

CopyRequest ParseCopyOptions(const sql::Options& options) {
  CopyRequest request;
  for (const sql::Option& option : options) {
    const auto found = kCopyOptions.find(option.name);
    if (found == kCopyOptions.end()) {
      Names names;
      for (const auto& other : kCopyOptions) names.push_back(other.first);
      FailUnknown("COPY option", option.name, names);
    }
    const CopyOption& own = found->second;
    const bool is_mode = std::ranges::count(kWriteModeNames, option.name) > 0;
    if (is_mode && !FlagOption(option)) continue;
    if (std::ranges::count(request.given, own.name, &CopyOption::name) > 0) {
      Fail(Fault::kQuery, "the option ", own.name, " is given twice");
    }
    request.given.push_back(own);
    SetCopyOption({own.name, is_mode ? sql::OptionValue(option.name) : option.value}, request);
  }
  return request;
}

// Whether a name with no known extension clearly means CSV, as one without any extension does.
bool ImpliesCsv(const std::string& location, const CopyRequest& request) {
  std::filesystem::path name = AsciiLower(NameIn(location));
  if (name.extension() == ".gz" || name.extension() == ".zst") name = name.stem();
  const std::string ending = name.extension();
  const bool has_ending = ending.size() > 1 && ending[1] >= 'a' && ending[1] <= 'z';
  if (request.wants_folder() || !has_ending || ending == ".txt") return true;
  const Names delimited = {".dat", ".data", ".dsv", ".log", ".out", ".psv", ".ssv", ".tab"};
  return request.csv.separator && std::ranges::count(delimited, ending) > 0;
}

std::string CopyFormat(const std::string& location, const CopyRequest& request) {
  std::string format(request.format.empty() ? FormatByName(location) : request.format);
  if (format.empty() && !ImpliesCsv(location, request)) {
    Fail(Fault::kQuery, "'", location, "' ends neither as Parquet nor as CSV or JSON does, ",
         "so give FORMAT");
  }
  if (format.empty()) format = "csv";
  if (format == "jsonl" || format == "ndjson") format = "json";
  if (format != "csv" && format != "json" && format != "parquet") {
    Fail(Fault::kQuery, "COPY to the format '", format, "' is not supported");
  }
  for (const CopyOption& option : request.given) {
    if (!option.format.empty() && AsciiLower(option.format) != format) {
      Fail(Fault::kQuery, "the option ", option.name, " is for ", option.format, " only");
    }
  }
  return format;
}

}  // namespace

int64_t CopyTo(const Context& context, const PlanPtr& rows, const std::string& location,
               const sql::Options& options) {
  const CopyRequest request = ParseCopyOptions(options);
  const std::string format = CopyFormat(location, request);
  const std::string target = ExpandHome(location) + (request.per_thread_output ? "/" : "");
  const auto stream = Access::Make<DataStream>(Access::Get(context), rows);
  const auto write = [&] {
    if (format == "csv") return stream.WriteCsv(target, request.how, request.csv);
    if (format == "json") return stream.WriteJson(target, request.how, request.json);
    return stream.WriteParquet(target, request.how);
  };
  int64_t written = 0;
  for (const WrittenFile& file : write()) written += file.rows;
  return written;
}

}  // namespace tammar::internal

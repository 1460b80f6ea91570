#include "api/reader_options.h"

#include <arrow/type.h>

#include <cmath>
#include <functional>
#include <map>

#include "api/option_values.h"
#include "core/error.h"

namespace tammar::internal {
namespace {

template <class ReaderOptions>
using OptionSetters =
    std::map<std::string, std::function<void(ReaderOptions&, const sql::Option&)>>;

template <class ReaderOptions, class Member, class Read>
auto SetMember(Member ReaderOptions::* member, Read read) {
  return [=](ReaderOptions& to, const sql::Option& option) { to.*member = read(option); };
}

// Returns the name of the column of file names, or an empty string for no such column.
std::string FilenameColumnOption(const sql::Option& option) {
  const auto* name = std::get_if<std::string>(&option.value);
  if (name != nullptr && !name->empty()) return *name;
  return FlagOption(option) ? "filename" : "";
}

// The stride may be written as a float, such as 2e8.
size_t StrideOption(const sql::Option& option) {
  const auto* number = std::get_if<double>(&option.value);
  const bool is_whole = number != nullptr && *number == std::trunc(*number);
  if (!is_whole || std::abs(*number) >= 0x1p63) return CountOption(option, 1);
  return CountOption({option.name, static_cast<int64_t>(*number)}, 1);
}

size_t SampleSizeOption(const sql::Option& option) {
  const int64_t rows = CountOption(option, -1);
  if (rows == 0) RejectOption(option, "a number of rows, or -1 for all");
  return rows == -1 ? kAllRows : rows;
}

size_t DepthOption(const sql::Option& option) {
  const int64_t levels = CountOption(option, -1);
  return levels == -1 ? SIZE_MAX : levels;
}

OnBadRows OnBadRowsOption(const sql::Option& option) {
  return ChoiceOption(option, {"error", "reject"}) == 0 ? OnBadRows::kError : OnBadRows::kReject;
}

// Whether the rows are the elements of an array.
std::optional<bool> JsonFormatOption(const sql::Option& option) {
  const size_t choice =
      ChoiceOption(option, {"auto", "array", "newline_delimited", "nd", "unstructured"});
  return choice == 0 ? std::nullopt : std::optional(choice == 1);
}

std::optional<bool> RecordsOption(const sql::Option& option) {
  if (!std::holds_alternative<std::string>(option.value)) return FlagOption(option);
  const size_t choice = ChoiceOption(option, {"auto", "true", "false"});
  return choice == 0 ? std::nullopt : std::optional(choice == 1);
}

void SetCsvTypes(CsvOptions& to, const sql::Option& option) {
  if (to.types) Fail(Fault::kQuery, "a schema beside `types` must be a list of names");
  to.types = TypesOption(option);
}

void SetCsvSchema(CsvOptions& to, const sql::Option& option) {
  const bool has_types = std::holds_alternative<sql::Options>(option.value);
  if (has_types) SetCsvTypes(to, option);
  to.names = has_types ? to.types->field_names() : NamesOption(option);
}

template <class T>
OptionSetters<T> FileSetters() {
  const auto set_enabled = [](T& to, const sql::Option& option) {
    to.partitions.enabled = FlagOption(option);
  };
  const auto set_sample = [](T& to, const sql::Option& option) {
    to.partitions.sample_files = CountOption(option, 1);
  };
  return {{"hive_partitioning", set_enabled},
          {"sample_files", set_sample},
          {"filename", SetMember(&T::filename, FilenameColumnOption)}};
}

template <class T>
OptionSetters<T> TextSetters() {
  OptionSetters<T> setters = FileSetters<T>();
  setters.insert({{"stride", SetMember(&T::stride, StrideOption)},
                  {"on_bad_rows", SetMember(&T::on_bad_rows, OnBadRowsOption)},
                  {"sample_size", SetMember(&T::sample_size, SampleSizeOption)},
                  {"date_format", SetMember(&T::date_format, TextOption)},
                  {"timestampformat", SetMember(&T::timestamp_format, TextOption)}});
  return setters;
}

OptionSetters<OrcOptions> SettersOf(const OrcOptions& /*kind*/) {
  return FileSetters<OrcOptions>();
}

OptionSetters<IpcOptions> SettersOf(const IpcOptions& /*kind*/) {
  return FileSetters<IpcOptions>();
}

OptionSetters<ParquetOptions> SettersOf(const ParquetOptions& /*kind*/) {
  OptionSetters<ParquetOptions> setters = FileSetters<ParquetOptions>();
  setters.emplace("name_column", SetMember(&ParquetOptions::name_column, TextOption));
  return setters;
}

OptionSetters<CsvOptions> SettersOf(const CsvOptions& /*kind*/) {
  using T = CsvOptions;
  const auto count = [](const sql::Option& option) { return CountOption(option); };
  const auto quote = [](const sql::Option& option) {
    return IsUnset(option) ? std::nullopt : std::optional(CharacterOption(option));
  };
  OptionSetters<T> setters = TextSetters<T>();
  setters.insert({{"schema", SetCsvSchema},
                  {"types", SetCsvTypes},
                  {"has_header", SetMember(&T::header, FlagOption)},
                  {"sep", SetMember(&T::separator, CharacterOption)},
                  {"quote", SetMember(&T::quote, quote)},
                  {"skip_rows", SetMember(&T::skip_rows, count)},
                  {"null_values", SetMember(&T::null_values, NamesOption)},
                  {"decimal", SetMember(&T::decimal, CharacterOption)},
                  {"encoding", SetMember(&T::encoding, TextOption)},
                  {"escape", SetMember(&T::escape, CharacterOption)},
                  {"comment", SetMember(&T::comment, CharacterOption)},
                  {"all_varchar", SetMember(&T::all_varchar, FlagOption)},
                  {"null_padding", SetMember(&T::null_padding, FlagOption)}});
  return setters;
}

OptionSetters<JsonOptions> SettersOf(const JsonOptions& /*kind*/) {
  using T = JsonOptions;
  OptionSetters<T> setters = TextSetters<T>();
  setters.insert({{"schema", SetMember(&T::schema, TypesOption)},
                  {"format", SetMember(&T::is_array, JsonFormatOption)},
                  {"records", SetMember(&T::records, RecordsOption)},
                  {"maximum_depth", SetMember(&T::maximum_depth, DepthOption)}});
  return setters;
}

}  // namespace

template <class ReaderOptions>
std::vector<std::string> ReaderOptionNames() {
  Names names;
  for (const auto& setter : SettersOf(ReaderOptions())) names.push_back(setter.first);
  return names;
}

template <class ReaderOptions>
ReaderOptions ToReaderOptions(const sql::Options& options) {
  ReaderOptions result;
  const OptionSetters<ReaderOptions> setters = SettersOf(result);
  for (const sql::Option& option : options) {
    const auto setter = setters.find(option.name);
    if (setter == setters.end()) {
      FailUnknown("option", option.name, ReaderOptionNames<ReaderOptions>());
    }
    if (!IsUnset(option) || option.name == "quote") setter->second(result, option);
  }
  return result;
}

template ParquetOptions ToReaderOptions(const sql::Options&);
template OrcOptions ToReaderOptions(const sql::Options&);
template IpcOptions ToReaderOptions(const sql::Options&);
template CsvOptions ToReaderOptions(const sql::Options&);
template JsonOptions ToReaderOptions(const sql::Options&);
template Names ReaderOptionNames<ParquetOptions>();
template Names ReaderOptionNames<OrcOptions>();
template Names ReaderOptionNames<IpcOptions>();
template Names ReaderOptionNames<CsvOptions>();
template Names ReaderOptionNames<JsonOptions>();

}  // namespace tammar::internal

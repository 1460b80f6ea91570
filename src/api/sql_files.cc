#include "api/sql_files.h"

#include <filesystem>
#include <map>

#include "api/access.h"
#include "api/option_values.h"
#include "api/reader_options.h"
#include "api/session.h"
#include "io/folder/data_files.h"
#include "io/parallel.h"
#include "io/pipes.h"
#include "io/whole_files.h"

namespace tammar::internal {
namespace {

using NameAliases = std::map<std::string, std::string>;

// Maps each option that a reader takes to Tammar's name for it. An argument without a name goes by
// its position, such as "2".
NameAliases WithAliases(const Names& options, NameAliases aliases = {}) {
  for (const std::string& option : options) aliases.emplace(option, option);
  return aliases;
}

template <class TextOptions>
NameAliases TextOptionAliases(NameAliases aliases) {
  aliases.insert({{"rejected_rows", "rejected_rows"},
                  {"columns", "schema"},
                  {"dateformat", "date_format"},
                  {"timestamp_format", "timestampformat"}});
  return WithAliases(ReaderOptionNames<TextOptions>(), std::move(aliases));
}

struct SqlReader {
  /// The first is Tammar's own name, and the others are aliases.
  Names names;
  NameAliases options;
  std::function<PlanPtr(const Context&, const Names& locations, sql::Options options)> read;
};

template <class ReaderOptions>
auto ReadWith(DataStream (Context::*read)(const Names&, const ReaderOptions&) const) {
  return [=](const Context& context, const Names& locations, sql::Options options) {
    const std::optional<sql::Option> rejected = TakeOption(options, "rejected_rows");
    const bool wants_rejected = rejected && !IsUnset(*rejected) && FlagOption(*rejected);
    // An option of the user's own comes later, and so wins.
    if (wants_rejected) options.insert(options.begin(), {"on_bad_rows", "reject"});
    const DataStream rows = (context.*read)(locations, ToReaderOptions<ReaderOptions>(options));
    return Access::Get(wants_rejected ? rows.RejectedRows() : rows);
  };
}

// The user's own options come after `defaults`, and so win.
auto ReadJsonWith(const sql::Options& defaults) {
  return [=](const Context& context, const Names& locations, sql::Options options) {
    options.insert(options.begin(), defaults.begin(), defaults.end());
    return ReadWith(&Context::ReadJson)(context, locations, std::move(options));
  };
}

auto ReadLake(const std::string& function) {
  return [=](const Context& context, const Names& locations, const sql::Options& options) {
    const auto read = Access::Get(context)->lake_libraries().read;
    if (!read) Fail(Fault::kQuery, function, " needs Python's libraries, so C++ alone lacks it");
    if (locations.size() != 1) Fail(Fault::kQuery, function, " takes one table");
    return Access::Get(read(context, function, locations[0], options));
  };
}

DatabaseReader database_reader = nullptr;

auto ReadDatabase(const std::string& kind) {
  return [=](const Context& context, const Names& locations, sql::Options options) {
    if (database_reader == nullptr) {
      Fail(Fault::kQuery, "reading a database needs Python's drivers, so C++ alone lacks it");
    }
    if (locations.size() != 1) Fail(Fault::kQuery, "a reader of a database takes one database");
    const auto text = [&](std::string_view name) {
      const std::optional<sql::Option> option = TakeOption(options, name);
      return option && !IsUnset(*option) ? std::optional(TextOption(*option)) : std::nullopt;
    };
    const std::optional<sql::Option> all_varchar = TakeOption(options, "all_varchar");
    return Access::Get(
        database_reader(context, {kind, locations[0], text("table"), text("query"), text("schema"),
                                  all_varchar && FlagOption(*all_varchar)}));
  };
}

// `columns` are computed from those of OpenWholeFiles.
auto ReadWhole(const std::vector<NamedExpr>& columns) {
  return [=](const Context& context, const Names& locations, const sql::Options& /*options*/) {
    const Session& session = *Access::Get(context);
    const CloudScope cloud(session.cloud());
    const InterruptScope interrupts(session.IdlePoll());
    const PlanPtr files = ScanPlan(OpenWholeFiles(locations, /*has_details=*/true));
    return MakePlan(ProjectNode{columns}, {files});
  };
}

auto ReadContent(const ExprPtr& content) {
  return ReadWhole({{"filename", ColumnRef("filename")},
                    {"content", content},
                    {"size", ColumnRef("size")},
                    {"last_modified", ColumnRef("last_modified")}});
}

const std::vector<SqlReader>& SqlReaders() {
  static const NameAliases kCsv = TextOptionAliases<CsvOptions>({{"names", "schema"},
                                                                 {"column_names", "schema"},
                                                                 {"delim", "sep"},
                                                                 {"delimiter", "sep"},
                                                                 {"dtypes", "types"},
                                                                 {"column_types", "types"},
                                                                 {"header", "has_header"},
                                                                 {"skip", "skip_rows"},
                                                                 {"nullstr", "null_values"},
                                                                 {"decimal_separator", "decimal"}});
  static const NameAliases kJson = TextOptionAliases<JsonOptions>({});
  static const sql::Option kLines{"format", "newline_delimited"};
  static const sql::Option kUnparsed{"maximum_depth", int64_t{0}};
  static const std::vector<SqlReader> kReaders = {
      {{"read_parquet", "parquet_scan"},
       WithAliases(ReaderOptionNames<ParquetOptions>()),
       ReadWith(&Context::ReadParquet)},
      {{"read_csv", "read_csv_auto"}, kCsv, ReadWith(&Context::ReadCsv)},
      {{"read_json", "read_json_auto"}, kJson, ReadWith(&Context::ReadJson)},
      {{"read_ndjson", "read_ndjson_auto"}, kJson, ReadJsonWith({kLines})},
      {{"read_json_objects", "read_json_objects_auto"}, kJson, ReadJsonWith({kUnparsed})},
      {{"read_ndjson_objects"}, kJson, ReadJsonWith({kLines, kUnparsed})},
      {{"read_orc"}, WithAliases(ReaderOptionNames<OrcOptions>()), ReadWith(&Context::ReadOrc)},
      {{"read_ipc", "read_arrow"},
       WithAliases(ReaderOptionNames<IpcOptions>()),
       ReadWith(&Context::ReadIpc)},
      {{"read_iceberg", "iceberg_scan"},
       WithAliases({"catalog", "snapshot"}, {{"snapshot_from_id", "snapshot"}}),
       ReadLake("read_iceberg")},
      {{"read_delta", "delta_scan"}, WithAliases({"version"}), ReadLake("read_delta")},
      {{"read_database"},
       WithAliases({"query", "schema", "all_varchar"}, {{"2", "table"}}),
       ReadDatabase("")},
      {{"postgres_scan", "postgres_scan_pushdown"},
       WithAliases({"all_varchar"}, {{"2", "schema"}, {"3", "table"}}),
       ReadDatabase("postgres")},
      {{"sqlite_scan"}, WithAliases({"all_varchar"}, {{"2", "table"}}), ReadDatabase("sqlite")},
      {{"read_blob"}, {}, ReadContent(ColumnRef("object"))},
      {{"read_text"}, {}, ReadContent(Call("decode", {ColumnRef("object")}))},
      {{"glob"}, {}, ReadWhole({{"file", ColumnRef("filename")}})},
  };
  return kReaders;
}

// SQL has no short way to write a tab or "no character", so '\t' and '' stand for those.
sql::OptionValue ExpandShorthand(const std::string& option, const sql::OptionValue& value) {
  const auto* text = std::get_if<std::string>(&value);
  if (text == nullptr) return value;
  if (option == "sep" && *text == "\\t") return "\t";
  const bool may_be_none = option == "quote" || option == "escape" || option == "comment";
  return may_be_none && text->empty() ? sql::OptionValue() : value;
}

bool IsPosition(const std::string& name) {
  return name.find_first_not_of("0123456789") == std::string::npos;
}

sql::Options UnderOwnNames(const sql::Options& options, const std::string& function,
                           const NameAliases& known) {
  sql::Options renamed;
  for (const sql::Option& option : options) {
    // These are DuckDB's options for what the readers do in any case.
    if (option.name == "auto_detect" || option.name == "union_by_name") {
      if (!FlagOption(option)) {
        Fail(Fault::kQuery, "turning ", option.name, " off is not supported");
      }
      continue;
    }
    const auto alias = known.find(option.name);
    if (alias == known.end()) {
      if (IsPosition(option.name)) Fail(Fault::kQuery, "an option needs a name");
      Names names;
      for (const auto& other : known) names.push_back(other.first);
      std::erase_if(names, IsPosition);
      FailUnknown(Cat(function, " option"), option.name, names);
    }
    const std::string& name = alias->second;
    if (std::ranges::count(renamed, name, &sql::Option::name) > 0) {
      Fail(Fault::kQuery, "the option ", option.name, " is given twice");
    }
    renamed.push_back({name, ExpandShorthand(name, option.value)});
  }
  return renamed;
}

Names LocationsOf(const sql::OptionValue& given) {
  const auto* list = std::get_if<std::vector<sql::OptionValue>>(&given);
  Names locations;
  for (const sql::OptionValue& value : list != nullptr ? *list : std::span(&given, 1)) {
    const auto* path = std::get_if<std::string>(&value);
    if (path == nullptr) RejectOption({"a location", given}, "a path or a list of paths");
    locations.push_back(ExpandHome(*path));
  }
  if (locations.empty()) RejectOption({"a location", given}, "a path or a list of paths");
  return locations;
}

std::vector<DataFile> FilesIfAny(const Context& context, const std::string& location) {
  const Session& session = *Access::Get(context);
  const CloudScope cloud(session.cloud());
  const InterruptScope interrupts(session.IdlePoll());
  try {
    return ListFiles({location}, {});
  } catch (const Error& error) {
    std::error_code ignored;
    const bool is_surely_path = location.find("://") != std::string::npos ||
                                std::filesystem::is_directory(location, ignored);
    if (error.fault() != Fault::kIo || is_surely_path) throw;
    return {};
  }
}

}  // namespace

void SetDatabaseReader(DatabaseReader reader) { database_reader = reader; }

std::optional<std::string> ReaderFor(const Context& context, const std::string& location) {
  std::string_view format = FormatByName(WithoutSecrets(location));
  if (format.empty() && IsPipe(location)) format = "csv";
  if (!format.empty()) return Cat("read_", format);
  for (const DataFile& file : FilesIfAny(context, ExpandHome(location))) {
    format = FormatByName(file.path);
    if (!format.empty()) return Cat("read_", format);
  }
  return std::nullopt;
}

const std::vector<std::string>& FileReaderNames() {
  static const Names kNames = [] {
    Names names;
    for (const SqlReader& reader : SqlReaders()) {
      names.insert(names.end(), reader.names.begin(), reader.names.end());
    }
    return names;
  }();
  return kNames;
}

PlanPtr ReadFiles(const Context& context, const std::string& function,
                  const sql::OptionValue& locations, const sql::Options& options) {
  for (const SqlReader& reader : SqlReaders()) {
    if (std::ranges::count(reader.names, function) == 0) continue;
    return reader.read(context, LocationsOf(locations),
                       UnderOwnNames(options, function, reader.options));
  }
  FailUnknown("table function", function, FileReaderNames());
}

}  // namespace tammar::internal

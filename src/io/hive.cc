#include "io/hive.h"

#include <charconv>
#include <filesystem>
#include <set>

#include "expr/cast.h"
#include "io/folder/part_names.h"
#include "io/text/cells.h"

namespace tammar::internal {
namespace {

using Path = std::filesystem::path;

constexpr std::string_view kHiveAdvice = "; to ignore such folders, turn hive_partitioning off";

Path Normalized(const Path& path) {
  const Path normal = std::filesystem::absolute(path).lexically_normal();
  return normal.has_filename() ? normal : normal.parent_path();
}

class FolderParser {
 public:
  explicit FolderParser(const std::vector<std::string>& locations) {
    for (const std::string& given : locations) {
      const std::string location = ResolveLocation(given);
      Path root = location;
      roots_.insert(Normalized(root));
      while (root.native().find_first_of(kWildcards) != std::string::npos) {
        root = root.parent_path();
      }
      if (root != location) roots_.insert(Normalized(root / "."));
      if (root.is_relative()) working_folder_ = std::filesystem::current_path();
    }
  }

  // Returns the file's partition keys and values, from the outermost folder inwards.
  std::vector<std::pair<std::string, Value>> KeysOf(const DataFile& file) const {
    std::vector<std::pair<std::string, Value>> keys;
    if (file.path.find('=') == std::string::npos) return keys;
    Path path = Normalized(file.path);
    bool is_below = !roots_.contains(path);
    for (size_t level = 1; path.has_relative_path(); ++level) {
      path = path.parent_path();
      is_below = is_below && !roots_.contains(path);
      const std::string folder = path.filename();
      const size_t equals = folder.find('=');
      const bool is_key = equals != std::string::npos && equals > 0;
      if (!is_below && (!is_key || path == working_folder_)) break;
      if (!is_key) continue;
      const std::string_view value = std::string_view(folder).substr(equals + 1);
      const Value missing =
          HasEmptySuffix(file.path, level) ? Value::String("") : Value::Null(TypeId::kString);
      keys.emplace(keys.begin(), PercentDecoded(folder.substr(0, equals)),
                   value == kNullFolder ? missing : Value::String(PercentDecoded(value)));
    }
    return keys;
  }

 private:
  std::set<Path> roots_;
  Path working_folder_;  // Set if a location is relative. Its name gives no key.
};

bool IsText(std::string_view bytes) { return ValidUtf8Prefix(bytes) == bytes.size(); }

// Returns nothing if the text is no value of the type, or would be rounded.
std::optional<Value> ParseFolderValue(const std::string& text, const Type& type) {
  if (type.is(TypeId::kBinary)) return Value::String(text, type);
  if (!IsText(text) || type.is(TypeId::kNested)) return std::nullopt;
  if (type.is_integer() || type.is(TypeId::kDecimal)) {
    const Cell cell{text.data(), static_cast<uint32_t>(text.size())};
    const VectorPtr vector = ConvertCells({&cell, 1}, {.type = type, .is_given = true}).vector;
    return vector ? std::optional(Value::At(Column(vector), 0)) : std::nullopt;
  }
  const Value value = Cast(Value::String(text), type, CastMode::kTry);
  return value.is_null() ? std::nullopt : std::optional(value);
}

Type TypeThatSpells(const std::map<std::string, size_t>& texts) {
  if (texts.empty()) return TypeId::kString;
  for (const Type type : {TypeId::kInt64, TypeId::kBool, TypeId::kDate, TypeId::kTimestamp}) {
    const auto round_trips = [&](const auto& entry) {
      const std::optional<Value> value = ParseFolderValue(entry.first, type);
      return value && entry.first.find("infinity") == std::string::npos &&
             Cast(*value, TypeId::kString).text() == entry.first;
    };
    if (std::ranges::all_of(texts, round_trips)) return type;
  }
  return TypeId::kString;
}

bool IsValueOf(const std::string& text, const Type& type) {
  const std::optional<Value> value = ParseFolderValue(text, type);
  if (!value || !(type.is(TypeId::kDate) || type.is(TypeId::kTimestamp))) return value.has_value();
  return Cast(*value, TypeId::kString).text() == text || !ExactFolderValue(text, type).is_null();
}

void TypeFolderColumn(const TypesByName& stated, bool may_infer_anew, size_t column,
                      TableFiles& files) {
  std::map<std::string, size_t> first_files;
  for (size_t file = 0; file < files.files.size(); ++file) {
    const Value& text = files.partition_values[file][column];
    if (!text.is_null()) first_files.emplace(text.text(), file);
  }
  Field& field = files.partition_columns[column];
  const auto given = stated.find(field.name);
  const auto fits = [&](const auto& entry) { return IsValueOf(entry.first, given->second); };
  const bool is_given = given != stated.end() && !given->second.is(TypeId::kNull) &&
                        (!may_infer_anew || std::ranges::all_of(first_files, fits));
  field.type = is_given ? given->second : TypeThatSpells(first_files);
  std::map<std::string, Value> values;
  for (const auto& [text, file] : first_files) {
    const std::optional<Value> value = ParseFolderValue(text, field.type);
    if (!value) {
      Fail(Fault::kData, "'", files.files[file].path, "': the folder's value ", Excerpt(text),
           " for '", field.name, "' cannot be read as ", field.type, kHiveAdvice);
    }
    values.emplace(text, *value);
  }
  for (std::vector<Value>& row : files.partition_values) {
    row[column] = row[column].is_null() ? Value::Null(field.type) : values.at(row[column].text());
  }
}

}  // namespace

std::string PercentEncoded(std::string_view text,
                           const std::function<bool(unsigned char)>& needs_escape) {
  constexpr std::string_view kHexDigits = "0123456789ABCDEF";
  std::string encoded;
  for (const unsigned char c : text) {
    if (needs_escape(c)) {
      encoded += {'%', kHexDigits[c >> 4], kHexDigits[c & 15]};
    } else {
      encoded += static_cast<char>(c);
    }
  }
  return encoded;
}

std::string PercentDecoded(std::string_view text) {
  std::string decoded;
  while (!text.empty()) {
    uint8_t byte = 0;
    const bool is_escape = text[0] == '%' && text.size() >= 3 &&
                           std::from_chars(&text[1], &text[2] + 1, byte, 16).ptr == &text[2] + 1;
    decoded += is_escape ? static_cast<char>(byte) : text[0];
    text.remove_prefix(is_escape ? 3 : 1);
  }
  return decoded;
}

Value ExactFolderValue(const std::string& text, const Type& type) {
  const Cell cell{text.data(), static_cast<uint32_t>(text.size())};
  const auto convert = [&](const Type& to) {
    return ConvertCells({&cell, 1}, {.type = to, .is_given = true}).vector;
  };
  if (const VectorPtr vector = convert(type)) return Value::At(Column(vector), 0);
  const bool lacks_offset = type.is(TypeId::kTimestamp) && convert(Type::Timestamp(type.unit()));
  return lacks_offset ? Cast(Value::String(text), type, CastMode::kTry) : Value::Null(type);
}

void FindPartitions(const std::vector<std::string>& locations, TableFiles& files) {
  const auto may_have_key = [](const DataFile& file) {
    return file.path.find('=') != std::string::npos;
  };
  if (std::ranges::none_of(files.files, may_have_key)) return;
  const FolderParser parser(locations);
  const Value null = Value::Null(TypeId::kString);
  for (const DataFile& file : files.files) {
    std::vector<Value>& row = files.partition_values.emplace_back();
    std::set<size_t> seen;
    for (auto& [name, value] : parser.KeysOf(file)) {
      const size_t column = files.FindPartition(name).value_or(files.partition_columns.size());
      if (column == files.partition_columns.size()) {
        files.partition_columns.push_back({name, TypeId::kString});
      }
      row.resize(files.partition_columns.size(), null);
      const bool is_repeated = !seen.insert(column).second;
      if (!IsText(name) || (is_repeated && row[column] != value)) {
        Fail(Fault::kData, "'", file.path, "': the folders' name ", Excerpt(name),
             IsText(name) ? " has two values" : " is not UTF-8", kHiveAdvice);
      }
      row[column] = std::move(value);
    }
  }
  for (auto& row : files.partition_values) row.resize(files.partition_columns.size(), null);
  if (files.partition_columns.empty()) files.partition_values.clear();
}

void TypePartitions(const TypesByName& stated, bool are_from_files, TableFiles& files) {
  const auto is_ours = [](const DataFile& file) {
    return PartFileName(file.path).time.has_value();
  };
  const bool may_infer_anew = are_from_files && std::ranges::any_of(files.files, is_ours);
  for (size_t column = 0; column < files.partition_columns.size(); ++column) {
    TypeFolderColumn(stated, may_infer_anew, column, files);
  }
}

}  // namespace tammar::internal

#include "io/write/partition_folders.h"

#include <filesystem>

#include "expr/cast.h"
#include "io/hive.h"
#include "io/text/cells.h"

namespace tammar::internal {
namespace {

// With `all_of_first`, the first byte is escaped whatever it is.
std::string PercentEncoded(std::string_view text, bool all_of_first) {
  constexpr std::string_view kHexDigits = "0123456789ABCDEF";
  std::string encoded;
  for (const unsigned char c : text) {
    const bool is_plain = (c < 0x80 && std::isalnum(c) != 0) || c == '-' || c == '_' || c == '.';
    if (is_plain && !(all_of_first && encoded.empty())) {
      encoded += static_cast<char>(c);
    } else {
      encoded += {'%', kHexDigits[c >> 4], kHexDigits[c & 15]};
    }
  }
  return encoded;
}

std::string EscapedValue(std::string_view text) {
  return PercentEncoded(text, text == kNullFolder);
}

std::string FolderFor(const std::string& name, const Value& value) {
  constexpr size_t kLongestName = 255;
  std::string folder = PartitionPrefix(name);
  if (value.is_null()) return Cat(folder, kNullFolder);
  const bool is_bytes = value.type().layout() == Layout::kString;
  folder += EscapedValue(is_bytes ? value.text() : Cast(value, TypeId::kString).text());
  if (folder.size() > kLongestName) {
    Fail(Fault::kData, "a value of the partition column '", name, "' needs a folder's name of ",
         folder.size(), " bytes, and the limit is ", kLongestName);
  }
  return folder;
}

// Null unless `text` spells a value exactly. A cast would cut 10:30 off a date.
Value ExactValue(const std::string& text, const Type& type) {
  const Cell cell{text.data(), static_cast<uint32_t>(text.size())};
  const auto convert = [&](const Type& to) {
    return ConvertCells({&cell, 1}, {.type = to, .is_given = true}).vector;
  };
  if (const VectorPtr vector = convert(type)) return Value::At(Column(vector), 0);
  const bool lacks_offset = type.is(TypeId::kTimestamp) && convert(Type::Timestamp(type.unit()));
  return lacks_offset ? Cast(Value::String(text), type, CastMode::kTry) : Value::Null(type);
}

void AppendKeyBytes(const Column& column, size_t row, std::string& key) {
  key += static_cast<char>(column.IsValid(row));
  if (!column.IsValid(row)) return;
  const Layout layout = column.type().layout();
  if (layout != Layout::kString) {
    key.append(column.vector()->values<char>() + (column.Position(row) * Width(layout)),
               Width(layout));
    return;
  }
  const auto& text = column.At<StringView>(row);
  key.append(reinterpret_cast<const char*>(&text), sizeof(uint32_t)).append(text.view());
}

}  // namespace

void PartitionFolders::CheckColumns(const Schema& keys) {
  for (const Field& key : keys.fields()) {
    if (key.name.empty()) Fail(Fault::kQuery, "a partition column needs a name");
    if (!key.type.is(TypeId::kNested)) continue;
    Fail(Fault::kQuery, "cannot partition by '", key.name, "' of the nested type ", key.type);
  }
}

std::vector<uint32_t> PartitionFolders::Assign(const Batch& keys) {
  std::vector<uint32_t> partitions(keys.rows);
  std::string key;
  for (size_t row = 0; row < keys.rows; ++row) {
    key.clear();
    for (const Column& column : keys.columns) AppendKeyBytes(column, row, key);
    const auto [entry, is_new] = by_bytes_.try_emplace(key, folders_.size());
    partitions[row] = entry->second;
    if (!is_new) continue;
    std::string& folder = folders_.emplace_back();
    for (size_t i = 0; i < keys.columns.size(); ++i) {
      folder += FolderFor((*keys.schema)[i].name, Value::At(keys.columns[i], row)) + '/';
    }
  }
  return partitions;
}

std::vector<std::string> PartitionFoldersIn(std::string_view path) {
  std::vector<std::string> folders;
  for (const std::filesystem::path& part : std::filesystem::path(path).parent_path()) {
    const std::string& folder = part.native();
    const size_t equals = folder.find('=');
    if (equals == std::string::npos || equals == 0) continue;
    const std::string value = folder.substr(equals + 1);
    folders.push_back(PartitionPrefix(PercentDecoded(folder.substr(0, equals))) +
                      (value == kNullFolder ? value : EscapedValue(PercentDecoded(value))));
  }
  return folders;
}

std::vector<std::string> PartitionOf(std::string_view path, const Schema& keys) {
  std::vector<std::string> folders = PartitionFoldersIn(path);
  for (size_t i = 0; i < folders.size(); ++i) {
    const std::string text = PercentDecoded(folders[i].substr(folders[i].find('=') + 1));
    if (keys[i].type.layout() == Layout::kString || ValidUtf8Prefix(text) < text.size()) continue;
    const Value value = ExactValue(text, keys[i].type);
    if (!value.is_null()) folders[i] = FolderFor(keys[i].name, value);
  }
  return folders;
}

std::string PartitionPrefix(std::string_view name) {
  // Readers skip what begins with a dot or an underscore.
  return PercentEncoded(name, IsHiddenName(name)) + '=';
}

}  // namespace tammar::internal

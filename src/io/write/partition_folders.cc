#include "io/write/partition_folders.h"

#include <algorithm>
#include <filesystem>

#include "expr/cast.h"
#include "io/folder/part_names.h"
#include "io/hive.h"
#include "io/text/cells.h"

namespace tammar::internal {
namespace {

// Hive and Spark escape just these bytes. They decode each %XX to a character of its own, so that
// UTF-8 must stay as it is. With `all_of_first`, the first byte is escaped whatever it is.
std::string EscapedAsInHive(std::string_view text, bool all_of_first) {
  constexpr std::string_view kSpecial = "\"#%'*/:=?[\\]^{\x7F";
  if (all_of_first) {
    return PercentEncoded(text.substr(0, 1), [](unsigned char) { return true; }) +
           EscapedAsInHive(text.substr(1), false);
  }
  const bool is_text = ValidUtf8Prefix(text) == text.size();
  return PercentEncoded(text, [&](unsigned char c) {
    return c < ' ' || (c >= 0x80 && !is_text) ||
           kSpecial.find(static_cast<char>(c)) != std::string_view::npos;
  });
}

std::string EscapedValue(std::string_view text) {
  return EscapedAsInHive(text, text == kNullFolder);
}

// The empty string gives "name=".
std::string FolderFor(const std::string& name, const Value& value) {
  if (value.is_null()) return Cat(PartitionPrefix(name), kNullFolder);
  const bool is_bytes = value.type().is(TypeId::kString) || value.type().is(TypeId::kBinary);
  return PartitionPrefix(name) +
         EscapedValue(is_bytes ? value.text() : Cast(value, TypeId::kString).text());
}

// Spark refuses a whole table that has a folder "name=". Its own empty strings go where nulls do.
void AddLevel(const std::string& name, const Value& value, size_t level, PartitionFolder& folder) {
  constexpr size_t kLongestName = 255;
  std::string last = FolderFor(name, value);
  if (last.ends_with('=')) {
    last += kNullFolder;
    folder.suffixes += EmptySuffix(level);
  }
  if (last.size() > kLongestName) {
    Fail(Fault::kData, "a value of the partition column '", name, "' needs a folder's name of ",
         last.size(), " bytes, and the limit is ", kLongestName);
  }
  folder.path += last + '/';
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
    PartitionFolder& folder = folders_.emplace_back();
    for (size_t i = 0; i < keys.columns.size(); ++i) {
      AddLevel((*keys.schema)[i].name, Value::At(keys.columns[i], row), keys.columns.size() - i,
               folder);
    }
  }
  return partitions;
}

std::vector<std::string> PartitionFoldersIn(std::string_view path) {
  std::vector<std::string> folders;
  size_t level = std::ranges::count(path, '/') + 1;
  for (const std::filesystem::path& name : std::filesystem::path(path).parent_path()) {
    --level;
    const std::string& folder = name.native();
    const size_t equals = folder.find('=');
    if (equals == std::string::npos || equals == 0) continue;
    std::string value = folder.substr(equals + 1);
    if (value == kNullFolder && HasEmptySuffix(path, level)) value.clear();
    folders.push_back(PartitionPrefix(PercentDecoded(folder.substr(0, equals))) +
                      (value == kNullFolder ? value : EscapedValue(PercentDecoded(value))));
  }
  return folders;
}

std::vector<std::string> PartitionOf(std::string_view path, const Schema& keys) {
  std::vector<std::string> folders = PartitionFoldersIn(path);
  for (size_t i = 0; i < std::min(folders.size(), keys.size()); ++i) {
    if (!folders[i].starts_with(PartitionPrefix(keys[i].name))) continue;
    const std::string text = PercentDecoded(folders[i].substr(folders[i].find('=') + 1));
    if (keys[i].type.layout() == Layout::kString || ValidUtf8Prefix(text) < text.size()) continue;
    const Value value = ExactFolderValue(text, keys[i].type);
    if (!value.is_null()) folders[i] = FolderFor(keys[i].name, value);
  }
  return folders;
}

std::vector<std::string> FolderPartitionOf(std::string_view folder, const Schema& keys) {
  std::vector<std::string> folders = PartitionOf(Cat(folder, '/'), keys);
  for (std::string& name : folders) {
    if (name.ends_with('=')) name += kNullFolder;
  }
  return folders;
}

std::string PartitionPrefix(std::string_view name) {
  // Readers skip what begins with a dot or an underscore.
  return EscapedAsInHive(name, IsHiddenName(name)) + '=';
}

}  // namespace tammar::internal

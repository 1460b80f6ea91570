// The log has a file for each batch, named by its number. Every so often one is named N.compact,
// and repeats the entries of all before it. Each is a line `v1`, and a JSON object a line.
#include "io/folder/sink_log.h"

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <map>

#include "core/error.h"
#include "expr/json_document.h"
#include "io/folder/walk.h"
#include "io/hive.h"
#include "io/parallel.h"

namespace tammar::internal {
namespace {

constexpr std::string_view kCompactEnding = ".compact";

// Returns the paths of the log's batches from the last compacted one on, in order.
std::vector<std::string> CurrentBatches(const Listing& listing, const std::string& log) {
  std::map<uint64_t, std::string> batches;
  uint64_t next = 0;
  for (const DataFile& file : listing.files) {
    const std::string_view name = NameIn(file.path);
    uint64_t number = 0;
    const std::string_view ending(std::from_chars(name.begin(), name.end(), number).ptr,
                                  name.end());
    if (ending.empty()) batches.emplace(number, file.path);
    if (ending != kCompactEnding) continue;
    batches[number] = file.path;
    next = std::max(next, number);
  }
  batches.erase(batches.begin(), batches.lower_bound(next));
  std::vector<std::string> paths;
  for (const auto& [number, path] : batches) {
    if (number != next) Fail(Fault::kIo, "Spark's log '", log, "' lacks the batch ", next);
    paths.push_back(path);
    ++next;
  }
  return paths;
}

// Returns an empty string unless `entry` is an object with a string of that name.
std::string TextMember(const JsonValue* entry, std::string_view name) {
  if (entry == nullptr || !entry->is_object()) return "";
  for (const JsonValue& key : entry->keys()) {
    if (key.HasContent(name) && key.next()->is_string()) return key.next()->Unquoted();
  }
  return "";
}

}  // namespace

bool HasSinkLog(const std::string& folder, const CloudAccessPtr& cloud) {
  const std::string log = Cat(folder, '/', kSinkLogName);
  std::error_code ignored;
  if (!cloud) return std::filesystem::is_directory(log, ignored);
  Listing found;
  LookIfAllowed([&] { found = ListLevel(log, cloud, 1); });
  return !found.files.empty() || !found.hidden.empty();
}

std::optional<SinkLog> SinkLog::Read(const std::string& folder, const CloudAccessPtr& cloud) {
  const std::string log = Cat(folder, '/', kSinkLogName);
  if (!cloud && !HasSinkLog(folder, cloud)) return std::nullopt;
  const Listing listing = ListLevel(log, cloud);
  if (cloud && listing.files.empty()) return std::nullopt;
  const std::vector<std::string> paths = CurrentBatches(listing, log);
  std::vector<std::string> batches(paths.size());
  ForEachRequest(paths.size(), cloud != nullptr,
                 [&](size_t i) { batches[i] = ReadSmallFile(paths[i], cloud).value_or(""); });
  SinkLog read;
  for (size_t i = 0; i < paths.size(); ++i) read.Apply(batches[i], paths[i]);
  return read;
}

void SinkLog::Apply(std::string_view batch, const std::string& path) {
  if (TakeUpTo('\n', batch) != "v1") {
    Fail(Fault::kIo, "Spark's log '", path, "' does not begin with the version v1");
  }
  JsonDocument document;
  while (!batch.empty()) {
    const JsonValue* entry = document.TryParse(TakeUpTo('\n', batch));
    std::string file = PercentDecoded(TextMember(entry, "path"));
    const std::string action = TextMember(entry, "action");
    if (file.empty() || (action != "add" && action != "delete")) {
      Fail(Fault::kIo, "Spark's log '", path, "' has a line that neither adds nor deletes a file");
    }
    std::set<std::string>& same_name = paths_[std::string(NameIn(file))];
    file.insert(0, "/");
    if (action == "add") {
      same_name.insert(std::move(file));
    } else {
      same_name.erase(file);
    }
  }
}

bool SinkLog::Has(std::string_view name) const {
  const auto same_name = paths_.find(std::string(NameIn(name)));
  const auto is_file = [end = Cat('/', name)](const auto& path) { return path.ends_with(end); };
  return same_name != paths_.end() && std::ranges::any_of(same_name->second, is_file);
}

}  // namespace tammar::internal

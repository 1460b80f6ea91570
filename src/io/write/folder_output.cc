#include "io/write/folder_output.h"

#include <arrow/table.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <map>
#include <set>

#include "core/archive.h"
#include "core/arrow_bridge.h"
#include "core/random.h"
#include "core/value.h"
#include "io/write/old_files.h"
#include "io/write/partition_folders.h"

namespace tammar::internal {
namespace {

// Later writes sort later, so a folder that was appended to is read in that order.
std::string UnusedPrefix() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return Cat("part-", now / std::chrono::microseconds(1), '-', NextRandom() % 1'000'000'000);
}

// Each digest's draft; see DraftSchema.
std::map<std::string, std::string> ReceiptsIn(const Destination& scratch) {
  std::map<std::string, std::string> receipts;
  for (const std::string& name : VisibleFiles(scratch)) {
    const size_t equals = name.find('=');
    if (equals != std::string::npos) receipts[name.substr(0, equals)] = name.substr(equals + 1);
  }
  return receipts;
}

bool IsNumbered(std::string_view name, const std::string& prefix, const std::string& extension) {
  if (!name.starts_with(prefix + '-')) return false;
  name.remove_prefix(prefix.size() + 1);
  const size_t end = name.find_first_not_of("0123456789-");
  return end != std::string_view::npos && name.substr(end).starts_with(extension);
}

}  // namespace

FolderOutput::FolderOutput(Destination folder, Encoding encoding, const WriteOptions& options,
                           std::string prefix)
    : folder_(std::move(folder)), mode_(options.mode), owns_folder_(prefix.empty()) {
  const int64_t rows = options.rows_per_file.value_or(encoding.csv ? 1'000'000 : 5'000'000);
  if (rows < 1) Fail(Fault::kQuery, "a file must take at least 1 row, not ", rows);
  if (mode_ == WriteMode::kOverwritePartitions && options.partition_by.empty()) {
    Fail(Fault::kQuery, "the mode overwrite_partitions needs partition_by");
  }
  if (IsHiddenName(prefix) || prefix.find_first_of({"/\0", 2}) != std::string::npos) {
    Fail(Fault::kQuery, "a prefix cannot hold a slash, nor begin with a dot or an underscore");
  }
  constexpr size_t kDigits = 6;
  drafts_ = {.scratch = folder_.NewScratch(),
             .folder = folder_.path,
             .prefix = owns_folder_ ? UnusedPrefix() : std::move(prefix),
             .digits = owns_folder_ ? kDigits : 0,
             .encoding = std::move(encoding),
             .partition_by = options.partition_by,
             .rows_per_file = static_cast<size_t>(rows)};
}

void FolderOutput::Begin() {
  const Destination::Kind kind = folder_.kind();
  if (kind != Destination::Kind::kNothing && kind != Destination::Kind::kFolder) {
    Fail(Fault::kIo, "cannot write a folder at '", folder_.path, "', which is a file");
  }
  CheckedOldFiles();
  MakeScratch(drafts_.scratch, folder_);
  has_begun_ = true;
}

void FolderOutput::Discard() noexcept {
  if (std::exchange(has_begun_, false)) RemoveScratch(drafts_.scratch);
}

// The data files in the folder, which the new ones will join or replace.
std::vector<std::string> FolderOutput::CheckedOldFiles() const {
  std::vector<std::string> files = VisibleFiles(folder_);
  CheckOutsideLakes(folder_, files);
  if (mode_ == WriteMode::kAppend || mode_ == WriteMode::kOverwritePartitions) {
    CheckNoneIsHidden(folder_, files, drafts_.encoding);
  }
  std::erase_if(files, [&](const std::string& file) {
    const std::string name = std::filesystem::path(file).filename();
    if (!owns_folder_) return !IsNumbered(file, drafts_.prefix, drafts_.encoding.extension());
    return mode_ != WriteMode::kError && !drafts_.encoding.IsNameOfFormat(name) &&
           !IsNumbered(name, "part", ".csv") && !IsNumbered(name, "part", ".parquet");
  });
  if (mode_ == WriteMode::kOverwrite) return files;
  for (const std::string& file : files) {
    if (mode_ == WriteMode::kError || !owns_folder_) {
      Fail(Fault::kIo, "'", folder_.path, "' already holds '", file, "'; give the mode overwrite",
           owns_folder_ ? " or append" : "");
    }
    const auto names_column = [](const std::string& folder, const std::string& column) {
      return folder.starts_with(PartitionPrefix(column));
    };
    if (!drafts_.encoding.IsNameOfFormat(file) ||
        !std::ranges::equal(PartitionFoldersIn(file), drafts_.partition_by, names_column)) {
      Fail(Fault::kIo, "'", folder_.path, "' holds '", file,
           "', whose format or partition columns differ from those of this write");
    }
  }
  return files;
}

// Throws if the files that stay do not go with the `added` ones, whose rows have `schema`.
std::vector<std::string> FolderOutput::Replaced(const std::vector<Publication>& added,
                                                const SchemaPtr& schema) const {
  std::vector<std::string> files = CheckedOldFiles();
  if (mode_ == WriteMode::kOverwrite) return files;
  if (files.empty() || added.empty()) return {};
  const SchemaPtr keys = schema->Select(drafts_.partition_by);
  std::set<std::vector<std::string>> partitions;
  if (mode_ == WriteMode::kOverwritePartitions) {
    for (const Publication& file : added) partitions.insert(PartitionOf(file.name, *keys));
  }
  std::vector<std::string> replaced;
  std::vector<std::string> kept;
  for (std::string& file : files) {
    const bool goes = !partitions.empty() && partitions.contains(PartitionOf(file, *keys));
    (goes ? replaced : kept).push_back(std::move(file));
  }
  std::vector<std::string> names = schema->names();
  for (const std::string& key : drafts_.partition_by) std::erase(names, key);
  CheckDraftFits(folder_, std::move(kept), drafts_.encoding, added[0].draft, names);
  return replaced;
}

std::string FolderOutput::WriteEmptyDraft(const SchemaPtr& schema,
                                          const std::string& filename) const {
  constexpr std::string_view kName = "empty.tmp";
  OutputFile file(drafts_.scratch / kName, filename);
  WriteWithoutRows(drafts_.encoding, schema, file);
  file.Close();
  return std::string(kName);
}

std::vector<WrittenFile> FolderOutput::Commit(const arrow::Table& drafts, const SchemaPtr& schema) {
  std::vector<WrittenFile> written;
  std::vector<Publication> files;
  const auto add = [&](const std::string& filename, int64_t rows, const std::string& draft) {
    written.push_back({filename, rows});
    files.push_back({(drafts_.scratch / draft).path, filename.substr(folder_.path.size() + 1)});
  };
  std::map<std::string, std::string> receipts;
  SchemaPtr actual = schema;
  for (const Batch& batch : ImportTable(drafts, kUserBatchRows)) {
    for (size_t row = 0; row < batch.rows; ++row) {
      const std::string filename = Value::At(batch.columns[0], row).text();
      std::string draft = Value::At(batch.columns[2], row).text();
      if (!draft.ends_with(".tmp")) {
        if (receipts.empty()) receipts = ReceiptsIn(drafts_.scratch);
        if (!receipts.contains(draft)) Fail(Fault::kIo, "the draft of '", filename, "' is gone");
        draft = receipts[draft];
      }
      const std::string reported = Value::At(batch.columns[3], row).text();
      if (!reported.empty()) actual = FromBytes<SchemaPtr>(reported);
      add(filename, batch.columns[1].At<int64_t>(row), draft);
    }
  }
  if (files.empty() && schema && drafts_.partition_by.empty() &&
      (mode_ != WriteMode::kAppend || CheckedOldFiles().empty())) {
    const std::string filename = (folder_ / drafts_.NameOf(0, 0)).path;
    add(filename, 0, WriteEmptyDraft(schema, filename));
  }
  Publish(folder_, drafts_.scratch, files, [&] { return Replaced(files, actual); });
  Discard();
  std::ranges::sort(written, {}, &WrittenFile::path);
  return written;
}

}  // namespace tammar::internal

#include "io/write/draft_output.h"

#include <arrow/table.h>

#include <algorithm>
#include <map>

#include "core/archive.h"
#include "core/arrow_bridge.h"
#include "core/value.h"
#include "io/folder/walk.h"

namespace tammar::internal {
namespace {

// Returns the drafts both by their names and by the digests of their receipts; see DraftSchema.
std::map<std::string, DataFile> DraftsIn(const Destination& scratch) {
  std::map<std::string, DataFile> drafts;
  const std::vector<DataFile> files = ListLevel(scratch.path, scratch.cloud).files;
  for (const DataFile& file : files) drafts.emplace(NameIn(file.path), file);
  for (const DataFile& file : files) {
    std::string_view name = NameIn(file.path);
    const std::string_view digest = TakeUpTo('=', name);
    const auto draft = drafts.find(std::string(name));
    if (draft != drafts.end()) drafts.emplace(digest, draft->second);
  }
  return drafts;
}

}  // namespace

FinishedDrafts FindDrafts(const DraftOptions& options, const arrow::Table& reported) {
  FinishedDrafts drafts;
  const std::map<std::string, DataFile> found = DraftsIn(options.scratch);
  for (const Batch& batch : ImportTable(reported, kUserBatchRows)) {
    for (size_t row = 0; row < batch.rows; ++row) {
      const std::string filename = Value::At(batch.columns[0], row).text();
      const auto draft = found.find(Value::At(batch.columns[2], row).text());
      if (draft == found.end()) Fail(Fault::kIo, "the draft of '", filename, "' is gone");
      const std::string schema = Value::At(batch.columns[3], row).text();
      if (!schema.empty()) drafts.schema = FromBytes<SchemaPtr>(schema);
      drafts.files.push_back({draft->second, filename.substr(options.folder.size() + 1),
                              batch.columns[1].At<int64_t>(row)});
    }
  }
  return drafts;
}

DraftOutput::DraftOutput(Destination folder, Encoding encoding, const WriteOptions& options)
    : folder_(std::move(folder)) {
  constexpr int64_t kRowsOfTextFile = 1'000'000;
  const int64_t rows =
      options.rows_per_file.value_or(encoding.is_parquet() ? kRowsOfParquetFile : kRowsOfTextFile);
  if (rows < 1) Fail(Fault::kQuery, "a file must take at least 1 row, not ", rows);
  drafts_ = {.scratch = NewScratch(folder_),
             .folder = folder_.path,
             .encoding = std::move(encoding),
             .partition_by = options.partition_by,
             .rows_per_file = static_cast<size_t>(rows)};
}

std::vector<WrittenFile> DraftOutput::Finish(const std::vector<StagedFile>& files) {
  scratch_.reset();
  std::vector<WrittenFile> written;
  written.reserve(files.size());
  for (const StagedFile& file : files) written.push_back({(folder_ / file.name).path, file.rows});
  std::ranges::sort(written, {}, &WrittenFile::path);
  return written;
}

}  // namespace tammar::internal

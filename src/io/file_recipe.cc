#include "io/file_recipe.h"

#include <list>
#include <mutex>

#include "core/arrow_bridge.h"
#include "core/random.h"
#include "io/csv/csv_table.h"
#include "io/json/json_table.h"
#include "io/parquet/parquet_table.h"

namespace tammar::internal {

void Transfer(Archive& archive, std::shared_ptr<arrow::Schema>& schema) {
  SchemaPtr imported = schema ? ImportSchema(*schema) : nullptr;
  archive(imported);
  if (archive.is_loading() && imported) schema = ExportSchema(*imported);
}

namespace {

struct TableOpener {
  std::vector<std::string> paths;

  TablePtr operator()(const ParquetOptions& options) const { return OpenParquet(paths, options); }
  TablePtr operator()(const CsvOptions& options) const { return OpenCsv(paths, options); }
  TablePtr operator()(const JsonOptions& options) const { return OpenJson(paths, options); }
};

class RecentTables {
 public:
  TablePtr Find(uint64_t id) {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find(tables_, id, &Entry::first);
    if (found == tables_.end()) return nullptr;
    tables_.splice(tables_.begin(), tables_, found);
    return found->second;
  }

  TablePtr Add(uint64_t id, TablePtr table) {
    constexpr size_t kMostTables = 64;
    const std::scoped_lock lock(mutex_);
    if (tables_.size() == kMostTables) tables_.pop_back();
    return tables_.emplace_front(id, std::move(table)).second;
  }

 private:
  using Entry = std::pair<uint64_t, TablePtr>;
  std::mutex mutex_;
  std::list<Entry> tables_;
};

TablePtr ReopenFiles(uint64_t id, const std::vector<DataFile>& files,
                     const FileRecipe::Options& options) {
  static auto* const kRecent = new RecentTables;
  if (TablePtr known = kRecent->Find(id)) return known;
  TableOpener opener;
  for (const DataFile& file : files) {
    try {
      OpenFile(file);
    } catch (const Error& error) {
      Fail(Fault::kIo, "a worker does not share the driver's file: ", error.what());
    }
    opener.paths.push_back(file.path);
  }
  return kRecent->Add(id, std::visit(opener, options));
}

}  // namespace

FileRecipe::FileRecipe(std::vector<DataFile> files, Options options)
    : id_(NextRandom()), files_(std::move(files)), options_(std::move(options)) {}

void FileRecipe::Save(Archive& archive) const {
  archive.SaveCall<&ReopenFiles>(id_, files_, options_);
}

}  // namespace tammar::internal

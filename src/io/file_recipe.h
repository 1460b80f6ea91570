#pragma once

#include "io/files.h"
#include "io/table.h"
#include "tammar/read_options.h"

namespace tammar::internal {

/// How another process opens the same table of files.
class FileRecipe {
 public:
  using Options = std::variant<ParquetOptions, CsvOptions, JsonOptions>;

  FileRecipe() = default;
  FileRecipe(std::vector<DataFile> files, Options options);

  /// For Table::Save. Loading throws an I/O error that names a file which is missing or differs.
  /// A process keeps the tables that it opened last, as a context keeps its streams' metadata.
  void Save(Archive& archive) const;

 private:
  uint64_t id_ = 0;
  std::vector<DataFile> files_;
  Options options_;
};

}  // namespace tammar::internal

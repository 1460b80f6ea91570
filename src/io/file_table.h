// What the tables of all file formats have in common.
#pragma once

#include <map>

#include "io/files.h"
#include "io/pipes.h"
#include "io/table.h"
#include "tammar/read_options.h"

namespace tammar::internal {

/// The files of a table, and what their paths say about their rows.
struct TableFiles {
  /// The text that Table::Describe returns.
  std::string description;
  std::vector<DataFile> files;
  /// The columns that folders' names give. They hide the files' own columns of the same names.
  std::vector<Field> partition_columns;
  /// For each file, one value for each partition column. Empty if there are no partition columns.
  std::vector<std::vector<Value>> partition_values;
  /// The name of the partition column that holds the files' paths, if there is one.
  std::string filename;
  /// Keeps the temporary copies of pipes alive.
  PipeCopies pipes;
  /// How the files were listed. Select leaves it empty.
  ListingOrigin origin;
  /// If this is not 0, the files are a subset of that many which the driver opened together. They
  /// must be sampled as they were then.
  size_t opened_with = 0;
  /// These two are set for a lake table; see TableSnapshot. Select leaves them empty.
  std::string table_id;
  std::string version;

  /// The number of files among which the budget for sampling is divided.
  size_t files_sharing_sample() const { return opened_with > 0 ? opened_with : files.size(); }
  /// Returns the position of `name` among the partition columns.
  std::optional<size_t> FindPartition(std::string_view name) const;
  /// Throws a query error if `column`, which the files themselves have, clashes with `filename`.
  void CheckNotFilename(std::string_view column) const;
  /// Returns the files at `positions`, with their partition values.
  TableFiles Select(std::span<const size_t> positions) const;
};

class FileTable;
using FileTablePtr = std::shared_ptr<const FileTable>;

/// Opens files of one format. Immutable. At first it has only the user's options, and infers the
/// columns from the files that it opens. It is called *settled* once it has the columns too.
class FileFormat : public Portable {
 public:
  /// A settled format accepts any number of files, even none, and throws for a file whose columns
  /// do not fit.
  virtual FileTablePtr Open(TableFiles files) const = 0;
  /// If this format holds metadata for each file, returns a copy with only that of `files`, which
  /// is cheaper to send. Otherwise returns null.
  virtual std::shared_ptr<const FileFormat> For(const TableFiles& /*files*/) const {
    return nullptr;
  }
  /// Removes from `positions` the files of which the format knows, without opening them, that no
  /// row passes `filters`. The filters are over `schema`.
  virtual void Prune(const TableFiles& /*files*/, const Schema& /*schema*/,
                     const std::vector<ExprPtr>& /*filters*/,
                     std::vector<size_t>& /*positions*/) const {}
};

using FileFormatPtr = std::shared_ptr<const FileFormat>;
using TypesByName = std::map<std::string, Type>;

/// A table that is read from files. Its columns are those of the files, followed by the partition
/// columns.
class FileTable : public Table {
 public:
  explicit FileTable(TableFiles files);

  const TableFiles& files() const { return files_; }
  /// Returns the settled format, which reads any file under this table's columns.
  virtual FileFormatPtr format() const = 0;
  /// The types that the files or the user state for columns, which may be partition columns.
  virtual TypesByName StatedTypes() const { return {}; }
  /// Throws as TableFiles::CheckNotFilename does for any of those columns.
  void CheckFilename() const;
  /// Whether StatedTypes come from the files rather than from the user.
  virtual bool AreStatedByFiles() const { return false; }
  /// Returns a table that has opened all its files, and that gives the same rows for `request`. A
  /// partitioned table prunes its files here.
  virtual FileTablePtr OpenedFor(const ScanRequest& /*request*/) const {
    return {shared_from_this(), this};
  }
  /// Identifies the table. It is the same in every process that loads it.
  uint64_t id() const { return id_; }
  /// Returns a table of the bad rows that scans leave out, with RejectsSchema. Returns null if bad
  /// rows are errors.
  virtual TablePtr Rejects() const { return nullptr; }

  std::string Describe() const override { return files_.description; }
  bool CanBeSampled() const override { return true; }
  size_t MetadataBytes() const override {
    constexpr size_t kBytesPerFileAndColumn = 200;
    return kBytesPerFileAndColumn * files_.files.size() * schema()->size();
  }
  const TableFiles* ListedFiles() const override { return &files_; }
  /// Each worker that loads the table opens every file, so this serves only the scans that FileScan
  /// cannot do. Loading throws an I/O error that names a file which is missing or differs.
  void Save(Archive& archive) const override;

 private:
  TableFiles files_;
  uint64_t id_;
};

/// Returns the table `id` from this process's cache of recently loaded tables, or else calls
/// `open`.
TablePtr RecentTable(uint64_t id, const std::function<TablePtr()>& open);

/// Lists `locations` as ListFiles does, and opens what it finds. A location may also be a pipe.
/// `kind` is a word such as "csv". See ParquetOptions for `filename`.
TablePtr OpenFiles(const FileFormat& format, std::string_view kind,
                   const std::vector<std::string>& locations,
                   const std::vector<std::string>& extensions, const PartitionOptions& partitions,
                   const std::string& filename);

/// Ends a message about a file that differs from those which settled the columns.
inline constexpr std::string_view kSampleFilesAdvice =
    "the columns were taken from a sample of the partitions' files; raise sample_files";

/// Throws the data error for a column that a settled format lacks.
[[noreturn]] void FailUnsampledColumn(const DataFile& file, std::string_view column);

/// On a worker: throws an I/O error unless a local file is there as the driver saw it.
void CheckIsShared(const DataFile& file);

void Transfer(Archive& archive, std::shared_ptr<arrow::Schema>& schema);

}  // namespace tammar::internal

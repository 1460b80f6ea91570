// What the engine needs of the libraries that keep the logs and catalogs of lake tables. The engine
// reads and writes the data files, and Python makes the one commit.
#pragma once

#include <variant>

#include "core/schema.h"
#include "io/cloud/access.h"
#include "tammar/snapshot.h"
#include "tammar/write_options.h"

namespace tammar::internal {

/// How a table's new files must be written.
struct LakeLayout {
  std::string folder;
  /// The columns that the files hold.
  Names columns;
  /// A field for each of those columns; see LakeFields.
  std::shared_ptr<arrow::Schema> fields;
  std::vector<PartitionField> partitions;
  /// Empty unless the table asks for a codec.
  std::string compression;
};

/// What a write does to a table.
struct LakeChange {
  /// Which of the table's rows the new ones were made from.
  enum class Reads : uint8_t { kNothing, kRemovedFiles, kAll };

  /// The name that the log and messages show, such as "MERGE".
  std::string operation;
  WriteMode mode = WriteMode::kAppend;
  Reads reads = Reads::kNothing;
  /// The positions in the snapshot of the files that are removed.
  std::vector<size_t> removed;

  /// The rest is set just before the commit. The files' paths are relative to the layout's folder.
  std::vector<SnapshotFile> added;
  FileStatistics statistics;
  /// If this is not empty, the log records it, so that a job can ask with HasCommitId whether its
  /// commit happened.
  std::string commit_id;
};

/// Thrown if another writer has changed the rows that a write was made from. The table stays as
/// that writer left it.
class WriteConflict : public Error {
 public:
  explicit WriteConflict(const std::string& table)
      : Error(Fault::kIo, Cat("another writer has changed the ", table,
                              " since it was read, so nothing was written; read it again")) {}
};

/// A version's number, a snapshot's id, the name of a tag or a branch, or a time in microseconds.
struct PastVersion {
  std::variant<int64_t, std::string> value;
  bool is_time = false;
};

class LakeTable;
using LakeTablePtr = std::shared_ptr<const LakeTable>;

/// One version of a table, or a definition that its first commit gives the table. Thread-safe.
class LakeTable {
 public:
  struct Info {
    /// A phrase such as "Delta table 'events'".
    std::string description;
    /// As in TableSnapshot.
    std::string table_id;
    std::string version;
    bool exists = true;
    std::shared_ptr<arrow::Schema> schema;
    CloudAccess cloud;
  };

  virtual ~LakeTable() = default;

  virtual const Info& info() const = 0;
  /// Lists the files at the first call. The result lives as long as this object.
  virtual const TableSnapshot& Snapshot() const = 0;
  /// Returns the table at a `past` version, or else at the newest.
  virtual LakeTablePtr At(const std::optional<PastVersion>& past) const = 0;
  /// Returns a row for each version.
  virtual ArrowTable History() const = 0;

  /// Throws if the table has a feature or a constraint that forbids the change.
  virtual LakeLayout LayoutFor(const LakeChange& change) const = 0;
  /// Returns false if another writer's commit is in the way. The added files are deleted if it is
  /// certain that the commit has not happened.
  virtual bool Commit(const LakeChange& change) const = 0;
  virtual bool HasCommitId(const std::string& commit_id) const = 0;

  virtual void AddColumn(const Field& column) const = 0;
  /// Returns null if the format could rename the column in place. Otherwise the caller must write
  /// all rows to the returned table, which then replaces this one.
  virtual LakeTablePtr RenameColumn(const std::string& from, const std::string& to) const = 0;
  /// Deletes the files that no version of the last `hours` needs, and returns their number.
  virtual int64_t Vacuum(int64_t hours) const = 0;
};

struct LakeName {
  /// The schema's name is in lower case.
  std::string schema;
  /// The table's name may be in any case.
  std::string table;
};

struct StoredView {
  /// The text of one query.
  std::string sql;
  /// Names for the query's first columns.
  Names columns;
  /// What `sql` calls the database that holds the view, in lower case.
  std::string database;
};

/// An attached folder or catalog of tables and views. Thread-safe.
class LakeCatalog {
 public:
  virtual ~LakeCatalog() = default;

  /// The names are in lower case.
  virtual Names Schemas() const = 0;
  virtual void CreateSchema(const std::string& schema) const = 0;
  /// Drops the schema with its tables and views. If it holds anything else, nothing is dropped.
  virtual void DropSchema(const std::string& schema) const = 0;
  virtual Names Tables(const std::string& schema) const = 0;

  /// Returns the newest version, or null if there is no such table.
  virtual LakeTablePtr Open(const LakeName& name) const = 0;
  /// Changes nothing until the result commits, which creates or replaces the table. Its columns
  /// have the nearest types that the format has. A partition is a column or a call, such as
  /// "day(ts)".
  virtual LakeTablePtr Define(const LakeName& name, const std::shared_ptr<arrow::Schema>& columns,
                              const Names& partition_by) const = 0;
  virtual void Drop(const LakeName& name) const = 0;
  virtual void Rename(const LakeName& name, const std::string& table) const = 0;

  /// Leaves out the views whose name a table has too.
  virtual Names Views(const std::string& schema) const = 0;
  virtual std::optional<StoredView> OpenView(const LakeName& name) const = 0;
  /// Stores a view atomically. Returns false if one of that name exists, unless this `replaces` it.
  virtual bool PutView(const LakeName& name, const StoredView& view, bool replaces) const = 0;
  /// Does nothing if there is no such view.
  virtual void DropView(const LakeName& name) const = 0;
};

using LakeCatalogPtr = std::shared_ptr<const LakeCatalog>;

}  // namespace tammar::internal

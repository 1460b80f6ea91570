// A table of local files, as a server serves it and as `put` reads it.
#pragma once

#include "io/file_table.h"
#include "io/parquet/file_set.h"
#include "storage/catalog.h"
#include "storage/stream.h"

namespace tammar::internal::storage {

/// Lists the files, with their partition columns still as text. Throws an I/O error for a location
/// without files.
TableFiles ListTableFiles(const std::vector<std::string>& locations);

/// Returns an id that changes with any file's name, size or time. It also changes with the build,
/// which may cut the files into other fragments.
std::string IdOfFiles(const TableFiles& files);

/// A table of Parquet, CSV, JSON and Arrow IPC files, whose columns are matched by name. The
/// columns of name=value folders come last. Its fragments are the row groups of the Parquet files,
/// and then the work items of the other files. Immutable and thread-safe.
class StoredFiles final : public Table {
 public:
  /// Reads the schemas, and throws an error that names a file for which that fails.
  StoredFiles(const std::string& name, TableFiles files);

  const TableInfo& info() const { return info_; }

  // The next three throw a query error for an unknown column, and unless the fragments exist and
  // are in ascending order.

  /// Fragments whose rows cannot pass the filters may be left out of the work items.
  SourceSpecPtr ScanFragments(const ScanRequest& request,
                              const std::vector<int64_t>& fragments) const;
  /// Returns all rows of the fragments. A batch may be empty, and then lack a schema.
  StreamPtr<Batch> Read(const std::vector<int64_t>& fragments,
                        const std::vector<std::string>& columns) const;
  /// Returns the packets of a plain read; see plain_read.h.
  StreamPtr<Packet> PlainPackets(const std::vector<int64_t>& fragments,
                                 const std::vector<std::string>& columns) const;

  std::string Describe() const override { return Cat("stored table '", info_.name, "'"); }
  SchemaPtr schema() const override { return info_.schema; }
  double EstimateRows() const override { return static_cast<double>(info_.rows); }
  ColumnStatistics Statistics(size_t column) const override { return info_.Statistics(column); }
  SourceSpecPtr Scan(ScanRequest request) const override;
  void Save(Archive& /*archive*/) const override {
    Fail(Fault::kEngine, "a served table cannot leave its process");
  }

 private:
  class OtherSource;
  // Files of another format than Parquet that have the same partition values.
  struct OtherFiles {
    TablePtr table;
    size_t first_file;  // A position in `files_`.
  };
  struct OtherFragment {
    const OtherFiles* files;
    size_t item;
  };

  void AddOtherFiles(const TablePtr& table, const std::vector<size_t>& positions);
  SchemaPtr UnionSchema(const SchemaPtr& of_parquet) const;
  pq::FileView ViewOf(const pq::ParquetFile& file, size_t position) const;
  void AddRowGroups(const pq::FileSet& footers, const std::vector<size_t>& positions);
  void AddOtherFragments(const OtherFiles& files);
  void CheckFragments(const std::vector<int64_t>& fragments) const;
  int64_t row_groups() const { return std::ssize(parquet_->groups()); }

  TableFiles files_;
  // The Parquet files, presented with the table's schema.
  std::shared_ptr<const pq::FileSet> parquet_;
  std::vector<OtherFiles> others_;
  std::vector<OtherFragment> other_fragments_;
  TableInfo info_;
};

}  // namespace tammar::internal::storage

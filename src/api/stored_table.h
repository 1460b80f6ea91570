// Rows that runs have computed, as a table: those of a Dataset, of CREATE TABLE and of a recursion.
#pragma once

#include "cluster/cluster.h"
#include "cluster/dataset_store.h"
#include "io/computed_table.h"

namespace tammar::internal {

/// The workers keep a dataset's rows for as long as this lives.
class DatasetLease {
 public:
  explicit DatasetLease(std::shared_ptr<Cluster> cluster);
  DatasetLease(const DatasetLease&) = delete;
  DatasetLease& operator=(const DatasetLease&) = delete;
  ~DatasetLease();

  DatasetId id() const { return id_; }
  Cluster& cluster() const { return *cluster_; }

 private:
  std::shared_ptr<Cluster> cluster_;
  std::shared_ptr<const void> use_;
  DatasetId id_;
};

class StoredTable;
using StoredTablePtr = std::shared_ptr<const StoredTable>;

/// A stored table is a list of segments, which tables can share. A segment is either in this
/// process or on workers, and is freed with the last table that has it. A segment in this process
/// is sent whole to every worker that gets a plan, so on a cluster those should be small.
class StoredTable : public ComputedTable {
 public:
  /// Stores a table's rows on the workers.
  using Restore = std::function<StoredTablePtr(const StoredTablePtr&)>;

  static StoredTablePtr Here(SchemaPtr schema, const std::vector<HeldBatchPtr>& batches);
  static StoredTablePtr OnWorkers(SchemaPtr schema, std::shared_ptr<const DatasetLease> lease,
                                  const std::vector<StoredSlice>& slices);
  /// Shares the segments of `tables`, in order. All must have `schema`.
  static StoredTablePtr Concatenate(SchemaPtr schema, std::span<const StoredTablePtr> tables);

  size_t rows() const { return rows_; }
  size_t bytes() const { return bytes_; }
  size_t bytes_here() const;

  /// Stores again each segment that has lost a copy, which benefits all tables that share it. The
  /// result is pinned to the current segments, so a later repair cannot change a run's work items.
  StoredTablePtr Repaired(const Restore& restore) const;
  /// Returns the same rows. If many small segments have piled up at the end, `store` merges them
  /// into one. However rows are appended, each is copied only a logarithmic number of times.
  StoredTablePtr Compacted(const Restore& store) const;

  /// Returns a source whose one work item is the whole table.
  std::unique_ptr<Source> OpenWhole(SchemaPtr columns) const;
  /// Calls `take` for each batch in order, on this thread.
  void ForEachBatch(const std::function<void(const Batch&)>& take) const;

  std::string Describe() const override { return Cat("stored (", rows_, " rows)"); }
  SchemaPtr schema() const override { return schema_; }
  double EstimateRows() const override { return static_cast<double>(rows_); }
  bool IsColumnar() const override { return bytes_here() == bytes_; }
  bool CanBeSampled() const override { return IsColumnar(); }
  SourceSpecPtr Scan(ScanRequest request) const override;
  void Save(Archive& archive) const override;

  // Public only for the sake of make_shared and archives.
  struct Segment;
  using SegmentPtr = std::shared_ptr<const Segment>;
  /// Tables share slots, so that a repair can replace a segment for all of them.
  using Slot = std::shared_ptr<std::atomic<SegmentPtr>>;
  StoredTable(SchemaPtr schema, std::vector<Slot> slots);

 private:
  std::vector<SegmentPtr> segments() const;

  SchemaPtr schema_;
  std::vector<Slot> slots_;
  size_t rows_ = 0;
  size_t bytes_ = 0;
};

}  // namespace tammar::internal

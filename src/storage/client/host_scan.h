// Scans the rows that one host, a server or a pool, holds of a table.
#pragma once

#include "storage/client/retrying_read.h"

namespace tammar::internal::storage {

struct HostTable {
  ConnectionPtr connection;
  TableInfoPtr table;
};

/// What a HostScan needs in order to push its subplan to the storage side.
struct PushedPlan {
  /// The subplan as WriteSubplan encodes it.
  std::string bytes;
  SubplanGuess guess;
};

/// For each request, it chooses how much of the subplan the storage side runs: all of it, only the
/// filters, or nothing. It takes the choice that is expected to transfer the fewest bytes. A plain
/// read saves packing and unpacking the rows, so the other two must transfer clearly less to win.
/// Immutable and thread-safe.
class HostScan {
 public:
  /// `subplan` is over the host's own columns. If `pushed` is not set, every read is plain.
  HostScan(HostTable host, Subplan subplan, std::optional<PushedPlan> pushed);

  /// The fragments that survive pruning, grouped into work items.
  const std::vector<std::vector<int64_t>>& items() const { return items_; }

  /// Returns the subplan's result for one work item. `filters` are on columns of the result, and
  /// may be ignored. A batch may be empty, and then lack a schema.
  StreamPtr<Batch> Read(size_t item, const std::vector<ColumnFilter>& filters,
                        const SpillOptions& spilling, const ByteCount& bytes) const;

 private:
  // A subplan that is ready to be sent, with its encoding and the schema of its result.
  struct PreparedSubplan {
    Subplan subplan;
    std::string plan;
    SchemaPtr result;
  };
  struct RequestEstimate {
    double rows = 0;
    // The rows that pass the subplan's filters and the runtime filters in `worth_sending`.
    double passing_rows = 0;
    std::vector<ColumnFilter> worth_sending;
  };

  bool HasSmallResult() const;
  void CutIntoItems(const std::vector<int64_t>& fragments, double rows);
  std::vector<ColumnFilter> OnStoredColumns(const std::vector<ColumnFilter>& filters) const;
  bool MayHaveKeys(int64_t fragment, const std::vector<ColumnFilter>& filters) const;
  std::optional<std::pair<Int128, Int128>> IntegerBounds(const std::vector<int64_t>& fragments,
                                                         size_t column) const;
  RequestEstimate EstimateRequest(const std::vector<int64_t>& fragments,
                                  const std::vector<ColumnFilter>& filters) const;
  double ResultRows(const std::vector<int64_t>& fragments, const RequestEstimate& estimate) const;
  // Returns null if a plain read is the cheapest.
  const PreparedSubplan* Cheapest(const std::vector<int64_t>& fragments,
                                  const RequestEstimate& estimate) const;
  StreamPtr<Batch> ReadFragments(const std::vector<int64_t>& fragments,
                                 const std::vector<ColumnFilter>& filters,
                                 const SpillOptions& spilling, const ByteCount& bytes) const;

  HostTable host_;
  std::optional<SubplanGuess> guess_;
  SchemaPtr inputs_;
  PreparedSubplan whole_;
  // Only the filters of the subplan, with the columns that its other steps read.
  PreparedSubplan selection_;
  // The share of the rows that pass the filters, among those that survive pruning.
  double passing_share_ = 1;
  // The statistics of the columns of `inputs_`, by name.
  std::map<std::string, ColumnStatistics> statistics_;
  std::vector<std::vector<int64_t>> items_;
};

}  // namespace tammar::internal::storage

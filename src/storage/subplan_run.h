// Runs a subplan with the engine's own reader and operators. Servers, the runners of an OSD, and
// clients that fall back to a plain read all use this code, which is why their results agree.
#pragma once

#include "graph/operator.h"
#include "io/remote_table.h"
#include "storage/plain_read.h"
#include "storage/protocol.h"

namespace tammar::internal::storage {

/// A join's runtime filter on a column of the stored table.
struct ColumnFilter {
  std::string column;
  std::shared_ptr<const RuntimeFilter> keys;
};

/// Where and when a top-k spills. No other step of a subplan holds rows.
struct SpillOptions {
  size_t memory_limit = SIZE_MAX;
  std::string folder;
};

/// Returns the columns of `table` that `subplan` reads, in the table's order.
SchemaPtr InputsOf(const Subplan& subplan, const Schema& table);

/// Returns the schema of the subplan's result, which for a grouped subplan has aggregate states.
/// Throws a query error if the subplan does not fit `inputs`.
SchemaPtr ResultOf(const Subplan& subplan, const SchemaPtr& inputs);

/// A subplan runs in three steps:
///
///   Scan     reads and filters a range of work items
///   Compute  applies the projection, partial aggregate or top-k to the rows of one Scan
///   Merge    combines the results of several Computes
///
/// The same input gives the same rows in the same order. A client can therefore repeat a request,
/// and skip the rows that it already has.
///
/// Thread-safe. Each stream runs on the thread that reads it, and keeps this object alive. To keep
/// each call short, a stream may yield a batch without rows, which may also lack a schema.
class SubplanRun : public std::enable_shared_from_this<SubplanRun> {
 public:
  /// Throws a query error unless the subplan and the filters fit `inputs`.
  SubplanRun(SchemaPtr inputs, Subplan subplan, const std::vector<ColumnFilter>& filters,
             const SpillOptions& spilling = {});
  /// Returns a run whose scan gives all rows of `columns`.
  static std::shared_ptr<SubplanRun> Reading(const SchemaPtr& columns);
  /// Returns the run that a client's request asks for.
  static std::shared_ptr<SubplanRun> Of(const Request& request, const SpillOptions& spilling);

  const SchemaPtr& inputs() const { return inputs_; }
  /// What Scan needs from a table.
  const ScanRequest& scan_request() const { return scan_request_; }
  /// Whether there is a Merge step. Without one, the results are just concatenated.
  bool reduces() const { return merging_ != nullptr; }

  /// Reads the work items in [first, end) of a scan that was made for scan_request().
  StreamPtr<Batch> Scan(SourceSpecPtr scan, size_t first, size_t end);
  /// Scans the result of a plain read, which must have the columns of inputs().
  StreamPtr<Batch> Scan(StreamPtr<FetchedRows> packets);
  StreamPtr<Batch> Compute(StreamPtr<Batch> scanned);
  /// `results` must come in the order of their input rows. Requires reduces().
  StreamPtr<Batch> Merge(StreamPtr<Batch> results);

 private:
  void AddFilters(const std::vector<ColumnFilter>& filters);
  void AddTop(const Subplan& subplan);
  StreamPtr<Batch> ScanRows(Packet rows);
  StreamPtr<Batch> Through(StreamPtr<Batch> input, OperatorSpecPtr spec);

  RunContext run_;
  SchemaPtr inputs_;
  ScanRequest scan_request_;
  std::vector<OperatorSpecPtr> computing_;
  OperatorSpecPtr merging_;
  // `run_` finds the runtime filters and the top-k's bound only while something owns them.
  std::vector<Owner> held_;
};

using SubplanRunPtr = std::shared_ptr<SubplanRun>;

}  // namespace tammar::internal::storage

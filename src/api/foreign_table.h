// Tables whose rows another library gives when a query runs: a database's driver, Arrow's datasets,
// Polars, or whatever makes an Arrow stream.
#pragma once

#include "graph/graph.h"
#include "io/column_tests.h"
#include "io/table.h"
#include "tammar/user_code.h"

namespace tammar::internal {

/// Starts to read one fragment of a scan, such as a file or a query's result. The tables that it
/// yields have the requested columns in the sample's types, and may have others.
using ForeignFragment = std::function<Output()>;

struct ForeignScan {
  /// What the library is asked for, as `explain` shows it. It may be empty.
  std::string description;
  std::vector<ForeignFragment> fragments;
};

struct ForeignRows {
  enum class Kind : uint8_t {
    /// One fragment that can be read only once. All its columns are read, and its rows are kept.
    kStream,
    /// One fragment that each scan reads anew, in this process.
    kQuery,
    /// Any number of fragments, which any worker can read, with the same rows each time.
    kFiles,
  };

  Kind kind = Kind::kStream;
  std::string description;
  /// Gives the schema, and the categories of ordered dictionaries. Its rows are ignored.
  ArrowTable sample;
  double estimated_rows = 0;
  /// Plans a scan without reading rows. It may ignore any of the tests, since the scan filters the
  /// rows again.
  std::function<ForeignScan(const Names& columns, const std::vector<ColumnTest>& tests)> plan;
};

TablePtr ForeignTable(ForeignRows rows);

/// Prepares `graph` for workers, by reading into memory or onto disk the fragments that only this
/// process can read. Their rows then travel with the work items, and are sent again after a loss.
void ReadForeignRows(Graph& graph, RunContext& run);

}  // namespace tammar::internal

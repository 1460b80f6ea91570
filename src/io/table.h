// Data that a plan can scan: files of some format, or rows in memory.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "expr/expr.h"
#include "graph/runtime_filter.h"
#include "graph/source.h"
#include "graph/top_bound.h"
#include "io/field_columns.h"

namespace tammar::internal {

struct TableFiles;

/// Estimates, for planning only: no result may depend on them.
struct ColumnStatistics {
  Value min;  ///< Null if unknown.
  Value max;
  std::optional<double> distinct;
  double null_share = 0;
};

/// What a table knows of a column for certain, without reading a row.
struct ColumnFacts {
  std::optional<size_t> values;  ///< How many are not null.
  std::optional<Value> min;
  std::optional<Value> max;
};

/// A join's runtime filter, and the column of the scan that it tests.
struct ScanRuntimeFilter {
  std::string column;
  RuntimeFilterId id;
};

/// The projection and the filters that are pushed into a scan.
struct ScanRequest {
  /// The output columns, in order. The list may be empty.
  std::vector<std::string> columns;
  /// Only rows for which all filters are true come out. They may name any column of the table. A
  /// filter that can fail sees only the rows that passed those before it.
  std::vector<ExprPtr> filters;
  /// Rows that these reject may be dropped or kept.
  std::vector<ScanRuntimeFilter> runtime_filters;
  /// A scan splits work items below their best size only until it has this many, which keep the
  /// threads busy.
  size_t enough_items = 64;
  /// Rows that cannot be among the first in this order may be dropped or kept.
  std::optional<TopKey> top;
};

/// Immutable and thread-safe. The function that makes one lists its files and reads their schemas,
/// so a missing or damaged file fails early. Rows are never cached between runs.
class Table : public Portable, public std::enable_shared_from_this<Table> {
 public:
  /// Returns a short description, such as "parquet 'orders/*.parquet'".
  virtual std::string Describe() const = 0;
  virtual SchemaPtr schema() const = 0;
  /// Returns null unless the table can read single fields of its structs. The result lives as long
  /// as this table.
  virtual const FieldColumns* field_columns() const { return nullptr; }
  /// The columns that a scan may name: those of schema(), then any such fields. The methods below
  /// number columns as this does.
  SchemaPtr scannable_schema() const {
    return field_columns() != nullptr ? field_columns()->schema() : schema();
  }
  virtual double EstimateRows() const = 0;
  virtual ColumnStatistics Statistics(size_t /*column*/) const { return {}; }
  /// Returns nothing unless the count is known exactly without a scan.
  virtual std::optional<size_t> CountRows() const { return std::nullopt; }
  virtual ColumnFacts FactsOf(size_t /*column*/) const { return {}; }
  /// The column by which the rows are sorted, ascending. A scan of such a table can be asked for
  /// marks (graph/order.h), as its last two columns.
  virtual std::optional<std::string> SortedBy() const { return std::nullopt; }
  /// Whether the cost of a scan follows the columns that it reads. That of CSV or JSON does not.
  virtual bool IsColumnar() const { return false; }
  /// Whether the first batch of a work item is cheap to read in this process, outside any run.
  virtual bool CanBeSampled() const { return false; }
  /// Estimates the memory that the table holds for its files' metadata.
  virtual size_t MetadataBytes() const { return 0; }
  /// Returns null unless the table was listed from files. The result lives as long as this table.
  virtual const TableFiles* ListedFiles() const { return nullptr; }
  /// Whether the table stays on the driver and its work items carry the rows; see shipped_scan.h.
  virtual bool ShipsItems() const { return false; }
  /// The spec keeps this table alive. Throws a query error for an unknown column.
  virtual SourceSpecPtr Scan(ScanRequest request) const = 0;
  /// Every table can be read on workers.
  void Save(Archive& archive) const override = 0;
};

using TablePtr = std::shared_ptr<const Table>;

/// As Table::Scan, but the spec can be sent to workers. If `channels` is not 0, the work items are
/// assigned to that many channels round-robin, so that each reads its items in order even after a
/// failure.
SourceSpecPtr ScanOf(TablePtr table, ScanRequest request, int channels = 0);

/// Returns the line for `explain`: the table, the columns and the filters.
std::string DescribeScan(const Table& table, const ScanRequest& request);

}  // namespace tammar::internal

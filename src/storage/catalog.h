// A table's entry in the catalog of a server or a pool: its schema, its fragments and its
// statistics. Clients plan and prune with the entry alone.
#pragma once

#include <map>
#include <optional>

#include "core/batch.h"
#include "core/value.h"
#include "io/table.h"

namespace tammar::internal::storage {

/// The version of catalog entries and stored objects, and therefore of a pool's layout.
inline constexpr int kLayoutVersion = 1;

/// Throws an I/O error that names `subject` unless `version` is ours.
void CheckLayout(int64_t version, std::string_view subject);

/// The unit in which a table is pruned and requested: an object, a Parquet row group, or a byte
/// range of another file.
struct TableFragment {
  /// The number of rows, or a negative number if it is not known.
  int64_t rows = -1;
  /// The minimum and maximum of each column. Both are null where they are not known.
  std::vector<Value> mins;
  std::vector<Value> maxes;

  /// Appends the next column's bounds. They become null if they are not safe to prune by, or are
  /// too long to keep.
  void AddBounds(const Type& type, const Value& min, const Value& max);
};

struct TableInfo {
  std::string name;
  /// Changes whenever the rows do.
  std::string id;
  SchemaPtr schema;
  std::vector<TableFragment> fragments;
  /// The number of rows. It is an estimate if the rows of some fragment are not known.
  int64_t rows = 0;
  /// Estimates for the planner. Each vector has an entry for each column, or is empty. A count of 0
  /// distinct values means that the count is not known.
  std::vector<int64_t> distinct_values;
  std::vector<int64_t> nulls;

  ColumnStatistics Statistics(size_t column) const;
  /// Returns the rows of a fragment, or the table's average if they are not known.
  double EstimateRows(int64_t fragment) const {
    const int64_t known = fragments[fragment].rows;
    return static_cast<double>(known >= 0 ? known : rows / std::ssize(fragments));
  }
};

using TableInfoPtr = std::shared_ptr<const TableInfo>;
using Catalog = std::map<std::string, TableInfoPtr, std::less<>>;

/// Throws a query error that suggests the nearest name if there is no such table.
const TableInfoPtr& FindTable(const Catalog& catalog, std::string_view name);

/// Returns the union of the columns of `schemas`. Names match in any letter case, and each column
/// gets the common type. If there is none, throws a data error that names `table` and says what the
/// schemas belong to (`places`, such as "files").
std::vector<Field> UnionOfColumns(const std::vector<SchemaPtr>& schemas, std::string_view table,
                                  std::string_view places);

/// Returns the position in `own`, one of those schemas, of the column `name` of their union.
std::optional<size_t> FindUnionColumn(const Schema& own, const Schema& united,
                                      const std::string& name);

/// Pools store these bytes, so a change of the encoding needs a new kLayoutVersion.
std::string EncodeTable(const TableInfo& table);
/// Throws an error that names `subject` if the bytes are damaged or have another version.
TableInfoPtr DecodeTable(std::string_view bytes, const std::string& subject);

}  // namespace tammar::internal::storage

#pragma once

#include "io/parquet/file_set.h"

namespace tammar::internal::pq {

/// The plan that all channels of one scan share: its columns, its filters, and the work items that
/// are left after pruning. An `input` is a position in `columns`.
struct ScanPlan {
  struct Condition {
    ExprPtr expr;
    SchemaPtr schema;
    std::vector<size_t> inputs;
    /// Whether it may see rows that other conditions reject.
    bool is_movable;
  };
  /// A join's runtime filter.
  struct Keys {
    RuntimeFilterId id;
    size_t input;
  };
  /// A condition that only these values of a column pass. Bloom filters can answer it.
  struct Lookup {
    size_t input;
    std::vector<Value> values;
  };
  /// The top-k above the scan.
  struct Top {
    TopKey key;
    size_t input;
    /// A bound that follows from the footers alone. May be null.
    Value first_bound;
  };
  /// A work item: a row group, or a range of its rows.
  struct Item {
    size_t group;  ///< A position in files.groups().
    size_t first_row;
    size_t end_row;
  };

  /// `table` must outlive the plan. Throws a query error for an unknown column or a bad filter.
  ScanPlan(const FileSet& table, const ScanRequest& request);

  /// See SourceSpec::ItemBytes.
  size_t ItemBytes() const;
  /// See SourceSpec::ReadingOrder.
  std::vector<uint32_t> ReadingOrder() const;
  const Field& FieldOf(size_t input) const { return (*files.fields().schema())[columns[input]]; }
  /// Returns the column of `file` that has to be read for `input`, or null if the file lacks it.
  const FileColumn* StoredIn(const ParquetFile& file, size_t input) const {
    return files.Locate(file, columns[input]).column;
  }
  const ChunkStatistics& StatisticsOf(size_t input, size_t group) const {
    return files.ZonesOf(columns[input]).chunks[group];
  }

  const FileSet& files;
  /// The table's columns that are read: first those of `output`, then those only tested.
  std::vector<size_t> columns;
  SchemaPtr output;
  /// The conditions that are not movable keep the order that they have in the request.
  std::vector<Condition> conditions;
  std::vector<Lookup> lookups;
  std::vector<Keys> runtime_filters;
  std::optional<Top> top;
  std::vector<Item> items;
};

}  // namespace tammar::internal::pq

#pragma once

#include "io/parquet/file_set.h"

namespace tammar::internal::pq {

/// What all channels of one scan go by. Its columns are numbered by their place in `columns`.
struct ScanPlan {
  struct Condition {
    ExprPtr expr;
    SchemaPtr schema;
    std::vector<size_t> inputs;
    /// Whether it may see rows that other conditions reject.
    bool is_movable;
  };
  struct Keys {
    RuntimeFilterId id;
    size_t input;
  };
  /// A condition that only these values of a column pass.
  struct Lookup {
    size_t input;
    std::vector<Value> values;
  };
  struct Top {
    TopKey key;
    size_t input;
    /// May be null.
    Value first_bound;
  };
  /// A row group or a part of one.
  struct Item {
    size_t group;  ///< Its position in files.groups().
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
  /// What has to be read of `file` for a column; null if nothing.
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
  /// Those that are not movable are in the request's order.
  std::vector<Condition> conditions;
  std::vector<Lookup> lookups;
  std::vector<Keys> runtime_filters;
  std::optional<Top> top;
  std::vector<Item> items;
};

}  // namespace tammar::internal::pq

// The Arrow types in which values leave the engine. Type::ToArrow gives extension types that other
// programs do not know, so these stand in for them, at any depth:
//
//   HUGEINT  int64, so that a sum of integers is an integer everywhere
//   ENUM     an ordered dictionary of text, with its categories in the field's metadata
//   JSON     text, as in DuckDB, which kSqlTypeKey marks
//   a row    a struct with the fields element1, element2, ...
//
// A value that its stand-in cannot hold is a data error, which names the column.
#pragma once

#include "core/arrow_bridge.h"

namespace tammar::internal {

using ArrowTablePtr = std::shared_ptr<arrow::Table>;

std::shared_ptr<arrow::Schema> ResultSchema(const Schema& schema);
/// For results that come a piece at a time, which must all have the types of ResultSchema.
ArrowTablePtr ResultTable(const Batch& batch);

/// For user code, as results. It may hand back bare arrays, which have no metadata, so JSON stays
/// Arrow's extension type.
std::shared_ptr<arrow::Schema> UserSchema(const Schema& schema);
ArrowTablePtr UserTable(const Batch& batch);
ArrowArrayPtr UserArray(const Column& column, const std::string& name);

/// For a whole result, in the types of ExportSchema. A column with a HUGEINT past 64 bits has
/// decimals instead, which kSqlTypeKey marks.
ArrowTablePtr WholeResult(const arrow::Table& table);

/// From a result. Polars gets UUIDs and JSON as text, and intervals as durations: in microseconds,
/// unless a value has nanoseconds. It cannot hold months.
ArrowTablePtr ForPolars(const arrow::Table& table);

/// As results, but Parquet's own intervals have no sign and end at milliseconds. So an interval is
/// a duration in nanoseconds, which kSqlTypeKey marks. It cannot hold months.
std::shared_ptr<arrow::Schema> ParquetSchema(const Schema& schema);
ArrowTablePtr ParquetTable(const Batch& batch);

}  // namespace tammar::internal

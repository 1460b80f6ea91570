// The Arrow types in which values leave the engine. Type::ToArrow gives extension types that other
// programs do not know, so they are replaced, at any depth:
//
//   HUGEINT  int64, so that a sum of integers is an integer everywhere
//   ENUM     an ordered dictionary of text, with its categories in the field's metadata
//   JSON     text, as in DuckDB, tagged with kSqlTypeKey
//   a row    a struct with the fields element1, element2, ...
//
// A value that does not fit the replacement is a data error, which names the column.
#pragma once

#include "core/arrow_bridge.h"

namespace tammar::internal {

using ArrowTablePtr = std::shared_ptr<arrow::Table>;

std::shared_ptr<arrow::Schema> ResultSchema(const Schema& schema);
/// Converts one batch of a streamed result. Every batch gets the types of ResultSchema.
ArrowTablePtr ResultTable(const Batch& batch);

/// These convert the input of user code. The types are those of results, except that JSON stays
/// Arrow's extension type, because user code may hand back bare arrays, which have no metadata.
std::shared_ptr<arrow::Schema> UserSchema(const Schema& schema);
ArrowTablePtr UserTable(const Batch& batch);
ArrowArrayPtr UserArray(const Column& column, const std::string& name);

/// Converts a complete result, which has the types of ExportSchema. A column with a HUGEINT past 64
/// bits becomes a decimal, tagged with kSqlTypeKey.
ArrowTablePtr WholeResult(const arrow::Table& table);

/// Converts a result for Polars, which gets UUIDs and JSON as text. Intervals become durations, in
/// microseconds unless a value has nanoseconds. An interval with months is a data error.
ArrowTablePtr ForPolars(const arrow::Table& table);

/// These convert rows for a Parquet file. Parquet's own intervals have no sign and end at
/// milliseconds, so an interval becomes a duration in nanoseconds, tagged with kSqlTypeKey. One
/// with months is a data error.
std::shared_ptr<arrow::Schema> ParquetSchema(const Schema& schema);
ArrowTablePtr ParquetTable(const Batch& batch);

}  // namespace tammar::internal

// Dates and timestamps as Spark 2 wrote them, and as later versions do when asked to.
//
// Parquet counts days by the Gregorian calendar throughout. Those writers used the Julian one
// before 15 October 1582, so their number for 0001-01-01 is two less. Before 1900 their timestamps
// also went by Java's old offsets for the writer's time zone, which differ from the true ones by
// minutes.
#pragma once

#include "io/parquet/column_reader.h"

namespace arrow {
struct ArrayData;
}

namespace tammar::internal::pq {

/// Wraps `reader` so that it yields the dates and times that the writer meant, if the footer shows
/// such a writer. Read then throws a data error for a timestamp before 1900, unless the footer says
/// that the writer was in UTC.
std::unique_ptr<ColumnReader> WithLegacyCalendar(std::unique_ptr<ColumnReader> reader,
                                                 const OpenGroup& group, const FileColumn& column);

/// Whether `value` and all later values of `column` need no rebasing, so that statistics and Bloom
/// filters hold for them.
bool IsPastLegacyCalendar(const ParquetFile& file, const FileColumn& column, const Value& value);

/// Rebases each date in `stored`, at any depth, from that calendar. The ORC reader uses this.
std::shared_ptr<arrow::ArrayData> WithGregorianDates(const arrow::ArrayData& stored);

}  // namespace tammar::internal::pq

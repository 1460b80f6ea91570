// Converts between Arrow's arrays and the engine's columns. Values of 32 and 64 bits, and the
// bytes of imported strings, are shared rather than copied.
#pragma once

#include <memory>
#include <vector>

#include "core/arrow_kernels.h"
#include "core/batch.h"

namespace arrow {
class RecordBatch;
class Schema;
class Table;
}  // namespace arrow

namespace tammar::internal {

SchemaPtr ImportSchema(const arrow::Schema& schema);
std::shared_ptr<arrow::Schema> ExportSchema(const Schema& schema);

/// A column of Type::FromArrow(array->type()). `array` must be valid.
Column ImportArray(const ArrowArrayPtr& array);
/// An ordinary array of column.type().ToArrow(). Throws a resources error past 2 GiB of text.
ArrowArrayPtr ExportColumn(const Column& column);

/// `schema` is ImportSchema of the batch's own.
Batch ImportBatch(const arrow::RecordBatch& batch, SchemaPtr schema);
/// Batches of at most `max_rows`; a single empty one for a table without rows.
std::vector<Batch> ImportTable(const arrow::Table& table, size_t max_rows);

/// Appends `batch` to `out`, split so that no array's offsets overflow.
void ExportBatch(const Batch& batch, std::vector<std::shared_ptr<arrow::RecordBatch>>& out);
std::shared_ptr<arrow::Table> ExportTable(const Batch& batch);

}  // namespace tammar::internal

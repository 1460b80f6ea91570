// Converts between Arrow's arrays and the engine's columns. Values of 32 and 64 bits, and the
// bytes of imported strings, are shared rather than copied.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "core/arrow_kernels.h"
#include "core/batch.h"

namespace arrow {
class Field;
class RecordBatch;
class Schema;
class Table;
}  // namespace arrow

namespace tammar::internal {

SchemaPtr ImportSchema(const arrow::Schema& schema);
/// Also reads the categories of ordered dictionaries from the rows, to make ENUMs of them. Throws a
/// data error if the chunks disagree about their order, or if categories that are not text do not
/// ascend by value.
SchemaPtr ImportSchema(const arrow::Table& table);
/// Whether `type` has an ordered dictionary, at any depth.
bool HasOrderedDictionary(const arrow::DataType& type);
std::shared_ptr<arrow::Schema> ExportSchema(const Schema& schema);

/// Returns a column of the type Type::FromArrow(array->type()). `array` must pass Arrow's
/// validation.
Column ImportArray(const ArrowArrayPtr& array);
/// Imports `array` as the `type` that its schema gives it, which may say more than the array's own
/// type does, such as an ENUM's categories. Throws a data error if a value does not belong to that
/// type.
Column ImportArray(const ArrowArrayPtr& array, const Type& type);
/// Returns a plain array of column.type().ToArrow(), never a dictionary or a view. Throws a
/// resources error if the column has more than 2 GiB of text.
ArrowArrayPtr ExportColumn(const Column& column);

/// `schema` must be what ImportSchema returns for the batch's own schema.
Batch ImportBatch(const arrow::RecordBatch& batch, SchemaPtr schema);
/// Returns batches of at most `max_rows` rows. A table without rows gives one empty batch.
std::vector<Batch> ImportTable(const arrow::Table& table, size_t max_rows);

/// Whether `type` is a list, a map or a struct.
bool HasMembers(const arrow::DataType& type);
/// Returns `type`, which is a list, a map or a struct, with its fields replaced. A map has one
/// field, the struct of its entries.
std::shared_ptr<arrow::DataType> WithFields(
    const arrow::DataType& type, const std::vector<std::shared_ptr<arrow::Field>>& fields);
/// Converts the child `index` of a nested array.
using ChildConversion = std::function<ArrowArrayPtr(const ArrowArrayPtr& child, int index)>;
/// Rebuilds the lists, maps or structs of `array` around its converted children. The result has
/// `type`, which must be the same kind of container.
ArrowArrayPtr ConvertChildren(const ArrowArrayPtr& array,
                              const std::shared_ptr<arrow::DataType>& type,
                              const ChildConversion& convert);

/// Appends `batch` to `out`, split so that no array's offsets overflow.
void ExportBatch(const Batch& batch, std::vector<std::shared_ptr<arrow::RecordBatch>>& out);
std::shared_ptr<arrow::Table> ExportTable(const Batch& batch);

}  // namespace tammar::internal

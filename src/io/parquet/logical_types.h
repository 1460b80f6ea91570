// The engine's type for a column of a Parquet file.
#pragma once

#include "core/type.h"

namespace arrow::io {
class RandomAccessFile;
}
namespace parquet {
class FileMetaData;
namespace arrow {
struct SchemaField;
}
}  // namespace parquet

namespace tammar::internal::pq {

/// Refines Arrow's type for `column`. Arrow takes Parquet's UUID, JSON, ENUM and INTERVAL for plain
/// bytes or text, whereas this recognises them. Parquet's ENUM lists no categories, so it becomes
/// text. If the footer does not list the categories of an ordered dictionary, they are read from
/// the dictionary pages of `input`.
Type TypeOfColumn(const parquet::arrow::SchemaField& column,
                  const std::shared_ptr<parquet::FileMetaData>& footer,
                  const std::shared_ptr<arrow::io::RandomAccessFile>& input);

}  // namespace tammar::internal::pq

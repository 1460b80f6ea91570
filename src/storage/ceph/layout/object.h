// Writes and reads the objects of a pool. Each holds one fragment of a table, as a Parquet file
// with one row group whose metadata has the object's name and the layout's version.
#pragma once

#include "storage/fetched_file.h"
#include "storage/plain_read.h"

namespace tammar::internal::storage {

std::string ObjectName(const std::string& table_id, int64_t fragment);

/// Returns the types that the columns have once they are stored. Throws a query error for a column
/// that cannot be stored.
SchemaPtr StorableSchema(const Schema& schema);

/// `rows` must have a schema that StorableSchema returned.
std::string EncodeObject(const std::string& name, const Batch& rows);

/// Damage is a data error that names the object. One thread at a time may use an open object and
/// the rows that were fetched from it.
class OpenObject {
 public:
  /// Fetches the footer of an object of `size` bytes.
  OpenObject(const std::string& name, int64_t size, FetchRanges fetch);

  const SchemaPtr& schema() const { return schema_; }
  /// Fetches the chunks of `columns` with one request. The result may outlive this object.
  FetchedRows Fetch(const SchemaPtr& columns) const;

 private:
  std::shared_ptr<FetchedFile> bytes_;
  pq::ParquetFile file_;
  SchemaPtr schema_;
};

}  // namespace tammar::internal::storage

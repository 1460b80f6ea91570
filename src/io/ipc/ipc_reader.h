// One open file in either of Arrow's IPC formats.
#pragma once

#include <atomic>

#include "core/schema.h"
#include "io/files.h"

namespace arrow {
class RecordBatch;
class RecordBatchReader;
namespace ipc {
class RecordBatchFileReader;
}
}  // namespace arrow

namespace tammar::internal {

/// Not thread-safe. Every error names the file.
class IpcReader {
 public:
  /// It decodes the columns at the ascending positions `wanted`, or all if that is empty. The bytes
  /// that it reads are added to `counter`, if there is one. `file` and `counter` must outlive it.
  explicit IpcReader(const DataFile& file, const std::vector<int>& wanted = {},
                     std::atomic<size_t>* counter = nullptr);

  /// The schema of the wanted columns.
  const SchemaPtr& schema() const { return schema_; }
  /// Returns the number of batches, or nothing for a stream, which can only be read from its start.
  std::optional<size_t> batches() const;
  /// Returns a validated batch, or null past the end. A stream returns its next batch, whatever
  /// `index` is.
  std::shared_ptr<arrow::RecordBatch> Read(size_t index);

 private:
  std::string subject_;
  std::shared_ptr<arrow::ipc::RecordBatchFileReader> file_;
  std::shared_ptr<arrow::RecordBatchReader> stream_;
  std::shared_ptr<arrow::RecordBatch> first_;  // Set if it had to be read for the schema.
  SchemaPtr schema_;
  std::atomic<size_t>* counter_;
};

}  // namespace tammar::internal

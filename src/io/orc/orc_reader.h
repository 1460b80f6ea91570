// One open ORC file, which Arrow decodes.
#pragma once

#include "core/schema.h"
#include "io/files.h"

namespace arrow {
class RecordBatch;
class RecordBatchReader;
class Status;
namespace adapters::orc {
class ORCFileReader;
}
}  // namespace arrow

namespace tammar::internal {

/// Not thread-safe. Every error names the file.
class OrcReader {
 public:
  explicit OrcReader(const DataFile& file);
  OrcReader(const OrcReader&) = delete;
  OrcReader& operator=(const OrcReader&) = delete;
  ~OrcReader();

  const SchemaPtr& schema() const { return schema_; }
  /// Returns the number of rows in each stripe.
  std::vector<int64_t> stripes() const;
  /// Returns the number of bytes that have been read since the last call.
  size_t TakeBytesRead();

  /// Begins a stripe. `columns` are some of the schema's, and at least one.
  void Start(size_t stripe, const std::vector<std::string>& columns);
  /// Returns null at the end of the stripe. The batch has been validated, and its dates are
  /// Gregorian.
  std::shared_ptr<arrow::RecordBatch> Next();

 private:
  class Input;

  /// Throws what reading the bytes has thrown, or else a data error unless `status` is good.
  void CheckDecoded(const arrow::Status& status) const;

  std::string subject_;
  std::shared_ptr<Input> input_;
  std::unique_ptr<arrow::adapters::orc::ORCFileReader> file_;
  std::shared_ptr<arrow::RecordBatchReader> stripe_;
  SchemaPtr schema_;
  bool has_julian_dates_ = false;
};

}  // namespace tammar::internal

// Streams of Arrow batches, as they pass between files, plans and the network.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/error.h"

namespace arrow {
class Buffer;
class RecordBatch;
class Schema;
class Status;
}  // namespace arrow

namespace tammar::internal::storage {

using ArrowBatch = std::shared_ptr<arrow::RecordBatch>;
using ArrowSchema = std::shared_ptr<arrow::Schema>;

/// The most rows that Acero's nodes take at a time.
inline constexpr int64_t kPlanBatchRows = 1 << 15;

class Reader {
 public:
  virtual ~Reader() = default;

  /// Null at the end. Calls never overlap, and none follows the end or an exception.
  virtual ArrowBatch Next() = 0;
  /// Makes a Next that waits return or throw soon. Any thread may call it.
  virtual void Cancel() {}
};

using ReaderPtr = std::shared_ptr<Reader>;
using OpenReader = std::function<ReaderPtr()>;

/// Reads one after the other, opening each when the one before has ended.
ReaderPtr Chained(std::vector<OpenReader> readers);

/// Opens and reads on a thread of its own, which starts now and stays about a megabyte ahead. Next
/// calls `check` while it waits, so that an exception from that can end the wait.
ReaderPtr ReadAhead(OpenReader open, std::function<void()> check = [] {});

/// As Chained, but `width` of the readers read ahead at a time.
ReaderPtr Overlapped(std::vector<OpenReader> readers, size_t width);

/// Leaves out the first `rows` rows, and empty batches.
ReaderPtr Skipping(ReaderPtr reader, int64_t rows);

/// An Arrow IPC stream.
std::string EncodeBatches(const ArrowSchema& schema, const std::vector<ArrowBatch>& batches);
/// Validates them. Throws a data error that begins with `subject`.
std::vector<ArrowBatch> DecodeBatches(std::string_view bytes, std::string_view subject);

/// Call while handling an exception. The status code stands for the fault.
arrow::Status StatusOfException();
/// Throws what StatusOfException was given, or else an error with the fault `otherwise`.
void Rethrow(const arrow::Status& status, Fault otherwise);
/// The fault that the code of a status from another process stands for.
Fault FaultOf(const arrow::Status& status);

}  // namespace tammar::internal::storage

// Converts batches and errors to the forms in which Arrow carries them: IPC streams and statuses.
#pragma once

#include "storage/stream.h"

namespace arrow {
class Status;
}

namespace tammar::internal::storage {

/// Writes the batches as an Arrow IPC stream.
std::string EncodeBatches(const ArrowSchema& schema, const std::vector<ArrowBatch>& batches);
/// Reads and fully validates an Arrow IPC stream. Throws a data error that begins with `subject`.
std::vector<ArrowBatch> DecodeBatches(std::string_view bytes, std::string_view subject);

/// Converts the exception that is being handled to a status, whose code stands for the fault.
arrow::Status StatusOfException();
/// Does nothing for an OK status. If StatusOfException made the status in this process, throws the
/// original exception. Otherwise throws an error with the fault `otherwise`.
void Rethrow(const arrow::Status& status, Fault otherwise);
/// Returns the fault that StatusOfException encoded, also if the status came from another process.
Fault FaultOf(const arrow::Status& status);

}  // namespace tammar::internal::storage

// The one place where Arrow's Status becomes tammar::Error.
#pragma once

#include <arrow/result.h>
#include <arrow/status.h>

#include <string_view>
#include <utility>

#include "core/error.h"

namespace tammar::internal {

/// Throws unless `status` is OK. The message begins with `subject`, such as the name of a file or a
/// function. Running out of memory is a resources error, whatever `fault` says.
inline void Check(const arrow::Status& status, Fault fault = Fault::kEngine,
                  std::string_view subject = {}) {
  if (status.ok()) return;
  Fail(status.IsOutOfMemory() ? Fault::kResources : fault, subject, subject.empty() ? "" : ": ",
       status.message());
}

template <class T>
T Unwrap(arrow::Result<T> result, Fault fault = Fault::kEngine, std::string_view subject = {}) {
  Check(result.status(), fault, subject);
  return std::move(result).ValueUnsafe();
}

}  // namespace tammar::internal

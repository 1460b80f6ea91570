#pragma once

#include <arrow/util/io_util.h>

#include <string_view>

namespace tammar::internal {

/// Makes a file without a name in the system's temporary folder. It disappears when it is closed,
/// even if the process is killed. Throws an I/O error whose message begins with `context`.
arrow::internal::FileDescriptor MakeTemporaryFile(std::string_view context);

}  // namespace tammar::internal

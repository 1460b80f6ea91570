#pragma once

#include <cstddef>

namespace tammar::internal {

/// Returns the bytes that this thread has written to spill files so far. The difference between two
/// calls is what the code between them spilled, whichever files it used.
size_t BytesSpilledByThread();

}  // namespace tammar::internal

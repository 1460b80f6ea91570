#pragma once

namespace tammar::internal {

/// Returns a digest of all the engine's sources, which the build generates. Processes with the same
/// digest agree on function names, aggregate states and hashes, and so can work together.
const char* SourceDigest();

}  // namespace tammar::internal

// Implements folder/walk.h for the clouds. Folders are listed in parallel.
#pragma once

#include "io/cloud/bucket.h"

namespace tammar::internal {

Listing ObjectsIn(const Bucket& bucket, const std::string& folder, size_t most);

Listing ObjectsBelow(const Bucket& bucket, const std::string& folder);

/// Lists the objects that `glob` matches below `folder`, and those below the folders that it
/// matches.
Listing GlobObjects(const Bucket& bucket, const std::string& folder, const std::string& glob);

}  // namespace tammar::internal

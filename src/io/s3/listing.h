#pragma once

#include "io/s3/bucket.h"

namespace tammar::internal {

/// The objects that a glob matches, and those below the folders that it matches, without hidden
/// ones and in no order. Folders are listed in parallel.
std::vector<DataFile> GlobObjects(const Bucket& bucket, const std::string& pattern);

/// The same for a folder, whose name is no pattern.
std::vector<DataFile> ObjectsBelow(const Bucket& bucket, const std::string& folder);

}  // namespace tammar::internal

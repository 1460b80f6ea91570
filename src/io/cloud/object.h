#pragma once

#include <functional>

#include "io/files.h"

namespace tammar::internal {

/// Opens an object as a file that turns small reads into few requests. WillNeed replaces the ranges
/// that it prefetches in parallel, and ranges that lie close together are fetched as one. The file
/// caches a bounded number of bytes, and is thread-safe. Each request is pinned to the ETag of
/// `file`, so a read throws an I/O error if the object has changed since it was listed.
std::shared_ptr<arrow::io::RandomAccessFile> OpenObject(const DataFile& file);

/// Whether all requests that such a file has sent have ended. If not, another thread calls `notify`
/// when they have, unless a later call has replaced it.
bool IsFetched(arrow::io::RandomAccessFile& object, std::function<void()> notify);

}  // namespace tammar::internal

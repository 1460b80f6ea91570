// Gets a subplan's result for some fragments of a table, even if the storage side is busy or
// restarts.
#pragma once

#include "storage/client/connection.h"
#include "storage/subplan_run.h"

namespace tammar::internal::storage {

/// Adds up the bytes that arrive. Threads that read ahead may outlive a run, so they share it.
using ByteCount = std::shared_ptr<std::atomic<size_t>>;

struct ReadTask {
  ConnectionPtr connection;
  TableInfoPtr table;
  std::vector<int64_t> fragments;
  /// Computes the subplan on the client, after a plain read.
  SubplanRunPtr local_run;
  /// If set, the storage side is asked first to compute the same subplan.
  std::optional<Request> request;
  /// The schema of the rows that `request` returns.
  SchemaPtr result;
  ByteCount bytes;
};

/// Sends the request at once, from another thread. The stream decodes and computes on the thread
/// that reads it. If the storage side declines, it falls back to a plain read. If a server is gone,
/// it retries until the connection's timeout. No row comes twice. A batch may be empty, and then
/// lack a schema.
StreamPtr<Batch> StartRead(ReadTask task);

}  // namespace tammar::internal::storage

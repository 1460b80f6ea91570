#pragma once

#include "tammar/forward.h"

namespace tammar {

/// The rows of a query that is running. The query pauses while its rows are not taken, and stops
/// when this is destroyed. Thread-safe.
class BatchStream {
 public:
  /// Waits for more rows, and returns null at the end. A query without rows gives one empty table,
  /// and no other table is empty. If the query fails, this throws its error after returning the
  /// rows that came before.
  ArrowTable Next();
  /// Stops the query, and waits until it has stopped. Next then returns null.
  void Close();

 private:
  friend internal::Access;
  explicit BatchStream(std::shared_ptr<internal::StreamedRun> run) : impl_(std::move(run)) {}

  std::shared_ptr<internal::StreamedRun> impl_;
};

}  // namespace tammar

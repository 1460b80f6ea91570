#pragma once

#include "tammar/forward.h"

namespace tammar {

/// The rows of a query that is running. The query pauses while its rows are not taken, and stops
/// when this is destroyed. Thread-safe.
class BatchStream {
 public:
  /// Waits for more rows, and gives null at the end. Only the first table can be empty, and then
  /// it is the only one. Throws what the query throws, after the rows that came before.
  ArrowTable Next();
  /// Stops the query and waits for that. Next then gives null.
  void Close();

 private:
  friend internal::Access;
  explicit BatchStream(std::shared_ptr<internal::StreamedRun> run) : impl_(std::move(run)) {}

  std::shared_ptr<internal::StreamedRun> impl_;
};

}  // namespace tammar

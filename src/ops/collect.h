// The sink that gathers a query's result in memory.
#pragma once

#include <mutex>

#include "graph/operator.h"

namespace arrow {
class RecordBatch;
class Table;
}  // namespace arrow

namespace tammar::internal {

/// The rows of one sink, as Arrow batches. Thread-safe.
class Collected {
 public:
  /// Converts `batch` to Arrow and keeps it. `origin` and `channel` decide its place in the result.
  void Add(const Batch& batch, size_t origin, int channel);

  void Clear();

  /// All rows so far, by origin, then channel, then arrival. Null if there was no batch at all.
  std::shared_ptr<arrow::Table> ToTable() const;

 private:
  struct Entry {
    size_t origin;
    int channel;
    std::shared_ptr<arrow::RecordBatch> rows;
  };

  mutable std::mutex mutex_;
  std::vector<Entry> entries_;
};

/// Stores its input, and emits nothing.
OperatorSpecPtr CollectSpec(std::shared_ptr<Collected> into);

}  // namespace tammar::internal

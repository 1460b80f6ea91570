#pragma once

#include <map>

#include "io/parquet/scan_plan.h"

namespace tammar::internal::pq {

/// Prefetches the column chunks of a scan's work items from a cloud, many at once. The scan's
/// channels share one such object. Thread-safe.
class FetchedItems {
 public:
  using Input = std::shared_ptr<arrow::io::RandomAccessFile>;

  /// `plan` must outlive this object. With `looks_ahead` it also fetches the items that follow,
  /// which pays only if no other process can be assigned them.
  FetchedItems(const ScanPlan& plan, bool looks_ahead) : plan_(plan), looks_ahead_(looks_ahead) {}

  /// Returns the open file of `item`, with its requests sent. Call it once for each item that is in
  /// a cloud. Unless the item `is_wanted`, this drops its requests and returns null.
  Input Take(size_t item, bool is_wanted);

  /// Prefetches for a worker, which learns of its items one by one; see SourceSpec::FetchAhead.
  /// Returns null if the process has prefetched enough already.
  static Owner FetchAhead(const ScanPlan& plan, size_t item);

 private:
  struct Fetched {
    Input input;
    int64_t bytes = 0;
  };

  static Fetched Fetch(const ScanPlan& plan, size_t item, int64_t most_held = INT64_MAX);

  const ScanPlan& plan_;
  const bool looks_ahead_;
  std::mutex mutex_;
  std::map<size_t, Fetched> ahead_;
  int64_t bytes_ahead_ = 0;
  size_t next_ = 0;
};

}  // namespace tammar::internal::pq

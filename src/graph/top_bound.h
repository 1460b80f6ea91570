// The bound that a top-k gives the scan beneath it, so that it can skip rows that sort later.
#pragma once

#include "graph/runtime_filter.h"

namespace tammar::internal {

/// The first sort key of a top-k, as a column of a scan.
struct TopKey {
  RuntimeFilterId id;
  std::string column;
  bool descending = false;
  bool nulls_first = false;
  /// How many rows the top-k keeps. Set only if every row of the scan reaches it.
  std::optional<size_t> rows;
};

/// A value of the first sort key that enough rows are known to equal or precede. Rows that come
/// after it cannot be in the result. Thread-safe.
class TopBound {
 public:
  /// Call while opening. The channels of a run share one bound. If the run logs lineage each has
  /// its own, since a replay could not repeat what the others had found by then.
  static std::shared_ptr<TopBound> Of(const RuntimeFilterId& id, ChannelContext& context) {
    const void* key = context.run().logs_lineage ? static_cast<const void*>(&context) : id.get();
    return context.run().Shared<TopBound>(key);
  }

  /// Makes `value` the bound if it sorts before the bound so far. Ignores a null.
  void Tighten(const Value& value, bool descending) {
    if (value.is_null()) return;
    const std::scoped_lock lock(mutex_);
    if (value_.is_null() || (descending ? value_ < value : value < value_)) value_ = value;
  }
  /// The bound, which is null until the first Tighten.
  Value value() const {
    const std::scoped_lock lock(mutex_);
    return value_;
  }

 private:
  mutable std::mutex mutex_;
  Value value_;
};

}  // namespace tammar::internal

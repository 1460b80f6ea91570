// An early check of the size of string_agg's results.
#pragma once

#include <optional>

#include "ops/aggregate/function.h"

namespace tammar::internal {

/// Adds up the length of each group's string_agg, so that one that passes the limit on texts is
/// refused before its rows are copied and kept. It sees the rows of one table only, so the whole
/// group is measured again at the end.
class JoinedSizes {
 public:
  /// Returns nothing for a call whose result need not grow with each row.
  static std::optional<JoinedSizes> For(const AggregateCall& call);

  /// Counts the rows that pass `filter`, which may be null. Throws a resources error at the limit.
  void Add(const Column& values, const Column* filter, const GroupAssignment& rows);
  void Clear() { sizes_ = {}; }

 private:
  // Shorter texts are not counted, since the counts would take a large share of their memory.
  static constexpr size_t kShortestCounted = 64;

  explicit JoinedSizes(size_t separator_bytes) : separator_bytes_(separator_bytes) {}

  size_t separator_bytes_;
  std::vector<size_t> sizes_;  // By group.
};

}  // namespace tammar::internal

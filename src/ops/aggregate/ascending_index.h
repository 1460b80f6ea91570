// The group index for a key that arrives in order.
#pragma once

#include <map>
#include <optional>

#include "core/builder.h"

namespace tammar::internal {

/// Finds groups by one integer key that comes in long ascending runs, as it does from a sorted file
/// that several threads read.
///
/// Groups are numbered as they appear, so the keys of a run are neighbours in the table, and
/// sorted. The index therefore stores only where each *segment* of sorted keys begins and ends, and
/// needs no memory for each group. Within a run, a row is compared with the one before it. Only the
/// first row of a run needs a search.
class AscendingIndex {
 public:
  /// As DenseIndex::Assign, where `known` has the key of each group so far. Returns nothing if it
  /// meets a null or the runs are short, and the index is then of no more use.
  std::optional<size_t> Assign(const Vector& keys, const ColumnBuilder& known, uint32_t* ids,
                               uint32_t* fresh);

 private:
  struct Segment {
    uint32_t begin;
    uint32_t end;
  };

  template <class T>
  std::optional<size_t> AssignRows(std::span<const T> keys, std::span<const T> known, uint32_t* ids,
                                   uint32_t* fresh);

  // The segments by their least key. No segment has a key between two keys of another.
  std::map<int64_t, Segment> segments_;
  size_t rows_ = 0;
  size_t searches_ = 0;
};

}  // namespace tammar::internal

#pragma once

#include <map>
#include <optional>

#include "core/builder.h"

namespace tammar::internal {

/// Finds groups by one integer key that comes in long ascending stretches, as from a sorted file
/// that several threads read. It needs no memory for each group: the keys of a stretch are
/// neighbours in the table, and sorted.
class AscendingIndex {
 public:
  /// As DenseIndex::Assign, where `known` has the key of each group so far. Returns nothing at a
  /// null or if the stretches are short, and the index is then of no more use.
  std::optional<size_t> Assign(const Vector& keys, const ColumnBuilder& known, uint32_t* ids,
                               uint32_t* fresh);

 private:
  struct Groups {
    uint32_t begin;
    uint32_t end;
  };

  template <class T>
  std::optional<size_t> AssignRows(std::span<const T> keys, std::span<const T> known, uint32_t* ids,
                                   uint32_t* fresh);

  // By their least key. No stretch has a key between two of another's.
  std::map<int64_t, Groups> stretches_;
  size_t rows_ = 0;
  size_t searches_ = 0;
};

}  // namespace tammar::internal

// Reads and makes lists row by row.
#pragma once

#include <functional>

#include "expr/nested.h"

namespace tammar::internal {

/// Whether `type` has an ItemType and is not a map.
inline bool IsList(const Type& type) { return ItemType(type) && !IsMap(type); }

/// Finds the items of each row of a column whose type has an ItemType. A null row has none.
class ListReader {
 public:
  explicit ListReader(const Column& lists);

  const Column& items() const { return split_.items; }
  int64_t begin(size_t row) const { return split_.offsets[Position(row)]; }
  int64_t end(size_t row) const {
    return split_.offsets[Position(row) + (lists_.IsValid(row) ? 1 : 0)];
  }
  int64_t size(size_t row) const { return end(row) - begin(row); }

  /// Returns the items of the rows one after another, without those that belong to no row or to a
  /// null.
  Lists Packed() const;

 private:
  size_t Position(size_t row) const { return lists_.Position(row); }

  // Adjacent rows that repeat one list, as after a join or in a lambda, share its items.
  Column lists_;
  Lists split_;
};

/// Returns the row that each item belongs to.
IndicesPtr ParentRowsOf(const Lists& lists);

/// A position among items that stands for a null.
inline constexpr uint32_t kNoItem = ~uint32_t{0};

/// Returns the items at `positions`, which may include kNoItem.
Column ItemsAt(const Column& items, std::span<const uint32_t> positions);

/// Appends the positions of a row's items, which may include kNoItem.
using ItemSelector = std::function<void(size_t row, std::vector<uint32_t>& positions)>;

/// Makes `size` lists from `items`. A row is null if it is null in any of `nulls_from`, and
/// `select` is then not called for it.
Column GatherLists(const Column& items, size_t size, std::span<const Column> nulls_from,
                   const ItemSelector& select);

/// Returns, for each row, the item at the position that `select` gives, or a null if that is
/// negative.
Column GatherOrNull(const Column& items, size_t size,
                    const std::function<int64_t(size_t row)>& select);

/// Appends the items of a row. They are copied once all rows have been split.
using TextSplitter = std::function<void(size_t row, std::vector<std::string_view>& items)>;

/// Makes lists of strings that are null wherever an argument is. A view whose data() is null stands
/// for a null item.
Column MakeTextLists(std::span<const Column> args, const TextSplitter& split);

/// Throws a resources error if the lists of one batch cannot hold `count` items between them.
void CheckItemCount(Int128 count);

}  // namespace tammar::internal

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

  /// The rows' items in turn, and no others.
  Lists Packed() const;

 private:
  size_t Position(size_t row) const { return lists_.Position(row); }

  // Neighbours that repeat one list, as a join or a lambda makes them, share its items.
  Column lists_;
  Lists split_;
};

/// The row of each item.
IndicesPtr OwnersOf(const Lists& lists);

/// As a position among items, stands for a null.
inline constexpr uint32_t kNoItem = ~uint32_t{0};

/// The items at `positions`, which may include kNoItem.
Column ItemsAt(const Column& items, std::span<const uint32_t> positions);

/// Appends the positions of a row's items, which may include kNoItem.
using ItemPicker = std::function<void(size_t row, std::vector<uint32_t>& positions)>;

/// `size` lists of some of `items`. A row is null if it is in any of `nulls_from`, and `pick` is
/// then not asked.
Column PickLists(const Column& items, size_t size, std::span<const Column> nulls_from,
                 const ItemPicker& pick);

/// For each row, the item at the position that `pick` gives; a null if that is negative.
Column PickItems(const Column& items, size_t size, const std::function<int64_t(size_t row)>& pick);

/// Appends the items of a row. They are copied once all rows have been split.
using TextSplitter = std::function<void(size_t row, std::vector<std::string_view>& items)>;

/// Lists of strings, null wherever an argument is. A view without data stands for a null item.
Column MakeTextLists(std::span<const Column> args, const TextSplitter& split);

/// Throws a resources error if the lists of one batch cannot hold `count` items between them.
void CheckItemCount(Int128 count);

}  // namespace tammar::internal

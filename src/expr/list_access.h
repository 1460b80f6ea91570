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
  int64_t begin(size_t row) const { return split_.offsets[lists_.is_constant() ? 0 : row]; }
  int64_t end(size_t row) const {
    return lists_.IsValid(row) ? split_.offsets[lists_.is_constant() ? 1 : row + 1] : begin(row);
  }
  int64_t size(size_t row) const { return end(row) - begin(row); }

 private:
  Column lists_;
  Lists split_;
};

/// Appends the positions of a row's items.
using ItemPicker = std::function<void(size_t row, std::vector<uint32_t>& positions)>;

/// `size` lists of some of `items`. A row is null if it is in any of `nulls_from`, and `pick` is
/// then not asked.
Column PickLists(const Column& items, size_t size, std::span<const Column> nulls_from,
                 const ItemPicker& pick);

/// For each row, the item at the position that `pick` gives; a null if that is negative.
Column PickItems(const Column& items, size_t size, const std::function<int64_t(size_t row)>& pick);

/// Appends the items of a row, which point into the arguments.
using TextSplitter = std::function<void(size_t row, std::vector<std::string_view>& items)>;

/// Lists of strings, null wherever an argument is. A view without data stands for a null item.
Column MakeTextLists(std::span<const Column> args, const TextSplitter& split);

/// SQL's order of two values that are not null, in comparable forms of one type: below, at or above
/// 0.
int CompareItems(const Column& a, size_t a_row, const Column& b, size_t b_row);

/// Where in the items of `lists` the list of `row` first holds a value; -1 if nowhere.
/// `items` and `values` are comparable forms of one type. A null equals a null.
int64_t FindItem(const ListReader& lists, const Column& items, size_t row, const Column& values,
                 size_t value_row);

/// Throws a resources error if the lists of one batch cannot hold `count` items between them.
void CheckItemCount(Int128 count);

}  // namespace tammar::internal

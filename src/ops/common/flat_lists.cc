#include "ops/common/flat_lists.h"

#include <algorithm>

namespace tammar::internal {

FlatLists FlatLists::Of(const Column& column) {
  Lists lists = SplitLists(column);
  return {std::move(lists.items), {lists.offsets.begin(), lists.offsets.end()}};
}

Column FlatLists::ToColumn(bool empty_is_null) const {
  const auto nulls = Vector::Nulls(TypeId::kBool, offsets.size() - 1);
  uint8_t* valid = nulls->mutable_validity();
  for (size_t i = 0; i < nulls->size(); ++i) valid[i] = offsets[i] != offsets[i + 1];
  const Column nulls_from(nulls);
  return JoinLists(ListType(values.type()), {values, {offsets.begin(), offsets.end()}},
                   {&nulls_from, empty_is_null ? size_t{1} : 0});
}

IndicesPtr FlatLists::ParentIndices() const {
  const auto parents = Indices::Make(offsets.back());
  for (uint32_t i = 0; i + 1 < offsets.size(); ++i) {
    std::fill(parents->data() + offsets[i], parents->data() + offsets[i + 1], i);
  }
  return parents;
}

uint32_t ListEnd(size_t count) {
  if (count > INT32_MAX) {
    Fail(Fault::kResources, "an aggregate cannot hold more than ", INT32_MAX, " values at once");
  }
  return count;
}

}  // namespace tammar::internal

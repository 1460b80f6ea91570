#include "expr/maps.h"

#include "expr/item_set.h"
#include "expr/kernel.h"
#include "expr/list_access.h"

namespace tammar::internal {

Column JoinMaps(const Type& type, const Lists& entries, Args nulls_from, CastMode mode) {
  const auto nulls = MakeResult(TypeId::kBool, nulls_from);
  ItemSet keys(StructField(entries.items, 0));
  std::vector<uint32_t> kept;
  std::vector<int32_t> offsets = {0};
  for (size_t row = 0; row < nulls->size(); ++row) {
    const int32_t begin = entries.offsets[row];
    const int32_t end = nulls->IsValid(row) ? entries.offsets[row + 1] : begin;
    keys.Load(begin, end);
    for (int32_t i = begin; i < end; ++i) {
      kept.push_back(i);
      if (keys.keys().values.IsValid(i) && keys.IsFirst(i)) continue;
      if (mode != CastMode::kTry) {
        Fail(Fault::kData, "the keys of a map must be distinct and not null");
      }
      nulls->mutable_validity()[row] = 0;
      kept.resize(offsets.back());
      break;
    }
    offsets.push_back(static_cast<int32_t>(kept.size()));
  }
  // Arrow allows no null key even under a null row, so the entries are put together anew.
  const Column kept_entries = ItemsAt(entries.items, kept);
  const std::array sides = {StructField(kept_entries, 0), StructField(kept_entries, 1)};
  return JoinLists(type, {JoinStruct(*ItemType(type), sides, {}), std::move(offsets)},
                   std::array{Column(nulls)});
}

}  // namespace tammar::internal

#include "expr/item_set.h"

#include <bit>

#include "core/comparable.h"
#include "core/hash.h"

namespace tammar::internal {

ItemKeys::ItemKeys(const Column& items) : values(HashableForm(items)), hashes(items.size()) {
  if (!hashes.empty()) HashRows({&values, 1}, hashes.size(), hashes.data());
}

void ItemSet::Load(int64_t begin, int64_t end) {
  if (range_ == std::pair(begin, end)) return;
  range_ = {begin, end};
  slots_.assign(std::bit_ceil<size_t>(2 * (end - begin)), 0);
  for (int64_t i = begin; i < end; ++i) {
    uint32_t& slot = slots_[SlotOf(keys_, i)];
    if (slot == 0) slot = i + 1;
  }
}

// The slot that holds the value, or the empty one in which it belongs.
size_t ItemSet::SlotOf(const ItemKeys& wanted, size_t position) const {
  const uint64_t hash = wanted.hashes[position];
  const bool is_valid = wanted.values.IsValid(position);
  const auto matches = [&](size_t own) {
    if (keys_.hashes[own] != hash || keys_.values.IsValid(own) != is_valid) return false;
    return !is_valid || VisitLayout(wanted.values.type().layout(), [&]<class T>() {
      return SqlEqual(keys_.values.At<T>(own), wanted.values.At<T>(position));
    });
  };
  const size_t mask = slots_.size() - 1;
  size_t slot = hash >> 32 & mask;
  while (slots_[slot] != 0 && !matches(slots_[slot] - 1)) slot = (slot + 1) & mask;
  return slot;
}

}  // namespace tammar::internal

#include "ops/aggregate/group_index.h"

#include "ops/common/column_access.h"

namespace tammar::internal {
namespace {

constexpr uint64_t kHashBits = 0xFFFFFFFF00000000;

struct DenseKey {
  int64_t value;
  bool is_valid = true;
};

}  // namespace

bool DenseIndex::Supports(const Type& type) {
  const Layout layout = type.layout();
  return layout == Layout::kByte || layout == Layout::kInt32 || layout == Layout::kInt64;
}

bool DenseIndex::AddPage(int64_t page, size_t keys) {
  constexpr size_t kFreeSlots = size_t{1} << 18;
  constexpr size_t kSlotsPerKey = 16;
  constexpr int64_t kMaxDirectory = int64_t{1} << 18;
  if (directory_.empty()) first_page_ = page;
  const int64_t first = std::min(first_page_, page);
  const int64_t end = std::max(first_page_ + std::ssize(directory_), page + 1);
  if (end - first > kMaxDirectory) return false;
  if (pages_.size() * kPageSlots > kFreeSlots + kSlotsPerKey * keys) return false;
  directory_.insert(directory_.begin(), first_page_ - first, nullptr);
  directory_.resize(end - first);
  first_page_ = first;
  pages_.push_back(Buffer::Zeroed(kPageBytes));
  directory_[page - first] = pages_.back().as<uint32_t>();
  return true;
}

template <class T>
void DenseIndex::Prefetch(std::span<const T> keys) const {
  constexpr size_t kCachedBytes = size_t{256} << 10;
  if (bytes() <= kCachedBytes) return;
  for (const int64_t key : keys) {
    const auto page = static_cast<size_t>((key >> kPageBits) - first_page_);
    if (page >= directory_.size() || directory_[page] == nullptr) continue;
    __builtin_prefetch(directory_[page] + (key & (kPageSlots - 1)), 1);
    asm volatile("");  // Without this, GCC drops the loop as one that has no effect.
  }
}

template <bool kMostlyKnown, class KeyAt>
std::optional<size_t> DenseIndex::AssignRows(KeyAt key_at, size_t rows, size_t groups,
                                             uint32_t* ids, uint32_t* fresh) {
  constexpr size_t kRowsPerNewKey = 16;
  size_t count = 0;
  for (size_t row = 0; row < rows;) {
    uint32_t* const* directory = directory_.data();
    const size_t pages = directory_.size();
    const int64_t first_page = first_page_;
    for (; row < rows; ++row) {
      const DenseKey key = key_at(row);
      uint32_t* slot = &null_slot_;
      if (key.is_valid) {
        const auto page = static_cast<size_t>((key.value >> kPageBits) - first_page);
        if (page >= pages || directory[page] == nullptr) [[unlikely]] {
          break;
        }
        slot = directory[page] + (key.value & (kPageSlots - 1));
      }
      uint32_t found = *slot;
      // While new keys are frequent, a branch on them would be mispredicted.
      if (!kMostlyKnown || found == 0) {
        const uint32_t is_new = found == 0;
        found |= static_cast<uint32_t>(groups + count + 1) & -is_new;
        *slot = found;
        fresh[count] = static_cast<uint32_t>(row);
        count += is_new;
      }
      ids[row] = found - 1;
    }
    if (row == rows) break;
    if (!AddPage(key_at(row).value >> kPageBits, groups + rows)) return std::nullopt;
  }
  mostly_known_ = count * kRowsPerNewKey < rows;
  return count;
}

std::optional<size_t> DenseIndex::Assign(const Vector& keys, size_t groups, uint32_t* ids,
                                         uint32_t* fresh) {
  const auto assign = [&](auto key_at) {
    return mostly_known_ ? AssignRows<true>(key_at, keys.size(), groups, ids, fresh)
                         : AssignRows<false>(key_at, keys.size(), groups, ids, fresh);
  };
  return VisitShortInteger(keys.type().layout(), [&]<class T>() {
    const T* values = keys.values<T>();
    Prefetch(std::span(values, keys.size()));
    if (!HasNulls(keys)) return assign([values](size_t row) { return DenseKey{values[row]}; });
    return assign([values, validity = keys.validity()](size_t row) {
      return DenseKey{values[row], validity[row] != 0};
    });
  });
}

void HashIndex::Insert(uint64_t slot) {
  auto* slots = slots_.as<uint64_t>();
  size_t at = slot >> shift_;
  while (slots[at] != 0) at = (at + 1) & (capacity_ - 1);
  slots[at] = slot;
}

void HashIndex::Reserve(size_t groups) {
  // Small tables stay emptier: they cost little, and searches then rarely take a second step.
  constexpr size_t kSmall = size_t{1} << 18;
  if (2 * groups <= capacity_) return;
  const size_t needed = std::bit_ceil(2 * groups);
  const size_t old_capacity = capacity_;
  capacity_ = needed < kSmall ? 2 * needed : needed;
  shift_ = 64 - std::countr_zero(capacity_);
  Buffer old = std::exchange(slots_, Buffer::Zeroed(capacity_ * sizeof(uint64_t)));
  // The used slots are packed first, so that the loop that inserts them has no branch on empty
  // ones.
  auto* used = old.as<uint64_t>();
  size_t count = 0;
  for (size_t i = 0; i < old_capacity; ++i) {
    const uint64_t slot = used[i];
    used[count] = slot;
    count += slot != 0;
  }
  for (size_t i = 0; i < count; ++i) Insert(used[i]);
}

void HashIndex::Fill(std::span<const uint64_t> hashes) {
  Reserve(hashes.size());
  for (size_t i = 0; i < hashes.size(); ++i) Insert((hashes[i] & kHashBits) | (i + 1));
}

// `start(i)` gives the i-th row to search for, and the slot to begin at. The loop has no branch on
// whether a row is new: it writes the row to both lists, and advances only one of them.

template <class Start>
void HashIndex::Search(const uint64_t* hashes, size_t count, size_t groups, Outcome& outcome,
                       Start start) {
  auto* slots = slots_.as<uint64_t>();
  const size_t mask = capacity_ - 1;
  const Outcome out = outcome;
  size_t fresh = 0;
  size_t matching = 0;
  for (size_t i = 0; i < count; ++i) {
    auto [row, at] = start(i);
    const uint64_t bits = hashes[row] & kHashBits;
    uint64_t slot = slots[at];
    while (static_cast<int>(slot != 0) & static_cast<int>((slot & kHashBits) != bits)) {
      at = (at + 1) & mask;
      slot = slots[at];
    }
    const uint64_t is_new = slot == 0;
    slot |= (bits | (groups + fresh + 1)) & -is_new;
    slots[at] = slot;
    out.ids[row] = static_cast<uint32_t>(slot) - 1;
    out.slots[row] = static_cast<uint32_t>(at);
    out.fresh[fresh] = row;
    out.matching[matching] = row;
    fresh += is_new;
    matching += 1 - is_new;
  }
  outcome.fresh_count = fresh;
  outcome.matching_count = matching;
}

void HashIndex::Probe(std::span<const uint64_t> hashes, size_t groups, Outcome& outcome) {
  constexpr size_t kLookAhead = 24;
  Search(
      hashes.data(), hashes.size(), groups, outcome,
      [hashes, slots = slots_.as<uint64_t>(), shift = shift_](size_t i) {
        __builtin_prefetch(slots + (hashes[std::min(i + kLookAhead, hashes.size() - 1)] >> shift));
        return std::pair(static_cast<uint32_t>(i), hashes[i] >> shift);
      });
}

void HashIndex::ProbeFurther(const uint64_t* hashes, std::span<const uint32_t> rows, size_t groups,
                             Outcome& outcome) {
  Search(hashes, rows.size(), groups, outcome, [&](size_t i) {
    return std::pair(rows[i], (size_t{outcome.slots[rows[i]]} + 1) & (capacity_ - 1));
  });
}

}  // namespace tammar::internal

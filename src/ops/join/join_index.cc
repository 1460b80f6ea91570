#include "ops/join/join_index.h"

#include <algorithm>
#include <atomic>
#include <numeric>

#include "core/hash.h"

namespace tammar::internal {
namespace {

constexpr size_t kPrefetchDistance = 16;
constexpr size_t kMinSlots = 1024;
// The half of a slot that holds the Bloom filter.
constexpr uint64_t kTagBits = 0xFFFFFFFF00000000;

// The two bits that a hash sets in its slot's Bloom filter.
uint64_t TagOf(uint64_t hash) {
  return uint64_t{1} << (32 + (hash & 31)) | uint64_t{1} << (32 + (hash >> 5 & 31));
}

template <class T>
void KeepEqualValues(const Vector& probe, const Vector& build, const RowPairs& pairs) {
  uint32_t* probe_rows = pairs.probe->data();
  uint32_t* build_rows = pairs.build->data();
  if constexpr (std::is_same_v<T, StringView>) {
    PrefetchStrings({build.values<T>(), build.size()}, pairs.size(),
                    [=](size_t i) { return build_rows[i]; });
  }
  const auto keep_if = [&](auto is_equal) {
    // There are two passes, so that no store's address has to wait for a build key to come from
    // memory.
    const size_t size = pairs.size();
    Buffer scratch;
    auto* mask = scratch.Scratch<uint8_t>(size);
    for (size_t i = 0; i < size; ++i) mask[i] = is_equal(probe_rows[i], build_rows[i]);
    size_t kept = std::find(mask, mask + size, 0) - mask;
    for (size_t i = kept; i < size; ++i) {
      probe_rows[kept] = probe_rows[i];
      build_rows[kept] = build_rows[i];
      kept += mask[i];
    }
    pairs.Truncate(kept);
  };
  const auto values_equal = [left = probe.values<T>(), right = build.values<T>()](
                                uint32_t i, uint32_t j) { return SqlEqual(left[i], right[j]); };
  if (probe.validity() == nullptr && build.validity() == nullptr) {
    keep_if(values_equal);
    return;
  }
  // Nulls that match nothing were never linked or looked up, so two nulls that meet here are equal.
  keep_if([&](uint32_t i, uint32_t j) {
    return probe.IsValid(i) == build.IsValid(j) && (!probe.IsValid(i) || values_equal(i, j));
  });
}

}  // namespace

JoinIndex::JoinIndex(std::vector<Key> keys, size_t rows, std::shared_ptr<KeyBitmap> bitmap,
                     bool collide)
    : keys_(std::move(keys)), bitmap_(std::move(bitmap)), collide_(collide) {
  if (bitmap_) {
    const size_t distinct = bitmap_->CountKeys();
    heads_ = Buffer(distinct * sizeof(uint32_t));
    // If all keys are unique, no links are needed.
    if (distinct == rows) return;
    std::fill_n(heads_.as<uint32_t>(), distinct, kNoRow);
  } else {
    const size_t slots = std::bit_ceil(std::max(keys_.empty() ? 0 : rows * 3 / 2, kMinSlots));
    shift_ = 64 - std::countr_zero(slots);
    heads_ = Buffer::Zeroed(slots * sizeof(uint64_t));
  }
  if (rows > 1 || bitmap_) links_ = Buffer(rows * sizeof(uint32_t));
}

IndicesPtr JoinIndex::RowsWithKeys(std::span<const Column> keys, size_t rows) const {
  Buffer mask;
  for (size_t k = 0; k < keys.size(); ++k) {
    const uint8_t* valid = keys[k].vector()->validity();
    if (valid == nullptr || keys_[k].nulls_match) continue;
    if (!mask) std::fill_n(mask.Scratch<uint8_t>(rows), rows, 1);
    for (size_t i = 0; i < rows; ++i) mask.as<uint8_t>()[i] &= valid[i];
  }
  return mask ? Indices::FromMask(mask.as<uint8_t>(), rows) : Indices::Sequence(0, rows);
}

void JoinIndex::Insert(size_t first, size_t count) {
  std::vector<Column> keys;
  keys.reserve(keys_.size());
  for (const Key& key : keys_) keys.push_back(Column(key.values).Slice(first, count));
  const IndicesPtr rows = RowsWithKeys(keys, count);
  if (bitmap_) {
    InsertRanked(*keys[0].vector(), *rows, first);
  } else {
    InsertHashed(keys, count, *rows, first);
  }
}

void JoinIndex::InsertRanked(const Vector& keys, const Indices& rows, size_t first) {
  Indices ranks(rows.size());
  bitmap_->Rank(keys, rows, ranks.data());
  auto* heads = heads_.as<uint32_t>();
  auto* links = links_.as<uint32_t>();
  for (size_t i = 0; i < rows.size(); ++i) {
    const auto row = static_cast<uint32_t>(first + rows[i]);
    if (links == nullptr) {
      heads[ranks[i]] = row;
    } else {
      links[row] = std::atomic_ref(heads[ranks[i]]).exchange(row, std::memory_order_relaxed);
    }
  }
}

void JoinIndex::InsertHashed(std::span<const Column> keys, size_t count, const Indices& rows,
                             size_t first) {
  Buffer scratch;
  auto* hashes = scratch.Scratch<uint64_t>(count);
  HashRows(keys, count, hashes, collide_);
  auto* slots = heads_.as<uint64_t>();
  for (const uint32_t i : rows) {
    __builtin_prefetch(slots + (hashes[std::min(i + kPrefetchDistance, count - 1)] >> shift_), 1);
    const std::atomic_ref slot(slots[hashes[i] >> shift_]);
    const uint64_t entry = TagOf(hashes[i]) | (first + i + 1);
    uint64_t old = slot.load(std::memory_order_relaxed);
    while (!slot.compare_exchange_weak(old, (old & kTagBits) | entry, std::memory_order_relaxed)) {
      // Another thread changed the slot, and `old` now has its new value.
    }
    if (links_) links_.as<uint32_t>()[first + i] = static_cast<uint32_t>(old) - 1;
  }
}

size_t JoinIndex::chains() const {
  if (!links_) return 0;
  return heads_.size() / (bitmap_ ? sizeof(uint32_t) : sizeof(uint64_t));
}

uint32_t JoinIndex::HeadOf(size_t chain) const {
  if (bitmap_) return heads_.as<uint32_t>()[chain];
  return static_cast<uint32_t>(heads_.as<uint64_t>()[chain]) - 1;
}

bool JoinIndex::HasChainsOf(size_t length, size_t rows) const {
  constexpr size_t kSampleRows = 512;
  if (!links_ || rows < length) return false;
  const auto sample = Indices::Make(std::min(rows, kSampleRows));
  for (size_t i = 0; i < sample->size(); ++i) sample->data()[i] = i * rows / sample->size();
  std::vector<Column> keys;
  keys.reserve(keys_.size());
  for (const Key& key : keys_) {
    keys.emplace_back(Gather(key.values, sample->data(), sample->size()));
  }
  const RowPairs chains = FindChains(keys, sample->size());
  return std::ranges::any_of(*chains.build, [&](uint32_t row) {
    for (size_t seen = 1; seen < length && row != kNoRow; ++seen) row = links()[row];
    return row != kNoRow;
  });
}

void JoinIndex::SetHead(size_t chain, uint32_t row) {
  if (bitmap_) {
    heads_.as<uint32_t>()[chain] = row;
  } else {
    uint64_t& slot = heads_.as<uint64_t>()[chain];
    slot = (slot & kTagBits) | (row + 1);
  }
}

// Each thread inserts ascending rows, so most chains descend already and need only be checked.
void JoinIndex::SortChains(size_t first, size_t count) {
  auto* links = links_.as<uint32_t>();
  std::vector<uint32_t> rows;
  for (size_t chain = first, end = first + count; chain < end; ++chain) {
    const uint32_t ahead = HeadOf(std::min(chain + kPrefetchDistance, end - 1));
    __builtin_prefetch(links + (ahead == kNoRow ? 0 : ahead));
    uint32_t row = HeadOf(chain);
    while (row != kNoRow && links[row] < row) row = links[row];
    if (row == kNoRow || links[row] == kNoRow) continue;
    rows.clear();
    for (row = HeadOf(chain); row != kNoRow; row = links[row]) rows.push_back(row);
    std::ranges::sort(rows);
    uint32_t next = kNoRow;
    for (const uint32_t sorted : rows) {
      links[sorted] = next;
      next = sorted;
    }
    SetHead(chain, next);
  }
}

RowPairs JoinIndex::FindChains(std::span<const Column> keys, size_t rows) const {
  RowPairs chains = RowPairs::Make(rows);
  uint32_t* probe = chains.probe->data();
  uint32_t* build = chains.build->data();
  Buffer scratch;
  if (bitmap_) {
    auto* pass = scratch.Scratch<uint8_t>(rows);
    bitmap_->Test(*keys[0].vector(), pass);
    chains.Truncate(MaskToRows(pass, rows, probe));
    bitmap_->Rank(*keys[0].vector(), *chains.probe, build);
    const auto* heads = heads_.as<uint32_t>();
    for (size_t i = 0, size = chains.size(); i < size; ++i) build[i] = heads[build[i]];
    return chains;
  }
  if (keys.empty() && rows > 1) {
    // Without keys, every row has the chain of the first.
    RowPairs first = FindChains(keys, 1);
    if (first.size() == 0) return first;
    std::iota(probe, probe + rows, 0);
    std::fill_n(build, rows, (*first.build)[0]);
    return chains;
  }
  auto* hashes = scratch.Scratch<uint64_t>(rows);
  HashRows(keys, rows, hashes, collide_);
  const auto* slots = heads_.as<uint64_t>();
  const int shift = shift_;
  const IndicesPtr keyed = RowsWithKeys(keys, rows);
  size_t found = 0;
  for (const uint32_t i : *keyed) {
    __builtin_prefetch(slots + (hashes[std::min(i + kPrefetchDistance, rows - 1)] >> shift));
    const uint64_t slot = slots[hashes[i] >> shift];
    probe[found] = i;
    build[found] = static_cast<uint32_t>(slot) - 1;
    found += (TagOf(hashes[i]) & ~slot) == 0;
  }
  chains.Truncate(found);
  return chains;
}

void JoinIndex::KeepEqual(std::span<const Column> keys, const RowPairs& pairs) const {
  if (bitmap_) return;  // Each chain has one key.
  for (size_t k = 0; k < keys.size(); ++k) {
    VisitLayout(keys[k].type().layout(),
                [&]<class T>() { KeepEqualValues<T>(*keys[k].vector(), *keys_[k].values, pairs); });
  }
}

}  // namespace tammar::internal

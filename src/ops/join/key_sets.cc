#include "ops/join/key_sets.h"

#include <algorithm>
#include <atomic>

#include "core/archive.h"
#include "core/comparable.h"
#include "core/cpu.h"
#include "core/hash.h"

namespace tammar::internal {
namespace {

template <class Visitor>
void VisitIntegers(const Vector& keys, Visitor visit) {
  if (keys.type().layout() == Layout::kInt32) {
    visit(keys.values<int32_t>());
  } else {
    TAMMAR_CHECK(keys.type().layout() == Layout::kInt64);
    visit(keys.values<int64_t>());
  }
}

uint64_t Offset(int64_t key, int64_t min) {
  return static_cast<uint64_t>(key) - static_cast<uint64_t>(min);
}

// Reading first avoids an atomic write, and contention for the cache line, when the bits are set
// already.
void SetBits(uint64_t& word, uint64_t bits) {
  const std::atomic_ref shared(word);
  if ((shared.load(std::memory_order_relaxed) & bits) != bits) {
    shared.fetch_or(bits, std::memory_order_relaxed);
  }
}

void RejectNulls(const Vector& keys, uint8_t* pass) {
  const uint8_t* valid = keys.validity();
  for (size_t i = 0, size = keys.size(); valid != nullptr && i < size; ++i) pass[i] &= valid[i];
}

uint64_t BloomBits(uint64_t hash) {
  const auto bit = [hash](int from) { return uint64_t{1} << (hash >> from & 63); };
  return bit(0) | bit(6) | bit(12) | bit(18);
}

// Views `keys` as a column, without owning it.
Column Unowned(const Vector& keys) { return Column(VectorPtr(VectorPtr(), &keys)); }

}  // namespace

void KeyRange::Add(const Vector& keys) {
  if (!Covers(keys.type())) return;
  VisitIntegers(keys, [&]<class T>(const T* values) {
    Add(Vectorized([values, valid = keys.validity(), size = keys.size()] {
      T low = std::numeric_limits<T>::max();
      T high = std::numeric_limits<T>::min();
      for (size_t i = 0; i < size; ++i) {
        if (valid != nullptr && valid[i] == 0) continue;
        low = std::min(low, values[i]);
        high = std::max(high, values[i]);
      }
      return low > high ? KeyRange() : KeyRange{low, high};
    }));
  });
}

void KeyRange::Add(const KeyRange& other) {
  min = std::min(min, other.min);
  max = std::max(max, other.max);
}

bool KeyRange::IsWithin(uint64_t most) const {
  return !empty() && Offset(max, min) < std::min<uint64_t>(most, UINT32_MAX);
}

std::shared_ptr<KeySet> KeySet::Make(const Type& type, const KeyRange& range, size_t rows,
                                     bool is_bitmap) {
  if (NeedsComparableForm(type)) return nullptr;
  if (is_bitmap) return std::make_shared<KeyBitmap>(type, range, rows);
  return std::make_shared<KeyBloom>(type, range, rows);
}

std::string KeySet::Save() const {
  Archive archive;
  archive.Save(type_, range_, rows_, dynamic_cast<const KeyBitmap*>(this) != nullptr);
  std::string_view words(bits_.as(), bits_.size());
  archive.View(words);
  return archive.TakeBytes();
}

std::shared_ptr<KeySet> KeySet::Load(std::string_view bytes) {
  Archive archive(bytes);
  const auto type = archive.Load<Type>();
  const auto range = archive.Load<KeyRange>();
  const auto rows = archive.Load<size_t>();
  const auto is_bitmap = archive.Load<bool>();
  std::string_view words;
  archive.View(words);
  // The set that Make allocates must not be far larger than the bytes that claim to fill it.
  const bool fits = is_bitmap ? range.IsWithin(8 * words.size()) : rows <= words.size();
  if (!fits || (!range.empty() && !KeyRange::Covers(type))) Archive::FailMalformed();
  std::shared_ptr<KeySet> set = Make(type, range, rows, is_bitmap);
  if (!set || set->bits_.size() != words.size()) Archive::FailMalformed();
  std::ranges::copy(words, set->bits_.as());
  return set;
}

std::optional<std::pair<Value, Value>> KeySet::Bounds() const {
  if (range_.empty()) return std::nullopt;
  return std::pair(Value::Integer(type_, range_.min), Value::Integer(type_, range_.max));
}

double KeySet::Density(const Value& low, const Value& high) const {
  if (range_.empty() || low.is_null() || high.is_null()) return 0.5;
  const auto count = [](Int128 first, Int128 last) {
    return static_cast<double>(std::max<Int128>(0, last - first + 1));
  };
  const double overlap = count(std::max<Int128>(low.integer(), range_.min),
                               std::min<Int128>(high.integer(), range_.max));
  const double within = std::min(1.0, static_cast<double>(rows_) / count(range_.min, range_.max));
  return within * overlap / std::max(1.0, count(low.integer(), high.integer()));
}

bool KeyBitmap::Suits(const KeyRange& range, size_t rows) {
  // At 128 bits a key the bitmap and its ranks are as large as a hash table. A small one is cheap
  // however few keys it has.
  constexpr size_t kBitsPerKey = 128;
  constexpr size_t kFreeBits = size_t{1} << 21;
  return range.IsWithin(kBitsPerKey * rows + kFreeBits);
}

KeyBitmap::KeyBitmap(Type type, KeyRange range, size_t rows)
    : KeySet(std::move(type), range, rows), span_(Offset(range.max, range.min) + 1) {
  // The bit at `span_` stays clear, and stands for every key out of range.
  bits_ = Buffer::Zeroed((span_ / 64 + 1) * sizeof(uint64_t));
}

std::shared_ptr<KeyBitmap> KeyBitmap::Within(int64_t low, int64_t high) const {
  const auto word_of = [&](int64_t key) {
    return Offset(std::clamp(key, range_.min, range_.max), range_.min) / 64;
  };
  const uint64_t first = word_of(low);
  const uint64_t end = word_of(std::max(low, high)) + 1;
  const std::span words(bits_.as<uint64_t>() + first, end - first);
  size_t keys = 0;
  for (const uint64_t word : words) keys += std::popcount(word);
  const KeyRange range{range_.min + static_cast<int64_t>(64 * first),
                       range_.min + static_cast<int64_t>(std::min(64 * end, span_) - 1)};
  const auto subset = std::make_shared<KeyBitmap>(type_, range, keys);
  std::ranges::copy(words, subset->bits_.as<uint64_t>());
  return subset;
}

void KeyBitmap::Add(const VectorPtr& keys) {
  VisitIntegers(*keys, [&](const auto* values) {
    // Neighbouring keys often share a word, which then takes one atomic write.
    auto* words = bits_.as<uint64_t>();
    uint64_t word = 0;
    uint64_t bits = 0;
    for (size_t i = 0; i < keys->size(); ++i) {
      if (!keys->IsValid(i)) continue;
      const uint64_t offset = Offset(values[i], range_.min);
      if (offset / 64 != word) {
        SetBits(words[word], bits);
        word = offset / 64;
        bits = 0;
      }
      bits |= uint64_t{1} << offset % 64;
    }
    SetBits(words[word], bits);
  });
}

void KeyBitmap::Test(const Vector& keys, uint8_t* pass) const {
  VisitIntegers(keys, [&](const auto* values) {
    Vectorized(
        [=, words = bits_.as<uint64_t>(), min = range_.min, span = span_, size = keys.size()] {
#pragma GCC unroll 4
          for (size_t i = 0; i < size; ++i) {
            const uint64_t offset = std::min(Offset(values[i], min), span);
            pass[i] = words[offset / 64] >> offset % 64 & 1;
          }
        });
  });
  RejectNulls(keys, pass);
}

size_t KeyBitmap::CountKeys() {
  const size_t words = span_ / 64 + 1;
  return Vectorized([words, bits = bits_.as<uint64_t>(), ranks = ranks_.Scratch<uint32_t>(words)] {
    uint32_t count = 0;
    for (size_t i = 0; i < words; ++i) {
      ranks[i] = count;
      count += std::popcount(bits[i]);
    }
    return count;
  });
}

void KeyBitmap::Rank(const Vector& keys, std::span<const uint32_t> rows, uint32_t* out) const {
  VisitIntegers(keys, [&](const auto* values) {
    Vectorized([=, words = bits_.as<uint64_t>(), ranks = ranks_.as<uint32_t>(), min = range_.min] {
      for (size_t i = 0; i < rows.size(); ++i) {
        const uint64_t offset = Offset(values[rows[i]], min);
        const uint64_t below = (uint64_t{1} << offset % 64) - 1;
        out[i] = ranks[offset / 64] + std::popcount(words[offset / 64] & below);
      }
    });
  });
}

KeyBloom::KeyBloom(Type type, KeyRange range, size_t rows) : KeySet(std::move(type), range, rows) {
  // Each key gets at least 16 bits. The minimum leaves a small set almost no false positives.
  constexpr size_t kKeysPerWord = 4;
  constexpr size_t kMinWords = 512;
  const size_t words = std::bit_ceil(std::max(rows / kKeysPerWord, kMinWords));
  shift_ = 64 - std::countr_zero(words);
  bits_ = Buffer::Zeroed(words * sizeof(uint64_t));
}

void KeyBloom::Add(const VectorPtr& keys) {
  Buffer scratch;
  auto* hashes = scratch.Scratch<uint64_t>(keys->size());
  const Column column(keys);
  HashRows({&column, 1}, keys->size(), hashes);
  constexpr size_t kLookAhead = 16;
  auto* words = bits_.as<uint64_t>();
  for (size_t i = 0, size = keys->size(); i < size; ++i) {
    __builtin_prefetch(words + (hashes[std::min(i + kLookAhead, size - 1)] >> shift_), 1);
    SetBits(words[hashes[i] >> shift_], BloomBits(hashes[i]));
  }
}

void KeyBloom::Test(const Vector& keys, uint8_t* pass) const {
  Buffer scratch;
  auto* hashes = scratch.Scratch<uint64_t>(keys.size());
  const Column column = Unowned(keys);
  HashRows({&column, 1}, keys.size(), hashes);
  Vectorized([=, words = bits_.as<uint64_t>(), shift = shift_, size = keys.size()] {
    for (size_t i = 0; i < size; ++i) {
      pass[i] = (BloomBits(hashes[i]) & ~words[hashes[i] >> shift]) == 0;
    }
  });
  RejectNulls(keys, pass);
}

}  // namespace tammar::internal

// Sets of one column's keys, which serve as runtime filters: an exact bitmap, and a Bloom filter.
//
// Several threads may Add at once. All other calls must follow the last Add.
#pragma once

#include <bit>
#include <limits>

#include "graph/runtime_filter.h"

namespace tammar::internal {

/// The least and greatest of some 32- or 64-bit integers.
struct KeyRange {
  int64_t min = std::numeric_limits<int64_t>::max();
  int64_t max = std::numeric_limits<int64_t>::min();

  static bool Covers(const Type& type) {
    return type.layout() == Layout::kInt32 || type.layout() == Layout::kInt64;
  }
  bool empty() const { return min > max; }
  /// Whether it is not empty, and spans at most `most` integers.
  bool IsWithin(uint64_t most) const;
  /// Widens the range to `keys`. It ignores nulls, and vectors of types that it does not cover.
  void Add(const Vector& keys);
  void Add(const KeyRange& other);
};

class KeySet : public RuntimeFilter {
 public:
  KeySet(Type type, KeyRange range, size_t rows)
      : type_(std::move(type)), range_(range), rows_(rows) {}

  /// Makes an empty bitmap or Bloom filter for `rows` keys in `range`. Returns null for a type that
  /// can have neither.
  static std::shared_ptr<KeySet> Make(const Type& type, const KeyRange& range, size_t rows,
                                      bool is_bitmap);
  /// Reads what Save wrote. Throws a data error if the bytes are malformed.
  static std::shared_ptr<KeySet> Load(std::string_view bytes);
  std::string Save() const;

  const Type& type() const { return type_; }
  /// About the size of what Save returns.
  size_t bytes() const { return bits_.size(); }

  /// Adds keys, and ignores nulls.
  virtual void Add(const VectorPtr& keys) = 0;

  bool is_empty() const override { return rows_ == 0; }
  std::optional<std::pair<Value, Value>> Bounds() const override;
  double Density(const Value& low, const Value& high) const override;

 protected:
  Type type_;
  KeyRange range_;
  size_t rows_;
  /// The only member that Add changes.
  Buffer bits_;
};

/// An exact set, with a bit for each integer in the keys' range. It also numbers the keys densely,
/// which makes it a join index that needs neither hashes nor comparisons.
class KeyBitmap final : public KeySet {
 public:
  /// Whether `rows` keys in `range` lie close enough together for a bitmap.
  static bool Suits(const KeyRange& range, size_t rows);

  KeyBitmap(Type type, KeyRange range, size_t rows);
  void Add(const VectorPtr& keys) override;
  void Test(const Vector& keys, uint8_t* pass) const override;

  /// Returns a smaller set that agrees with this one from `low` to `high`, and has few other keys.
  std::shared_ptr<KeyBitmap> Within(int64_t low, int64_t high) const;

  /// Prepares Rank, and returns the number of distinct keys.
  size_t CountKeys();
  /// Sets out[i] to the number of the set's keys that are less than keys[rows[i]], which must be in
  /// the set.
  void Rank(const Vector& keys, std::span<const uint32_t> rows, uint32_t* out) const;

 private:
  uint64_t span_;
  Buffer ranks_;  // For each word of bits, the number of keys before it.
};

/// A blocked Bloom filter, which sets four bits of one word for each key.
class KeyBloom final : public KeySet {
 public:
  KeyBloom(Type type, KeyRange range, size_t rows);
  void Add(const VectorPtr& keys) override;
  void Test(const Vector& keys, uint8_t* pass) const override;

 private:
  int shift_;
};

}  // namespace tammar::internal

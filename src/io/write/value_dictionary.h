#pragma once

#include "core/column.h"
#include "core/hash.h"
#include "io/write/plain_values.h"

namespace tammar::internal {

/// Builds the dictionary of a Parquet column chunk. It numbers the values in the order of their
/// first appearance, and tells floats apart by their bits. See plain_values.h for T.
template <class T>
class ValueDictionary {
 public:
  /// The caller must keep the dictionary from growing past this.
  static constexpr size_t kMaxEntries = UINT16_MAX;

  size_t size() const { return values_.size(); }
  std::span<const T> values() const { return values_; }
  /// The entries in the PLAIN encoding, which is the body of the dictionary page.
  const std::string& plain() const { return plain_; }

  /// Appends the code of each value of `column`, which must have no null.
  void AppendCodes(const Column& column, std::vector<uint16_t>& codes) {
    codes.resize(codes.size() + column.size());
    const std::span added = std::span(codes).last(column.size());
    const bool has_few_entries = column.vector()->size() <= 2 * kMaxEntries;
    if (column.is_dictionary() && has_few_entries) return Recode(column, added);
    if (column.is_constant()) {
      return std::fill(added.begin(), added.end(), CodeAt(*column.vector(), 0));
    }
    const VectorPtr flat = column.Flat();
    const std::span<const T> stored = StoredValues<T>(*flat, converted_);
    for (size_t row = 0; row < stored.size(); ++row) added[row] = CodeOf(stored[row]);
  }

  /// Returns the distinct values that `codes` stand for.
  std::vector<T> ValuesOf(std::span<const uint16_t> codes) const {
    std::vector<uint8_t> is_used(size());
    for (const uint16_t code : codes) is_used[code] = 1;
    std::vector<T> used;
    for (size_t code = 0; code < is_used.size(); ++code) {
      if (is_used[code] != 0) used.push_back(values_[code]);
    }
    return used;
  }

 private:
  static constexpr uint16_t kNoCode = UINT16_MAX;

  static auto BitsOf(const T& value) {
    if constexpr (std::is_floating_point_v<T>) {
      return std::bit_cast<std::conditional_t<sizeof(T) == sizeof(int32_t), int32_t, int64_t>>(
          value);
    } else {
      return value;
    }
  }

  // Each entry of the column's own dictionary is looked up once, however many batches share it.
  void Recode(const Column& column, std::span<uint16_t> codes) {
    if (source_.lock() != column.vector()) {
      source_ = column.vector();
      source_codes_.assign(column.vector()->size(), kNoCode);
    }
    uint16_t* known = source_codes_.data();
    const uint32_t* entries = column.indices()->data();
    for (size_t row = 0; row < codes.size(); ++row) {
      uint16_t& code = known[entries[row]];
      if (code == kNoCode) [[unlikely]] {
        code = CodeAt(*column.vector(), entries[row]);
      }
      codes[row] = code;
    }
  }

  uint16_t CodeAt(const Vector& vector, size_t position) {
    if constexpr (sizeof(T) == sizeof(int32_t)) {
      using Wide = std::conditional_t<std::is_same_v<T, float>, double, int64_t>;
      if (vector.type().layout() != Layout::kInt32) {
        return CodeOf(static_cast<T>(vector.values<Wide>()[position]));
      }
    }
    return CodeOf(vector.values<T>()[position]);
  }

  // Returns the slot that has `value`, or the free one where it belongs.
  uint16_t& SlotOf(const T& value) {
    const size_t mask = slots_.size() - 1;
    size_t slot = (HashValue(BitsOf(value)) >> 32) & mask;
    while (slots_[slot] != kNoCode && BitsOf(values_[slots_[slot]]) != BitsOf(value)) {
      slot = (slot + 1) & mask;
    }
    return slots_[slot];
  }

  uint16_t CodeOf(const T& value) {
    const uint16_t code = SlotOf(value);
    return code != kNoCode ? code : Insert(value);
  }

  [[gnu::noinline]] uint16_t Insert(T value) {
    // A sparse table has few collisions, each of which would be a mispredicted branch.
    constexpr size_t kSlotsOfEntry = 8;
    if (kSlotsOfEntry * size() >= slots_.size()) {
      slots_.assign(2 * slots_.size(), kNoCode);
      for (size_t code = 0; code < size(); ++code) SlotOf(values_[code]) = code;
    }
    if constexpr (std::is_same_v<T, StringView>) value = texts_.Copy(value.view());
    AppendPlain<T>({&value, 1}, plain_);
    const auto code = static_cast<uint16_t>(size());
    SlotOf(value) = code;
    values_.push_back(value);
    return code;
  }

  std::vector<T> values_;
  StringHeap texts_;
  std::string plain_;
  std::vector<uint16_t> slots_ = std::vector<uint16_t>(256, kNoCode);
  std::weak_ptr<const Vector> source_;
  std::vector<uint16_t> source_codes_;
  Buffer converted_;
};

}  // namespace tammar::internal

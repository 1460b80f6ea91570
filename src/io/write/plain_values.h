// Values in Parquet's PLAIN encoding, and their bounds. T is int32_t, int64_t, float, double or
// StringView.
#pragma once

#include <parquet/statistics.h>

#include <algorithm>
#include <limits>

#include "core/cpu.h"
#include "core/vector.h"

namespace tammar::internal {

/// Returns the values as the file stores them. It has 32 bits for a FLOAT and for a decimal of up
/// to 9 digits, where a vector has 64. Those are converted in `scratch`.
template <class T>
std::span<const T> StoredValues(const Vector& vector, Buffer& scratch) {
  if constexpr (sizeof(T) == sizeof(int32_t)) {
    if (vector.type().layout() != Layout::kInt32) {
      using Wide = std::conditional_t<std::is_same_v<T, float>, double, int64_t>;
      T* narrow = scratch.Scratch<T>(vector.size());
      std::copy_n(vector.values<Wide>(), vector.size(), narrow);
      return {narrow, vector.size()};
    }
  }
  return {vector.values<T>(), vector.size()};
}

template <class T>
void AppendPlain(std::span<const T> values, std::string& out) {
  if constexpr (std::is_same_v<T, StringView>) {
    size_t at = out.size();
    size_t end = at;
    for (const StringView& text : values) end += sizeof(uint32_t) + text.size();
    // A view begins with its size, so a short one is copied whole, and the excess is written over.
    out.resize(end + sizeof(StringView));
    char* to = out.data();
    for (const StringView& text : values) {
      std::memcpy(to + at, &text, sizeof text);
      if (!text.is_inline()) std::memcpy(to + at + sizeof(uint32_t), text.data(), text.size());
      at += sizeof(uint32_t) + text.size();
    }
    out.resize(end);
  } else {
    out.append(reinterpret_cast<const char*>(values.data()), values.size_bytes());
  }
}

/// The minimum and maximum as Parquet defines them: NaN is left out, and a bound of zero includes
/// both zeros.
template <class T>
class ValueBounds {
 public:
  void Add(std::span<const T> values) {
    std::tie(min_, max_) = Vectorized([values, min = min_, max = max_] {
      T least = min;
      T greatest = max;
      for (const T value : values) {
        least = value < least ? value : least;
        greatest = value > greatest ? value : greatest;
      }
      return std::pair(least, greatest);
    });
  }
  void Add(const ValueBounds& other) {
    min_ = std::min(min_, other.min_);
    max_ = std::max(max_, other.max_);
  }

  parquet::EncodedStatistics Encoded() const {
    parquet::EncodedStatistics bounds;
    if (min_ > max_) return bounds;
    const auto bytes = [](T value) {
      return std::string(reinterpret_cast<char*>(&value), sizeof value);
    };
    bounds.set_min(bytes(min_ == 0 ? -T{0} : min_));
    bounds.set_max(bytes(max_ == 0 ? T{0} : max_));
    return bounds;
  }

 private:
  using Limits = std::numeric_limits<T>;

  T min_ = Limits::has_infinity ? Limits::infinity() : Limits::max();
  T max_ = Limits::has_infinity ? -Limits::infinity() : Limits::lowest();
};

template <>
class ValueBounds<StringView> {
 public:
  void Add(std::span<const StringView> values) {
    if (values.empty()) return;
    StringView least = values[0];
    StringView greatest = values[0];
    for (const StringView& value : values) {
      if (value < least) least = value;
      if (value > greatest) greatest = value;
    }
    Widen(least.view(), greatest.view());
  }
  void Add(const ValueBounds& other) {
    if (other.bounds_) Widen(other.bounds_->first, other.bounds_->second);
  }

  parquet::EncodedStatistics Encoded() const {
    parquet::EncodedStatistics bounds;
    if (!bounds_) return bounds;
    bounds.set_min(bounds_->first);
    bounds.set_max(bounds_->second);
    return bounds;
  }

 private:
  void Widen(std::string_view least, std::string_view greatest) {
    if (!bounds_) bounds_.emplace(least, greatest);
    if (least < bounds_->first) bounds_->first = least;
    if (greatest > bounds_->second) bounds_->second = greatest;
  }

  std::optional<std::pair<std::string, std::string>> bounds_;
};

}  // namespace tammar::internal

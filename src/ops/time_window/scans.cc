#include "ops/time_window/scans.h"

#include <algorithm>
#include <limits>

#include "ops/aggregate/function.h"
#include "ops/common/column_access.h"

namespace tammar::internal {
namespace {

// Combines the values of every prefix and every suffix of each chain, and then one of each for a
// frame.
class ChainScanner {
 public:
  ChainScanner(const Chains& chains, Buffer& scratch) : chains_(chains), scratch_(scratch) {}

  // Calls store(frame, total) for each frame.
  template <class Total, class At, class Combine, class Store>
  void Scan(At at, Total identity, Combine combine, Store store) const {
    const size_t none = chains_.none;
    auto* prefixes = scratch_.Scratch<Total>(2 * (none + 1));
    Total* suffixes = prefixes + none + 1;
    prefixes[none] = identity;
    suffixes[none] = identity;
    const uint32_t* next = chains_.next.data();
    for (size_t row = chains_.next.size(); row-- > 0;) {
      suffixes[row] = combine(Total{at(row)}, suffixes[next[row]]);
    }
    const uint32_t* previous = chains_.previous.data();
    for (size_t row = chains_.first_head; row < none; ++row) {
      prefixes[row] = combine(prefixes[previous[row]], Total{at(row)});
    }
    const uint32_t* oldest = chains_.oldest.data();
    const uint32_t* newest = chains_.newest.data();
    const size_t frames = chains_.frames();
    if (chains_.oldest.empty()) {
      for (size_t i = 0; i < frames; ++i) store(i, prefixes[newest[i]]);
    } else {
      for (size_t i = 0; i < frames; ++i) {
        store(i, combine(suffixes[oldest[i]], prefixes[newest[i]]));
      }
    }
  }

  // Scans a column, with the identity in place of each null.
  template <class T, class Total, class Combine, class Store>
  void ScanValues(const Vector& vector, Total identity, Combine combine, Store store) const {
    const T* values = vector.values<T>();
    std::vector<T> filled;
    if (HasNulls(vector)) {
      filled.resize(vector.size());
      for (size_t row = 0; row < filled.size(); ++row) {
        filled[row] = vector.IsValid(row) ? values[row] : static_cast<T>(identity);
      }
      values = filled.data();
    }
    Scan([=](size_t row) { return values[row]; }, identity, combine, store);
  }

  template <class Store>
  void Count(const Vector* values, Store store) const {
    const uint8_t* validity = values != nullptr ? values->validity() : nullptr;
    const auto at = [=](size_t row) -> uint32_t { return validity != nullptr ? validity[row] : 1; };
    Scan(at, uint32_t{0}, std::plus(), store);
  }

  template <class T>
  void Extreme(bool is_min, const Vector& values, T* out) const {
    using Limits = std::numeric_limits<T>;
    const auto store = [=](size_t i, T best) { out[i] = best; };
    const T lowest = Limits::has_infinity ? -Limits::infinity() : Limits::lowest();
    const T highest = Limits::has_infinity ? Limits::infinity() : Limits::max();
    if constexpr (std::is_same_v<T, double>) {
      if (std::ranges::any_of(std::span(values.values<T>(), values.size()),
                              [](T value) { return value != value; })) {
        const auto better = [=](T a, T b) {
          return (is_min ? SqlLess(b, a) : SqlLess(a, b)) ? b : a;
        };
        ScanValues<T>(values, is_min ? Limits::quiet_NaN() : lowest, better, store);
        return;
      }
    }
    if (is_min) {
      ScanValues<T>(values, highest, [](T a, T b) { return b < a ? b : a; }, store);
    } else {
      ScanValues<T>(values, lowest, [](T a, T b) { return a < b ? b : a; }, store);
    }
  }

  // Writes the 64-bit totals, and returns how often each wrapped around. If the values are too
  // small to wrap, it adds them as 64-bit numbers.
  template <class T>
  Column SumIntegers(const Vector& values, int64_t* totals) const {
    uint64_t bits = 0;
    for (const int64_t value : std::span(values.values<T>(), values.size())) {
      bits |= value ^ (value >> 63);
    }
    if (std::bit_width(bits) + std::bit_width(values.size()) < 64) {
      ScanValues<T>(values, int64_t{0}, std::plus(),
                    [=](size_t i, int64_t total) { totals[i] = total; });
      return Value::Integer(TypeId::kInt64, 0).Repeat(chains_.frames());
    }
    const auto result = Vector::Make(TypeId::kInt64, chains_.frames());
    ScanValues<T>(values, Int128{0}, std::plus(),
                  [=, wraps = result->mutable_values<int64_t>()](size_t i, Int128 total) {
                    totals[i] = static_cast<int64_t>(total);
                    wraps[i] = static_cast<int64_t>((total - totals[i]) >> 64);
                  });
    return Column(result);
  }

 private:
  const Chains& chains_;
  Buffer& scratch_;
};

}  // namespace

std::vector<ScanKind> ScansOf(const AggregateCall& call, const Type& argument) {
  if (call.code || call.distinct || call.filter) return {};
  const Statistic statistic = FunctionOf(call).statistic;
  if (statistic == Statistic::kCount) return {ScanKind::kCount};
  const Layout layout = argument.layout();
  if (layout != Layout::kInt32 && layout != Layout::kInt64 && layout != Layout::kDouble) return {};
  if (statistic == Statistic::kLeast) return {ScanKind::kMin};
  if (statistic == Statistic::kGreatest) return {ScanKind::kMax};
  if (!argument.is_numeric()) return {};
  if (statistic == Statistic::kSum) return {ScanKind::kSum};
  if (statistic == Statistic::kMean) return {ScanKind::kSum, ScanKind::kCount};
  return {};
}

std::vector<Column> ScanFrames(ScanKind kind, const Vector* values, const Chains& chains,
                               const Type& type, Buffer& scratch) {
  const ChainScanner scanner(chains, scratch);
  const auto result =
      Vector::Make(kind == ScanKind::kCount ? TypeId::kInt64 : type, chains.frames());
  std::vector<Column> state = {Column(result)};
  auto* integers = result->mutable_values<int64_t>();
  auto* reals = result->mutable_values<double>();
  if (kind == ScanKind::kCount) {
    scanner.Count(values, [=](size_t i, int64_t count) { integers[i] = count; });
    return state;
  }
  const Layout layout = values->type().layout();
  const bool is_min = kind == ScanKind::kMin;
  if (kind == ScanKind::kSum && layout == Layout::kDouble) {
    scanner.ScanValues<double>(*values, 0.0, std::plus(),
                               [=](size_t i, double total) { reals[i] = total; });
  } else if (kind == ScanKind::kSum) {
    state.push_back(layout == Layout::kInt32 ? scanner.SumIntegers<int32_t>(*values, integers)
                                             : scanner.SumIntegers<int64_t>(*values, integers));
  } else if (layout == Layout::kDouble) {
    scanner.Extreme(is_min, *values, reals);
  } else if (layout == Layout::kInt64) {
    scanner.Extreme(is_min, *values, integers);
  } else {
    scanner.Extreme(is_min, *values, result->mutable_values<int32_t>());
  }
  if (chains.has_empty_frames || HasNulls(*values)) {
    scanner.Count(values, [validity = result->mutable_validity()](size_t i, size_t count) {
      validity[i] = count > 0;
    });
  }
  return state;
}

}  // namespace tammar::internal

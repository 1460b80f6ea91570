#include "io/parquet/top_scan.h"

#include <algorithm>

#include "core/cpu.h"

namespace tammar::internal::pq {
namespace {

const Value& BestOf(const ChunkStatistics& chunk, const TopKey& key) {
  return key.descending ? chunk.max : chunk.min;
}

bool Precedes(const Value& a, const Value& b, const TopKey& key) {
  return key.descending ? b < a : a < b;
}

class BoundFilter final : public RuntimeFilter {
 public:
  BoundFilter(const TopKey& key, const Value& bound)
      : descending_(key.descending), nulls_first_(key.nulls_first), bound_(bound.Repeat(1)) {}

  bool is_empty() const override { return false; }
  std::optional<std::pair<Value, Value>> Bounds() const override { return std::nullopt; }
  double Density(const Value& /*low*/, const Value& /*high*/) const override { return 0; }

  void Test(const Vector& keys, uint8_t* pass) const override {
    const size_t size = keys.size();
    VisitLayout(keys.type().layout(), [&]<class T>() {
      Vectorized([=, descending = descending_, values = keys.values<T>(), edge = bound_.At<T>(0)] {
        if (descending) {
          for (size_t i = 0; i < size; ++i) pass[i] = !SqlLess(values[i], edge);
        } else {
          for (size_t i = 0; i < size; ++i) pass[i] = !SqlLess(edge, values[i]);
        }
      });
    });
    const uint8_t* valid = keys.validity();
    if (valid == nullptr) return;
    const uint8_t of_null = nulls_first_ ? 1 : 0;
    for (size_t i = 0; i < size; ++i) pass[i] = valid[i] != 0 ? pass[i] : of_null;
  }

 private:
  bool descending_;
  bool nulls_first_;
  Column bound_;
};

}  // namespace

bool SortsAfterBound(const ChunkStatistics& chunk, const TopKey& key, const Value& bound) {
  const Value& best = BestOf(chunk, key);
  if (bound.is_null() || best.is_null() || (key.nulls_first && chunk.nulls != 0)) return false;
  // A chunk of floats may hold NaN above its maximum.
  return !(key.descending && best.type().is_float()) && Precedes(bound, best, key);
}

bool IsMorePromising(const ChunkStatistics& chunk, const ChunkStatistics& other,
                     const TopKey& key) {
  const Value& best = BestOf(chunk, key);
  return !best.is_null() &&
         (BestOf(other, key).is_null() || Precedes(best, BestOf(other, key), key));
}

Value BoundFromFooters(const Zones& zones, const TopKey& key) {
  std::vector<const Value*> bests;
  for (const ChunkStatistics& chunk : zones.chunks) {
    if (chunk.are_bounds_exact) bests.push_back(&BestOf(chunk, key));
  }
  const size_t rows = key.rows.value_or(0);
  if (rows == 0 || rows > bests.size()) return {};
  const auto last = bests.begin() + static_cast<ptrdiff_t>(rows - 1);
  std::ranges::nth_element(bests, last,
                           [&](const Value* a, const Value* b) { return Precedes(*a, *b, key); });
  return **last;
}

std::shared_ptr<const RuntimeFilter> UpToBound(const TopKey& key, const Value& bound) {
  return std::make_shared<BoundFilter>(key, bound);
}

}  // namespace tammar::internal::pq

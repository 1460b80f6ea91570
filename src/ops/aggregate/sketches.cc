// approx_count_distinct and approx_quantile, whose states stay small however many rows they see.
#include <cmath>
#include <numbers>

#include "core/comparable.h"
#include "core/hash.h"
#include "expr/numeric.h"
#include "ops/aggregate/quantiles.h"

namespace tammar::internal {
namespace {

// A K-minimum-values sketch. It keeps the least hashes of the values: the closer together they lie,
// the more distinct values there are.
class MinHashSketch {
 public:
  using Item = uint64_t;

  static std::vector<Item> ItemsOf(const Column& values) {
    const Column key = ComparableForm(values);
    std::vector<Item> hashes(key.size());
    HashRows({&key, 1}, key.size(), hashes.data());
    for (Item& hash : hashes) hash = MixBits(hash ^ kNullHash, 0x9FB21C651E98DF25);
    return hashes;
  }

  void Add(Item hash) {
    if (hash > bound_) return;
    items.push_back(hash);
    if (items.size() >= 2 * compacted_ + kSpareItems) Compact();
  }

  void Compact() {
    std::sort(items.begin(), items.end());
    items.erase(std::unique(items.begin(), items.end()), items.end());
    if (items.size() >= kKept) {
      items.resize(kKept);
      bound_ = items.back();
    }
    compacted_ = items.size();
  }

  static int64_t Estimate(std::string_view state) {
    const size_t count = state.size() / sizeof(Item);
    if (count < kKept) return static_cast<int64_t>(count);
    const auto greatest = Load<Item>(state.data() + state.size() - sizeof(Item));
    return std::llround((kKept - 1) * 0x1p64 / static_cast<double>(greatest));
  }

  std::vector<Item> items;

 private:
  static constexpr size_t kKept = 4096;
  static constexpr size_t kSpareItems = 32;

  Item bound_ = UINT64_MAX;
  size_t compacted_ = 0;
};

// A t-digest: sorted clusters of values, which are smaller toward both ends.
class TDigest {
 public:
  struct Item {
    double mean;
    double weight;
  };

  static std::vector<Item> ItemsOf(const Column& values) {
    std::vector<Item> items(values.size());
    VisitLayout(values.type().layout(), [&]<class T>() {
      if constexpr (!std::is_same_v<T, StringView>) {
        for (size_t row = 0; row < items.size(); ++row) {
          items[row] = {static_cast<double>(values.At<T>(row)), 1};
        }
      }
    });
    return items;
  }

  void Add(Item item) {
    items.push_back(item);
    if (items.size() >= 4 * kCompression) Compact();
  }

  void Compact() {
    std::sort(items.begin(), items.end(),
              [](const Item& a, const Item& b) { return SqlLess(a.mean, b.mean); });
    if (items.size() <= kCompression) return;
    double total = 0;
    for (const Item& item : items) total += item.weight;
    size_t last = 0;
    double reached = items[0].weight;
    double limit = 0;
    for (const Item item : std::span(items).subspan(1)) {
      Item& cluster = items[last];
      const bool is_equal = SqlEqual(cluster.mean, item.mean);
      if (reached + item.weight <= limit && (is_equal || std::isfinite(item.mean - cluster.mean))) {
        cluster.weight += item.weight;
        if (!is_equal) cluster.mean += (item.mean - cluster.mean) * (item.weight / cluster.weight);
      } else {
        // The extremes stay clusters of their own.
        limit = std::min(total * NextEdge(reached / total), total - 1);
        ++last;
        items[last] = item;
      }
      reached += item.weight;
    }
    items.resize(last + 1);
  }

  static double Quantile(std::string_view state, double fraction) {
    const size_t count = state.size() / sizeof(Item);
    const auto at = [&](size_t i) { return Load<Item>(state.data() + i * sizeof(Item)); };
    double total = 0;
    for (size_t i = 0; i < count; ++i) total += at(i).weight;
    double beyond_centre = fraction * total - at(0).weight / 2;
    for (size_t i = 0; i + 1 < count; ++i) {
      const Item low = at(i);
      const Item high = at(i + 1);
      const double distance = (low.weight + high.weight) / 2;
      if (beyond_centre < distance) {
        if (beyond_centre <= 0 || !std::isfinite(high.mean - low.mean)) return low.mean;
        return std::lerp(low.mean, high.mean, beyond_centre / distance);
      }
      beyond_centre -= distance;
    }
    return at(count - 1).mean;
  }

  std::vector<Item> items;

 private:
  static constexpr size_t kCompression = 256;

  // The greatest share of all values that a cluster may reach if it starts at `share`.
  static double NextEdge(double share) {
    const double angle = std::asin(2 * share - 1) + 2 * std::numbers::pi / kCompression;
    return (std::sin(std::min(angle, std::numbers::pi / 2)) + 1) / 2;
  }
};

// The state has two columns: nulls that carry the argument's type, and the bytes of each group's
// items.
template <class Sketch>
class Sketches final : public Accumulator {
 public:
  using Item = typename Sketch::Item;

  explicit Sketches(Type type) : type_(std::move(type)) {}

  void Resize(size_t groups) override { sketches_.resize(std::max(groups, sketches_.size())); }

  void Update(std::span<const Column> args, const GroupAssignment& rows) override {
    const std::vector<Item> items = Sketch::ItemsOf(args[0]);
    for (size_t row = 0; row < items.size(); ++row) Add(rows.ids[row], items[row]);
  }

  void Merge(std::span<const Column> state, const GroupAssignment& rows) override {
    for (size_t row = 0; row < rows.ids.size(); ++row) {
      const std::string_view bytes = state[1].At<StringView>(row).view();
      for (size_t at = 0; at < bytes.size(); at += sizeof(Item)) {
        Add(rows.ids[row], Load<Item>(bytes.data() + at));
      }
    }
  }

  void Export(size_t first, size_t count, std::vector<Column>& out) override {
    const auto states = Vector::Make(TypeId::kBinary, count);
    for (size_t i = 0; i < count; ++i) {
      Sketch& sketch = sketches_[first + i];
      sketch.Compact();
      states->mutable_values<StringView>()[i] = states->heap().Copy(
          {reinterpret_cast<const char*>(sketch.items.data()), sketch.items.size() * sizeof(Item)});
    }
    out.push_back(Column::Nulls(type_, count));
    out.emplace_back(states);
  }

  size_t bytes() const override {
    return sketches_.size() * sizeof(Sketch) + item_capacity_ * sizeof(Item);
  }

 private:
  void Add(uint32_t group, Item item) {
    Sketch& sketch = sketches_[group];
    item_capacity_ -= sketch.items.capacity();
    sketch.Add(item);
    item_capacity_ += sketch.items.capacity();
  }

  Type type_;
  std::vector<Sketch> sketches_;
  size_t item_capacity_ = 0;
};

template <class Sketch>
constexpr AccumulatorKind kSketches{[](std::span<const Type> types) -> AccumulatorPtr {
                                      return std::make_unique<Sketches<Sketch>>(types[0]);
                                    },
                                    SkipNulls::kInLastColumn};

Column FinishDistinctCount(const FinalState& state) {
  return GenerateColumn<int64_t>(TypeId::kInt64, state.groups, [&](size_t group) {
    return MinHashSketch::Estimate(state.columns[1].At<StringView>(group).view());
  });
}

// Rounds `value` to the nearest value of `type`. A double near the end of the type's range may lie
// beyond it.
Int128 NearestOf(const Type& type, double value) {
  const Range range = RangeOf(type);
  if (value >= 0x1p127) return range.max;
  return std::clamp(static_cast<Int128>(std::round(value)), range.min, range.max);
}

Column FinishQuantiles(const FinalState& state) {
  const Fractions fractions(state.call);
  std::vector<bool> is_filled;
  std::vector<double> quantiles;
  for (size_t group = 0; group < state.groups; ++group) {
    const std::string_view digest = state.columns[1].At<StringView>(group).view();
    is_filled.push_back(!digest.empty());
    if (digest.empty()) continue;
    for (const double share : fractions.values()) {
      quantiles.push_back(TDigest::Quantile(digest, share));
    }
  }
  const Type& given = state.columns[0].type();
  const Type type = given.is_float() ? TypeId::kFloat64 : given;
  const auto values = Vector::Make(type, quantiles.size());
  VisitLayout(type.layout(), [&]<class T>() {
    if constexpr (std::is_same_v<T, double>) {
      std::copy(quantiles.begin(), quantiles.end(), values->mutable_values<T>());
    } else if constexpr (!std::is_same_v<T, StringView>) {
      std::transform(quantiles.begin(), quantiles.end(), values->mutable_values<T>(),
                     [&](double value) { return static_cast<T>(NearestOf(type, value)); });
    }
  });
  return fractions.Arrange(Column(values), is_filled);
}

AggregateCall AsDistinctCount(AggregateCall call) {
  call.function = "count";
  call.distinct = true;
  return call;
}

AggregateCall AsDiscreteQuantile(AggregateCall call) {
  call.function = "quantile_disc";
  return call;
}

bool FitsDigest(const Type& type) { return IsContinuous(type) && !type.is(TypeId::kInterval); }

}  // namespace

std::vector<AggregateFunction> SketchFunctions() {
  return {
      {.names = {"approx_count_distinct"},
       .accumulators = {&kSketches<MinHashSketch>},
       .finish = FinishDistinctCount,
       .depends_on_duplicates = false,
       .is_zero_without_rows = true,
       .compared_argument = 0,
       .exact_form = AsDistinctCount},
      {.names = {"approx_quantile"},
       .accumulators = {&kSketches<TDigest>},
       .finish = FinishQuantiles,
       .accepts = FitsDigest,
       .min_args = 2,
       .max_args = 2,
       .exact_form = AsDiscreteQuantile},
  };
}

}  // namespace tammar::internal

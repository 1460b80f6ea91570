// The kernels that combine all values of a frame: counts, sums, extremes, variances and
// exponentially weighted moments.
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "core/value.h"
#include "ops/running/kernels.h"

namespace tammar::internal {
namespace {

// Combines the items of each key's frame in amortized constant time for each row. Nothing is ever
// subtracted, so a value that has left a frame leaves no rounding error or NaN in it.
template <class Total, class Combine>
class Folds {
 public:
  explicit Folds(Total identity) : identity_(identity) {}

  // Calls store(row, total) for each row, whose item is at(row). The first call may come in the
  // middle of a stream, if all items so far were the identity.
  template <class At, class Store>
  void Run(const FramedRows& rows, At at, Store store) {
    const Combine combine;
    if (!rows.slides) {
      totals_.resize(rows.key_count, identity_);
      for (size_t row = 0; row < rows.keys.size(); ++row) {
        Total& total = totals_[rows.keys[row]];
        total = combine(total, at(row));
        store(row, total);
      }
      return;
    }
    while (queues_.size() < rows.key_count) queues_.push_back({.back = identity_});
    const auto* sizes = rows.sizes->values<int64_t>();
    const uint32_t* keys = rows.keys.data();
    Queue* queues = queues_.data();
    for (size_t row = 0, count = rows.keys.size(); row < count; ++row) {
      if (row + kRowsFetchedAhead < count) {
        __builtin_prefetch(&queues[keys[row + kRowsFetchedAhead]]);
        const Queue& soon = queues[keys[row + kRowsFetchedAhead / 2]];
        __builtin_prefetch(soon.items.get() + soon.PositionOf(soon.size > 0 ? 1 : 0));
        __builtin_prefetch(soon.items.get() + soon.PositionOf(soon.size));
      }
      Queue& queue = queues[keys[row]];
      const bool adds = !rows.IsProbe(row);
      KeepLast(queue, sizes[row] - (adds ? 1 : 0));
      if (adds) {
        const Total item = at(row);
        if (queue.size == queue.capacity) Grow(queue, rows.largest_size);
        queue.items[queue.PositionOf(queue.size)] = item;
        ++queue.size;
        queue.back = combine(queue.back, item);
      }
      store(row, queue.folded > 0 ? combine(queue.items[queue.head], queue.back) : queue.back);
    }
  }

  size_t Bytes() const {
    return (totals_.size() + capacity_) * sizeof(Total) + queues_.size() * sizeof(Queue);
  }

 private:
  // A frame's items in a ring, oldest first: the two-stack queue. Each of the first `folded` items
  // has been replaced by the total from there to the last folded one. The others are as they came,
  // and `back` is their total. With sums:
  //
  //   items   1 2 3 | 4 5      the frame's total is 6 + 9
  //   stored  6 5 3 | 4 5      folded = 3, back = 9
  //
  // Dropping the oldest item costs nothing until the folded ones run out, and then all the rest are
  // folded.
  struct Queue {
    // The position in the ring of the item that has `older` items before it. `older` is at most
    // `capacity`.
    size_t PositionOf(size_t older) const {
      const size_t position = head + older;
      return position >= capacity ? position - capacity : position;
    }

    std::unique_ptr<Total[]> items;  // NOLINT(modernize-avoid-c-arrays): A vector is thrice as big.
    uint32_t capacity = 0;
    uint32_t head = 0;
    uint32_t size = 0;
    uint32_t folded = 0;
    Total back;
  };

  void KeepLast(Queue& queue, size_t most) const {
    const uint32_t dropped = queue.size - std::min<size_t>(queue.size, most);
    queue.head = queue.PositionOf(dropped);
    queue.size -= dropped;
    if (dropped <= queue.folded) {
      queue.folded -= dropped;
      return;
    }
    Total rest = identity_;
    for (size_t i = queue.size; i-- > 0;) {
      Total& item = queue.items[queue.PositionOf(i)];
      rest = Combine()(item, rest);
      item = rest;
    }
    queue.folded = queue.size;
    queue.back = identity_;
  }

  // The ring never gets longer than its frame. The oldest item then lies next to the newest, in the
  // same cache line.
  [[gnu::noinline]] void Grow(Queue& queue, size_t largest_size) {
    const size_t capacity =
        std::min({2 * size_t{queue.capacity} + 2, largest_size, size_t{UINT32_MAX}});
    if (capacity == queue.capacity) Fail(Fault::kResources, "a window has too many rows");
    auto items = std::make_unique<Total[]>(capacity);  // NOLINT(modernize-avoid-c-arrays)
    for (size_t i = 0; i < queue.size; ++i) items[i] = queue.items[queue.PositionOf(i)];
    capacity_ += capacity - queue.capacity;
    queue.items = std::move(items);
    queue.capacity = capacity;
    queue.head = 0;
  }

  Total identity_;
  std::vector<Total> totals_;
  std::vector<Queue> queues_;
  size_t capacity_ = 0;  // The total over all queues.
};

// Counts the nulls, and subtracts them from the frame's size. So it has nothing to do until it
// meets one.
class Count final : public RunningKernel {
 public:
  std::vector<Column> Compute(const Column& values, const FramedRows& rows) override {
    const bool may_have_nulls = values.vector()->validity() != nullptr;
    for (size_t row = 0; may_have_nulls && !has_nulls_ && row < values.size(); ++row) {
      has_nulls_ = !values.IsValid(row) && !rows.IsProbe(row);
    }
    if (!has_nulls_) return {Column(rows.sizes)};
    const auto counts = Vector::Make(TypeId::kInt64, values.size());
    nulls_.Run(
        rows, [&](size_t row) -> int64_t { return values.IsValid(row) ? 0 : 1; },
        [out = counts->mutable_values<int64_t>(), sizes = rows.sizes->values<int64_t>()](
            size_t row, int64_t nulls) { out[row] = sizes[row] - nulls; });
    return {Column(counts)};
  }
  size_t Bytes() const override { return nulls_.Bytes(); }

 private:
  Folds<int64_t, std::plus<>> nulls_{0};
  bool has_nulls_ = false;
};

template <class T, class Total, class Combine>
class Scan final : public RunningKernel {
 public:
  Scan(Total identity, Type state)
      : identity_(identity), state_(std::move(state)), folds_(identity) {}

  std::vector<Column> Compute(const Column& values, const FramedRows& rows) override {
    const VectorPtr flat = values.Flat();
    const auto at = [identity = identity_, value = flat->values<T>(),
                     valid = flat->validity()](size_t row) -> Total {
      return valid == nullptr || valid[row] != 0 ? value[row] : identity;
    };
    const auto totals = Vector::Make(state_, values.size());
    if constexpr (std::is_same_v<Total, Int128>) {
      // The second column says how often each total wrapped around.
      const auto wraps = Vector::Make(TypeId::kInt64, values.size());
      folds_.Run(rows, at,
                 [low = totals->mutable_values<int64_t>(), high = wraps->mutable_values<int64_t>()](
                     size_t row, Int128 total) {
                   low[row] = static_cast<int64_t>(total);
                   high[row] = static_cast<int64_t>((total - low[row]) >> 64);
                 });
      return {Column(totals), Column(wraps)};
    } else {
      folds_.Run(rows, at,
                 [out = totals->template mutable_values<Total>()](size_t row, Total total) {
                   out[row] = total;
                 });
      return {Column(totals)};
    }
  }
  size_t Bytes() const override { return folds_.Bytes(); }

 private:
  Total identity_;
  Type state_;
  Folds<Total, Combine> folds_;
};

template <bool kIsMin>
struct Extreme {
  template <class T>
  T operator()(T a, T b) const {
    // NaN is the greatest value. Only this rare case needs a branch.
    if constexpr (std::is_floating_point_v<T>) {
      if (std::isunordered(a, b)) [[unlikely]] {
        return std::isnan(a) == kIsMin ? b : a;
      }
    }
    return kIsMin ? std::min(a, b) : std::max(a, b);
  }
};

template <class T>
RunningKernelPtr ScanOfValues(ScanKind kind, const Type& state) {
  using Limits = std::numeric_limits<T>;
  if (kind == ScanKind::kMin) {
    const T highest = Limits::has_quiet_NaN ? Limits::quiet_NaN() : Limits::max();
    return std::make_unique<Scan<T, T, Extreme<true>>>(highest, state);
  }
  if (kind == ScanKind::kMax) {
    const T lowest = Limits::has_infinity ? -Limits::infinity() : Limits::lowest();
    return std::make_unique<Scan<T, T, Extreme<false>>>(lowest, state);
  }
  using Sum = std::conditional_t<std::is_integral_v<T>, Int128, double>;
  return std::make_unique<Scan<T, Sum, std::plus<>>>(0, state);
}

struct Moments {
  double count = 0;
  double mean = 0;
  double squares = 0;  // The sum of the squared distances from the mean.
};

// Chan's formula, which stays precise when the mean is far from zero.
struct MergeMoments {
  Moments operator()(const Moments& a, const Moments& b) const {
    if (a.count == 0) return b;
    if (b.count == 0) return a;
    const double count = a.count + b.count;
    const double gap = b.mean - a.mean;
    const double step = gap * (b.count / count);
    return {count, a.mean + step, a.squares + b.squares + gap * step * a.count};
  }
};

class Variance final : public RunningKernel {
 public:
  explicit Variance(int ddof) : ddof_(ddof) {}

  std::vector<Column> Compute(const Column& values, const FramedRows& rows) override {
    const VectorPtr flat = values.Flat();
    const auto result = Vector::Make(TypeId::kFloat64, values.size());
    // A value that is not finite has NaN as its distance from itself.
    const auto at = [&flat, value = flat->values<double>()](size_t row) {
      return flat->IsValid(row) ? Moments{1, value[row], value[row] * 0} : Moments{};
    };
    folds_.Run(rows, at,
               [ddof = ddof_, out = result->mutable_values<double>(),
                valid = result->mutable_validity()](size_t row, const Moments& moments) {
                 valid[row] = moments.count > ddof ? 1 : 0;
                 out[row] =
                     moments.count > ddof ? std::abs(moments.squares) / (moments.count - ddof) : 0;
               });
    return {Column(result)};
  }
  size_t Bytes() const override { return folds_.Bytes(); }

 private:
  double ddof_;
  Folds<Moments, MergeMoments> folds_{{}};
};

template <DecayingMoment kMoment>
class Decaying final : public RunningKernel {
 public:
  explicit Decaying(const Decay& decay) : decay_(decay) {}

  std::vector<Column> Compute(const Column& values, const FramedRows& rows) override {
    states_.resize(rows.key_count);
    const VectorPtr flat = values.Flat();
    const auto result = Vector::Make(TypeId::kFloat64, values.size());
    auto* out = result->mutable_values<double>();
    uint8_t* is_known = result->mutable_validity();
    const Decay decay = decay_;
    const auto* value = flat->values<double>();
    const uint8_t* valid = flat->validity();
    const std::span<const uint32_t> keys = rows.keys;
    State* const states = states_.data();
    for (size_t row = 0; row < keys.size(); ++row) {
      State state = states[keys[row]];
      const bool has_value = valid == nullptr || valid[row] != 0;
      if (has_value || !decay.ignores_nulls) Age(decay, state);
      if (has_value) Add(decay, value[row], state);
      states[keys[row]] = state;
      if constexpr (kMoment == DecayingMoment::kVariance) {
        const double square = state.weight * state.weight;
        is_known[row] = square > state.squared_weights;
        out[row] = state.variance * square / (square - state.squared_weights);
      } else {
        is_known[row] = state.has_value;
        out[row] = kMoment == DecayingMoment::kMean ? state.mean : state.variance;
      }
    }
    return {Column(result)};
  }
  size_t Bytes() const override { return states_.size() * sizeof(State); }

 private:
  struct State {
    double mean = 0;
    double variance = 0;
    double weight = 0;
    double squared_weights = 0;
    bool has_value = false;
  };

  static void Age(const Decay& decay, State& state) {
    const double factor = 1 - decay.alpha;
    state.weight *= factor;
    state.squared_weights *= factor * factor;
  }

  static void Add(const Decay& decay, double value, State& state) {
    if (!state.has_value) {
      state = {value, value * 0 + 0, 1, 1, true};
      return;
    }
    const double own = decay.adjusts ? 1 : decay.alpha;
    const double weight = state.weight + own;
    const double share = own / weight;
    const double gap = value - state.mean;
    state.mean = std::isinf(state.mean) ? state.mean + value : state.mean + share * gap;
    state.weight = decay.adjusts ? weight : 1;
    if constexpr (kMoment != DecayingMoment::kMean) {
      state.variance = (1 - share) * (state.variance + share * gap * gap);
      state.squared_weights += own * own;
      if (!decay.adjusts) state.squared_weights /= weight * weight;
    }
  }

  Decay decay_;
  std::vector<State> states_;
};

}  // namespace

RunningKernelPtr ScanKernel(ScanKind kind, const Type& argument, const Type& state) {
  if (kind == ScanKind::kCount) return std::make_unique<Count>();
  if (argument.layout() == Layout::kDouble) return ScanOfValues<double>(kind, state);
  if (argument.layout() == Layout::kInt64) return ScanOfValues<int64_t>(kind, state);
  return ScanOfValues<int32_t>(kind, state);
}

RunningKernelPtr VarianceKernel(int ddof) { return std::make_unique<Variance>(ddof); }

RunningKernelPtr DecayKernel(const Decay& decay, DecayingMoment moment) {
  using enum DecayingMoment;
  if (moment == kMean) return std::make_unique<Decaying<kMean>>(decay);
  if (moment == kVariance) return std::make_unique<Decaying<kVariance>>(decay);
  return std::make_unique<Decaying<kBiasedVariance>>(decay);
}

}  // namespace tammar::internal

#include "ops/running/running_calls.h"

#include <algorithm>
#include <cmath>

#include "core/cpu.h"
#include "expr/evaluator.h"
#include "expr/kernel.h"
#include "expr/ticks.h"
#include "ops/aggregate/aggregate.h"
#include "ops/aggregate/aggregator.h"
#include "ops/common/column_access.h"
#include "ops/running/kernels.h"
#include "ops/window/positional.h"

namespace tammar::internal {
namespace {

enum class Family : uint8_t { kNone, kScans, kVariance, kDecay, kRowNumber, kLag, kFirst, kLast };

struct VarianceForm {
  int ddof;
  bool takes_root;
};

const VarianceForm* VarianceFormOf(const AggregateCall& call) {
  static const std::map<std::string, VarianceForm> kForms = {
      {"var_samp", {1, false}},   {"variance", {1, false}}, {"var_pop", {0, false}},
      {"stddev_samp", {1, true}}, {"stddev", {1, true}},    {"stddev_pop", {0, true}}};
  const auto found = kForms.find(call.function);
  return found == kForms.end() ? nullptr : &found->second;
}

Value ConstantAs(const AggregateCall& call, size_t index, TypeId type) {
  return EvaluateConstant(CastTo(call.args.at(index), type));
}

// The offset of a lag, or 0 unless it is a constant that is small enough for each key to hold that
// many rows.
size_t LagDistance(const AggregateCall& call) {
  constexpr int64_t kMaxDistance = 64;
  const int64_t rows =
      call.args.size() < 2 ? 1 : FixedTicks(call.args[1], TypeId::kInt64).value_or(0);
  return rows > 0 && rows <= kMaxDistance ? rows : 0;
}

RunningKernelPtr DecayKernelFor(const AggregateCall& call) {
  const auto flag = [&](size_t i) { return ConstantAs(call, i, TypeId::kBool).integer() != 0; };
  const Decay decay{ConstantAs(call, 1, TypeId::kFloat64).real(), flag(2), flag(3)};
  DecayingMoment moment = DecayingMoment::kMean;
  if (call.function == kDecayingVariance) {
    moment = flag(4) ? DecayingMoment::kBiasedVariance : DecayingMoment::kVariance;
  }
  return DecayKernel(decay, moment);
}

Family FamilyOf(const RunningFunction& function, const Schema& input) {
  using enum Family;
  const AggregateCall& call = function.call;
  if (IsDecayFunction(call.function)) return kDecay;
  if (call.code || call.distinct || call.filter || !call.order.empty()) return kNone;
  if (call.function == "row_number") return kRowNumber;
  const Type type = call.args.empty() ? TypeId::kBool : TypeOf(call.args[0], input);
  if (type.is(TypeId::kUnknown) || type.is(TypeId::kNull)) return kNone;
  if (call.function == "lag") return !function.ignore_nulls && LagDistance(call) > 0 ? kLag : kNone;
  if (call.function == "first_value" || call.function == "first") {
    return function.reach ? kNone : kFirst;
  }
  if (call.function == "last_value" || call.function == "last") {
    return function.ignore_nulls ? kLast : kNone;
  }
  if (VarianceFormOf(call) != nullptr) return type.is_numeric() ? kVariance : kNone;
  return IsAggregateFunction(call.function) && !ScansOf(call, type).empty() ? kScans : kNone;
}

// Returns `column` with nulls where `counts` is 0. Both must be flat.
Column NullWhereZero(const Column& column, const Column& counts) {
  const std::span numbers(counts.vector()->values<int64_t>(), counts.size());
  const bool has_zero = Vectorized([numbers] { return std::ranges::count(numbers, 0) > 0; });
  if (!has_zero) return column;
  const VectorPtr& values = column.vector();
  const auto masked =
      Vector::Borrow(values->type(), values->size(), values->values<char>(), nullptr, values);
  std::ranges::transform(numbers, masked->mutable_validity(), [](int64_t n) { return n != 0; });
  return Column(masked);
}

// Returns, for each row, the last row of its key and time, or null if no two rows have the same
// time. `latest` is scratch space, which has kNoRow for each key before and after.
IndicesPtr LastPeers(std::span<const uint32_t> keys, std::span<const int64_t> times,
                     std::vector<uint32_t>& latest) {
  if (std::ranges::adjacent_find(times) == times.end()) return nullptr;
  const auto peers = Indices::Make(times.size());
  for (auto row = static_cast<uint32_t>(times.size()); row-- > 0;) {
    uint32_t& peer = latest[keys[row]];
    if (peer == kNoRow || times[peer] != times[row]) peer = row;
    peers->data()[row] = peer;
  }
  for (const uint32_t key : keys) latest[key] = kNoRow;
  return peers;
}

}  // namespace

bool CanRun(const RunningFunction& function, const Schema& input) {
  return FamilyOf(function, input) != Family::kNone;
}

// Computes how many rows of its key the frame of each row holds.
class RunningCalls::FrameSizes {
 public:
  FrameSizes(std::optional<int64_t> reach, bool is_by_time)
      : reach_(reach), is_by_time_(is_by_time && reach) {}

  bool IsLike(const FrameSizes& other) const {
    return reach_ == other.reach_ && is_by_time_ == other.is_by_time_;
  }
  const FramedRows& rows() const { return rows_; }
  size_t bytes() const {
    return counts_.size() * sizeof(int64_t) + by_key_.size() * sizeof(Times) +
           3 * held_rows_ * sizeof(int64_t);
  }

  void Advance(std::span<const uint32_t> keys, size_t key_count, std::span<const int64_t> times,
               std::span<const uint8_t> is_probe) {
    const auto sizes = Vector::Make(TypeId::kInt64, keys.size());
    auto* out = sizes->mutable_values<int64_t>();
    rows_ = {keys, key_count, sizes, reach_.has_value(), is_probe};
    if (is_by_time_) {
      by_key_.resize(key_count);
      for (size_t row = 0; row < keys.size(); ++row) {
        if (row + kRowsFetchedAhead < keys.size()) {
          __builtin_prefetch(&by_key_[keys[row + kRowsFetchedAhead]]);
          const Times& soon = by_key_[keys[row + kRowsFetchedAhead / 2]];
          __builtin_prefetch(soon.all.data() + soon.all.size());
          __builtin_prefetch(soon.all.data() + soon.first);
        }
        Times& own = by_key_[keys[row]];
        if (!rows_.IsProbe(row)) {
          own.all.push_back(times[row]);
          ++held_rows_;
        }
        out[row] = DropOld(times[row], own);
      }
    } else {
      counts_.resize(key_count);
      const int64_t reach = reach_.value_or(INT64_MAX);
      rows_.largest_size = static_cast<size_t>(reach) + 1;
      for (size_t row = 0; row < keys.size(); ++row) {
        int64_t& count = counts_[keys[row]];
        count += count <= reach ? 1 : 0;
        out[row] = count;
      }
    }
  }

  void ForgetTimes() { by_key_.clear(); }

 private:
  struct Times {
    std::vector<int64_t> all;
    size_t first = 0;  // The times before this one have left the frame.
  };

  // Drops the times that a frame ending at `now` does not reach, and returns how many are left.
  int64_t DropOld(int64_t now, Times& times) {
    const auto reach = static_cast<uint64_t>(reach_.value_or(0));
    size_t first = times.first;
    while (first < times.all.size() &&
           static_cast<uint64_t>(now) - static_cast<uint64_t>(times.all[first]) > reach) {
      ++first;
    }
    held_rows_ -= first - times.first;
    const size_t size = times.all.size() - first;
    if (first > size) {
      times.all.erase(times.all.begin(), times.all.begin() + static_cast<ptrdiff_t>(first));
      first = 0;
    }
    times.first = first;
    return static_cast<int64_t>(size);
  }

  std::optional<int64_t> reach_;
  bool is_by_time_;
  std::vector<int64_t> counts_;
  std::vector<Times> by_key_;
  size_t held_rows_ = 0;  // The total in `by_key_`.
  FramedRows rows_{};
};

struct RunningCalls::Kernel {
  // Kernels that agree in these three are the same.
  std::string form;
  size_t argument;
  size_t frames;
  RunningKernelPtr code;
  std::vector<Column> results;
};

struct RunningCalls::Entry {
  Family family;
  bool is_by_time;
  std::vector<size_t> kernels;
  std::unique_ptr<Aggregator> scan_aggregator;
  // The kernel that counts the frame's values, for a state that must be null if there are none.
  std::optional<size_t> counter;
  bool takes_root = false;
  std::optional<size_t> otherwise;  // The argument that is lag's default.
};

RunningCalls::RunningCalls(const std::vector<RunningFunction>& functions, const Schema& input,
                           const RunContext& run)
    : run_(run) {
  for (const RunningFunction& function : functions) entries_.push_back(Bind(function, input));
}

RunningCalls::~RunningCalls() = default;

size_t RunningCalls::AddArgument(const ExprPtr& value) {
  const auto known =
      std::ranges::find_if(arguments_, [&](const ExprPtr& it) { return *it == *value; });
  if (known != arguments_.end() && !IsVolatile(value)) return known - arguments_.begin();
  arguments_.push_back(value);
  return arguments_.size() - 1;
}

size_t RunningCalls::AddFrames(const RunningFunction& function) {
  const FrameSizes wanted(function.reach, function.is_by_time);
  const auto known =
      std::ranges::find_if(frames_, [&](const FrameSizes& it) { return it.IsLike(wanted); });
  if (known != frames_.end()) return known - frames_.begin();
  frames_.push_back(wanted);
  return frames_.size() - 1;
}

size_t RunningCalls::AddKernel(Kernel kernel) {
  const auto known = std::ranges::find_if(kernels_, [&](const Kernel& it) {
    return it.form == kernel.form && it.argument == kernel.argument && it.frames == kernel.frames;
  });
  if (known != kernels_.end()) return known - kernels_.begin();
  kernels_.push_back(std::move(kernel));
  return kernels_.size() - 1;
}

RunningCalls::Entry RunningCalls::Bind(const RunningFunction& function, const Schema& input) {
  const AggregateCall& call = function.call;
  Entry entry{FamilyOf(function, input), function.is_by_time};
  const size_t frames = AddFrames(function);
  const ExprPtr value = call.args.empty() ? Literal(Value::Bool(true)) : call.args[0];
  const Type type = TypeOf(value, input);
  const bool needs_reals = entry.family == Family::kVariance || entry.family == Family::kDecay;
  const bool needs_cast = needs_reals && !type.is(TypeId::kFloat64);
  const size_t argument = AddArgument(needs_cast ? CastTo(value, TypeId::kFloat64) : value);
  const auto kernel = [&](std::string form, RunningKernelPtr code) {
    return AddKernel({std::move(form), argument, frames, std::move(code)});
  };
  const auto scan = [&](ScanKind kind, const Type& state) {
    return kernel(Cat("scan ", static_cast<int>(kind)), ScanKernel(kind, type, state));
  };

  const size_t batch_rows = run_.settings.batch_rows;
  if (entry.family == Family::kScans) {
    entry.scan_aggregator = std::make_unique<Aggregator>(std::vector{call}, run_);
    entry.scan_aggregator->BindInputs(Evaluator(entry.scan_aggregator->inputs(), input).types());
    const Type state = entry.scan_aggregator->Export(0, 0)[0].type();
    const std::vector<ScanKind> kinds = ScansOf(call, type);
    for (const ScanKind kind : kinds) entry.kernels.push_back(scan(kind, state));
    if (kinds[0] != ScanKind::kCount) entry.counter = scan(ScanKind::kCount, state);
  } else if (entry.family == Family::kVariance) {
    const auto [ddof, takes_root] = *VarianceFormOf(call);
    entry.kernels = {kernel(Cat("variance ", ddof), VarianceKernel(ddof))};
    entry.takes_root = takes_root;
  } else if (entry.family == Family::kDecay) {
    entry.kernels = {kernel(Cat("decay ", entries_.size()), DecayKernelFor(call))};
  } else if (entry.family == Family::kLag) {
    const size_t distance = LagDistance(call);
    entry.kernels = {kernel(Cat("lag ", distance), LagKernel(type, distance, batch_rows))};
    if (call.args.size() > 2) entry.otherwise = AddArgument(NeighbourArguments(call, input)[2]);
  } else if (entry.family == Family::kFirst) {
    entry.kernels = {kernel(Cat("first ", int{function.ignore_nulls}),
                            FirstValueKernel(type, function.ignore_nulls, batch_rows))};
  } else if (entry.family == Family::kLast) {
    entry.kernels = {kernel("last", LastValueKernel(type, batch_rows))};
  } else {
    entry.kernels = {scan(ScanKind::kCount, TypeId::kInt64)};
  }
  return entry;
}

void RunningCalls::Add(std::span<const Column> arguments, std::span<const uint32_t> keys,
                       std::span<const int64_t> times, std::span<const uint8_t> is_probe) {
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (i == values_.size()) values_.emplace_back(arguments[i].type());
    values_[i].Append(arguments[i]);
  }
  keys_.insert(keys_.end(), keys.begin(), keys.end());
  times_.insert(times_.end(), times.begin(), times.end());
  is_probe_.insert(is_probe_.end(), is_probe.begin(), is_probe.end());
}

// A channel that gets few rows must emit them too, since whatever merges the channels waits for it.
bool RunningCalls::IsFull(size_t rows, size_t bytes, size_t watermarks) const {
  constexpr size_t kMaxWatermarks = 64;
  constexpr size_t kRowsPerKey = 4;
  constexpr size_t kMaxBatches = 4;
  const size_t batch_rows = run_.settings.batch_rows;
  return rows >= std::clamp(kRowsPerKey * key_count_, batch_rows, kMaxBatches * batch_rows) ||
         bytes >= 2 * kBatchBytes || watermarks >= kMaxWatermarks;
}

std::vector<Column> RunningCalls::Take(size_t key_count, bool shares_with_peers) {
  key_count_ = key_count;
  const size_t rows = keys_.size();
  if (shares_with_peers) latest_.resize(key_count, kNoRow);
  const IndicesPtr peers = shares_with_peers ? LastPeers(keys_, times_, latest_) : nullptr;
  std::vector<Column> arguments;
  for (ColumnBuilder& values : values_) {
    arguments.emplace_back(values.Finish());
    values.Reserve(rows);
  }
  for (FrameSizes& frames : frames_) frames.Advance(keys_, key_count, times_, is_probe_);
  for (Kernel& kernel : kernels_) {
    kernel.results =
        kernel.code->Compute(arguments[kernel.argument], frames_[kernel.frames].rows());
  }
  std::vector<Column> results;
  for (Entry& entry : entries_) {
    const Column result = Finish(entry, arguments, rows);
    results.push_back(peers && entry.is_by_time ? result.Select(peers) : result);
  }
  for (Kernel& kernel : kernels_) kernel.results.clear();
  keys_.clear();
  times_.clear();
  is_probe_.clear();
  return results;
}

Column RunningCalls::Finish(Entry& entry, std::span<const Column> arguments, size_t rows) const {
  std::vector<Column> columns;
  for (const size_t kernel : entry.kernels) {
    columns.insert(columns.end(), kernels_[kernel].results.begin(), kernels_[kernel].results.end());
  }
  if (entry.counter) columns[0] = NullWhereZero(columns[0], kernels_[*entry.counter].results[0]);
  if (entry.scan_aggregator) return entry.scan_aggregator->Finish(columns, rows)[0];
  if (entry.takes_root) {
    return MapRows(TypeId::kFloat64, {columns.data(), 1}, [](double x) { return std::sqrt(x); });
  }
  if (!entry.otherwise) return columns[0];
  std::vector<uint32_t> sources(rows);
  for (uint32_t row = 0; row < rows; ++row) {
    sources[row] = columns[1].At<uint8_t>(row) != 0 ? row : kNoRow;
  }
  return TakeOr(columns[0], sources, arguments[*entry.otherwise]);
}

void RunningCalls::ForgetTimes() {
  for (FrameSizes& frames : frames_) frames.ForgetTimes();
}

size_t RunningCalls::bytes() const {
  size_t bytes = 0;
  for (const FrameSizes& frames : frames_) bytes += frames.bytes();
  for (const Kernel& kernel : kernels_) bytes += kernel.code->Bytes();
  return bytes;
}

}  // namespace tammar::internal

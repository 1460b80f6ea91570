// The functions of a row's position: ranks, and the values of other rows.
#include "ops/aggregate/column_access.h"
#include "ops/window/kernel.h"

namespace tammar::internal {
namespace {

using Place = Partitions::Place;

int64_t RowNumber(const Partitions& /*all*/, const Place& place) {
  return place.row - place.begin + 1;
}
int64_t Rank(const Partitions& all, const Place& place) {
  return all.peer_starts[place.peers] - place.begin + 1;
}
int64_t DenseRank(const Partitions& /*all*/, const Place& place) {
  return place.peers - place.first_peers + 1;
}
double PercentRank(const Partitions& all, const Place& place) {
  return static_cast<double>(Rank(all, place) - 1) / std::max(place.end - place.begin - 1, 1U);
}
double CumulativeShare(const Partitions& all, const Place& place) {
  return static_cast<double>(all.peer_starts[place.peers + 1] - place.begin) /
         (place.end - place.begin);
}

template <auto kValueOf>
class Ranking final : public WindowKernel {
 public:
  explicit Ranking(const WindowBinding& /*binding*/) {}

  Column Compute(const Partitions& partitions) override {
    using T = decltype(kValueOf(partitions, {}));
    const auto result = Vector::Make(std::is_integral_v<T> ? TypeId::kInt64 : TypeId::kFloat64,
                                     partitions.batch.rows);
    T* values = result->template mutable_values<T>();
    partitions.ForEachRow(
        [&](const Place& place) { values[place.row] = kValueOf(partitions, place); });
    return Column(result);
  }
};

// An argument that counts rows or tiles, and is 1 if it is absent.
ExprPtr CountArgument(const AggregateCall& call, size_t index) {
  if (index < call.args.size()) return CastTo(call.args[index], TypeId::kInt64);
  return Literal(Value::Integer(TypeId::kInt64, 1));
}

class Tiles final : public WindowKernel {
 public:
  explicit Tiles(const WindowBinding& binding)
      : evaluator_({CountArgument(binding.function.call, 0)}, binding.input) {}

  Column Compute(const Partitions& partitions) override {
    const VectorPtr counts = evaluator_.Evaluate(partitions.batch)[0].Flat();
    const auto result = Vector::Make(TypeId::kInt64, partitions.batch.rows);
    result->ShareValidity(counts);
    partitions.ForEachRow([&](const Place& place) {
      const int64_t tiles = counts->IsValid(place.row) ? counts->values<int64_t>()[place.row] : 1;
      if (tiles <= 0) Fail(Fault::kData, "ntile needs at least one tile, not ", tiles);
      // The first tiles are larger by one row.
      const int64_t small = (place.end - place.begin) / tiles;
      const int64_t large_tiles = (place.end - place.begin) % tiles;
      const int64_t row = place.row - place.begin;
      result->mutable_values<int64_t>()[place.row] =
          1 + (row < large_tiles * (small + 1) ? row / (small + 1) : (row - large_tiles) / small);
    });
    return Column(result);
  }

 private:
  Evaluator evaluator_;
};

// lag and lead.
template <int kDirection>
class Neighbour final : public WindowKernel {
 public:
  explicit Neighbour(const WindowBinding& binding)
      : ignores_nulls_(binding.function.ignore_nulls),
        evaluator_(Arguments(binding.function.call, binding.input), binding.input) {}

  Column Compute(const Partitions& partitions) override {
    const std::vector<Column> args = evaluator_.Evaluate(partitions.batch);
    const Column& offsets = args[1];
    const auto step_at = [&](size_t row) {
      return kDirection * std::clamp<int64_t>(offsets.At<int64_t>(row), -kFar, kFar);
    };
    // The rows on the side that each row looks to.
    Frames sides(partitions.batch.rows);
    partitions.ForEachRow([&](const Place& place) {
      sides[place.row] =
          step_at(place.row) < 0 ? Frame{place.begin, place.row} : Frame{place.row + 1, place.end};
    });
    const IndicesPtr kept = ignores_nulls_ ? KeepRows(sides, ValidRows(args[0])) : nullptr;
    std::vector<uint32_t> rows(sides.size(), kNoRow);
    std::vector<uint32_t> defaults(sides.size(), kNoRow);
    for (uint32_t row = 0; row < sides.size(); ++row) {
      if (!offsets.IsValid(row)) continue;
      defaults[row] = row;
      const int64_t step = step_at(row);
      if (static_cast<size_t>(std::abs(step)) > sides[row].size()) continue;
      const int64_t found = step < 0 ? sides[row].end + step : sides[row].begin + step - 1;
      rows[row] = step == 0 ? row : (kept ? (*kept)[found] : found);
    }
    return TakeOr(args[0], rows, TakeOrNull(args[2], defaults));
  }

 private:
  static constexpr int64_t kFar = UINT32_MAX;

  static std::vector<ExprPtr> Arguments(const AggregateCall& call, const Schema& input) {
    const ExprPtr otherwise = call.args.size() > 2 ? call.args[2] : Literal(Value());
    Type type = TypeOf(call.args[0], input);
    if (type.is(TypeId::kNull)) type = TypeOf(otherwise, input);
    return {CastTo(call.args[0], type), CountArgument(call, 1), CastTo(otherwise, type)};
  }

  bool ignores_nulls_;
  Evaluator evaluator_;
};

// first_value, last_value and nth_value.
template <bool kFromEnd>
class NthValue final : public WindowKernel {
 public:
  explicit NthValue(const WindowBinding& binding)
      : ignores_nulls_(binding.function.ignore_nulls),
        finder_(binding.function.frame, binding.order, binding.input),
        evaluator_({binding.function.call.args[0], CountArgument(binding.function.call, 1)},
                   binding.input) {}

  Column Compute(const Partitions& partitions) override {
    std::vector<Column> args = evaluator_.Evaluate(partitions.batch);
    Frames frames = finder_.Find(partitions);
    if (ignores_nulls_) args[0] = args[0].Select(KeepRows(frames, ValidRows(args[0])));
    std::vector<uint32_t> rows(frames.size(), kNoRow);
    for (size_t row = 0; row < frames.size(); ++row) {
      const int64_t nth = args[1].IsValid(row) ? args[1].At<int64_t>(row) : 0;
      if (nth < 1 || static_cast<size_t>(nth) > frames[row].size()) continue;
      rows[row] = kFromEnd ? frames[row].end - nth : frames[row].begin + nth - 1;
    }
    return TakeOrNull(args[0], rows);
  }

 private:
  bool ignores_nulls_;
  FrameFinder finder_;
  Evaluator evaluator_;
};

template <class Kernel>
WindowKernelPtr Bind(const WindowBinding& binding) {
  return std::make_unique<Kernel>(binding);
}

constexpr PositionalFunction kFunctions[] = {
    {"row_number", Bind<Ranking<RowNumber>>},
    {"rank", Bind<Ranking<Rank>>},
    {"dense_rank", Bind<Ranking<DenseRank>>},
    {"rank_dense", Bind<Ranking<DenseRank>>},
    {"percent_rank", Bind<Ranking<PercentRank>>},
    {"cume_dist", Bind<Ranking<CumulativeShare>>},
    {"ntile", Bind<Tiles>, 1, 1},
    {"lag", Bind<Neighbour<-1>>, 1, 3, true},
    {"lead", Bind<Neighbour<1>>, 1, 3, true},
    {"first_value", Bind<NthValue<false>>, 1, 1, true},
    {"last_value", Bind<NthValue<true>>, 1, 1, true},
    {"nth_value", Bind<NthValue<false>>, 2, 2, true},
};

}  // namespace

std::span<const PositionalFunction> PositionalFunctions() { return kFunctions; }

}  // namespace tammar::internal

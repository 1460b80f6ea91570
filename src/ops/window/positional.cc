// The functions of a row's position: ranks, and the values of other rows.
#include "ops/window/positional.h"

#include "ops/common/column_access.h"
#include "ops/window/kept_values.h"

namespace tammar::internal {
namespace {

using Place = Partitions::Place;

template <auto kValueOf>
class Ranking final : public WindowKernel {
 public:
  explicit Ranking(const WindowBinding& /*binding*/) {}

  Column Compute(const Partitions& partitions) override {
    const auto result = Vector::Make(kType, partitions.batch.rows);
    T* values = result->template mutable_values<T>();
    const uint32_t* starts = partitions.peer_starts.data();
    partitions.ForEachRow([&](const Place& place) {
      values[place.row] = kValueOf(
          {place.row - place.begin, place.end - place.begin, place.peers - place.first_peers,
           starts[place.peers] - place.begin, starts[place.peers + 1] - place.begin});
    });
    return Column(result);
  }

  SliceKernel Over(const LargePartition& partition) override {
    return [&partition](const PartitionSlice& slice) {
      const Frames peers = partition.PeersOf(slice);
      return GenerateColumn<T>(kType, slice.batch.rows, [&](uint32_t row) {
        return kValueOf({slice.first_row + row, partition.size(), slice.peers[row],
                         peers[row].begin, peers[row].end});
      });
    };
  }

 private:
  using T = decltype(kValueOf({}));
  static constexpr TypeId kType = std::is_integral_v<T> ? TypeId::kInt64 : TypeId::kFloat64;
};

class Tiles final : public WindowKernel {
 public:
  explicit Tiles(const WindowBinding& binding)
      : evaluator_({CountArgument(binding.function.call, 0)}, binding.input) {}

  Column Compute(const Partitions& partitions) override {
    const VectorPtr counts = evaluator_.Evaluate(partitions.batch)[0].Flat();
    const auto result = Vector::Make(TypeId::kInt64, partitions.batch.rows);
    result->ShareValidity(counts);
    int64_t* tiles = result->mutable_values<int64_t>();
    partitions.ForEachRow([&](const Place& place) {
      tiles[place.row] =
          TileOf(place.row - place.begin, place.end - place.begin, *counts, place.row);
    });
    return Column(result);
  }

  SliceKernel Over(const LargePartition& partition) override {
    return [this, &partition](const PartitionSlice& slice) {
      const VectorPtr counts = evaluator_.Evaluate(slice.batch)[0].Flat();
      return GenerateColumn<int64_t>(TypeId::kInt64, slice.batch.rows, [&](uint32_t row) {
        const int64_t tile = TileOf(slice.first_row + row, partition.size(), *counts, row);
        return counts->IsValid(row) ? std::optional(tile) : std::nullopt;
      });
    };
  }

 private:
  static int64_t TileOf(int64_t row, int64_t rows, const Vector& counts, size_t at) {
    return TileAt(row, rows, counts.IsValid(at) ? counts.values<int64_t>()[at] : 1);
  }

  Evaluator evaluator_;
};

// Computes lag and lead.
template <int kDirection>
class Neighbour final : public WindowKernel {
 public:
  explicit Neighbour(const WindowBinding& binding)
      : ignores_nulls_(binding.function.ignore_nulls),
        evaluator_(NeighbourArguments(binding.function.call, binding.input), binding.input) {}

  Column Compute(const Partitions& partitions) override {
    const std::vector<Column> args = evaluator_.Evaluate(partitions.batch);
    Frames sides(partitions.batch.rows);
    partitions.ForEachRow([&](const Place& place) {
      sides[place.row] = SideOf(StepAt(args[1], place.row), place.row, {place.begin, place.end});
    });
    const IndicesPtr kept = ignores_nulls_ ? KeepRows({&sides, 1}, ValidRows(args[0])) : nullptr;
    std::vector<uint32_t> rows(sides.size(), kNoRow);
    std::vector<uint32_t> defaults(sides.size(), kNoRow);
    for (uint32_t row = 0; row < sides.size(); ++row) {
      if (!args[1].IsValid(row)) continue;
      defaults[row] = row;
      const int64_t step = StepAt(args[1], row);
      const uint32_t found = RowAtStep(step, sides[row]);
      rows[row] = step == 0 ? row : (kept && found != kNoRow ? (*kept)[found] : found);
    }
    return TakeOr(args[0], rows, TakeOrNull(args[2], defaults));
  }

  SliceKernel Over(const LargePartition& partition) override {
    const auto kept = KeptValues::OfFirst(partition, evaluator_, ignores_nulls_);
    return [this, &partition, kept](const PartitionSlice& slice) {
      const std::vector<Column> args = evaluator_.Evaluate(slice.batch);
      Frames sides(slice.batch.rows);
      for (uint32_t row = 0; row < sides.size(); ++row) {
        sides[row] = SideOf(StepAt(args[1], row), slice.first_row + row, {0, partition.size()});
      }
      kept->Renumber({&sides, 1});
      std::vector<uint32_t> reached(sides.size(), kNoRow);
      std::vector<uint32_t> others(sides.size(), kNoRow);
      std::vector<uint32_t> own(sides.size(), kNoRow);
      std::vector<uint32_t> defaults(sides.size(), kNoRow);
      for (uint32_t row = 0; row < sides.size(); ++row) {
        if (!args[1].IsValid(row)) continue;
        const int64_t step = StepAt(args[1], row);
        reached[row] = RowAtStep(step, sides[row]);
        if (step == 0) {
          own[row] = row;
        } else if (reached[row] != kNoRow) {
          others[row] = row;
        } else {
          defaults[row] = row;
        }
      }
      return TakeOr(kept->values().Take(reached), others,
                    TakeOr(args[0], own, TakeOrNull(args[2], defaults)));
    };
  }

 private:
  static int64_t StepAt(const Column& offsets, size_t row) {
    return kDirection * OffsetAt(offsets, row);
  }
  // The rows of the partition on the side that `row` looks to.
  static Frame SideOf(int64_t step, uint32_t row, Frame partition) {
    return step < 0 ? Frame{partition.begin, row} : Frame{row + 1, partition.end};
  }
  static uint32_t RowAtStep(int64_t step, Frame side) {
    if (step == 0 || static_cast<size_t>(std::abs(step)) > side.size()) return kNoRow;
    return step < 0 ? side.end + step : side.begin + step - 1;
  }

  bool ignores_nulls_;
  Evaluator evaluator_;
};

// Computes first_value, last_value and nth_value.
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
    FrameSegments frames = finder_.Find(partitions);
    if (ignores_nulls_) args[0] = args[0].Select(KeepRows(frames, ValidRows(args[0])));
    return TakeOrNull(args[0], NthRows(frames, args[1]));
  }

  SliceKernel Over(const LargePartition& partition) override {
    const auto kept = KeptValues::OfFirst(partition, evaluator_, ignores_nulls_);
    return [this, kept, frames_of = finder_.Over(partition)](const PartitionSlice& slice) {
      FrameSegments frames = frames_of(slice);
      kept->Renumber(frames);
      return kept->values().Take(NthRows(frames, evaluator_.Evaluate(slice.batch)[1]));
    };
  }

 private:
  static std::vector<uint32_t> NthRows(const FrameSegments& segments, const Column& counts) {
    std::vector<uint32_t> rows(counts.size(), kNoRow);
    for (size_t row = 0; row < rows.size(); ++row) {
      int64_t nth = counts.IsValid(row) ? counts.At<int64_t>(row) : 0;
      for (size_t i = 0; i < segments.size() && nth > 0; ++i) {
        const Frame segment = segments[kFromEnd ? segments.size() - 1 - i : i][row];
        if (nth <= std::ssize(segment)) {
          rows[row] = kFromEnd ? segment.end - nth : segment.begin + nth - 1;
        }
        nth -= std::ssize(segment);
      }
    }
    return rows;
  }

  bool ignores_nulls_;
  FrameFinder finder_;
  Evaluator evaluator_;
};

template <class Kernel>
WindowKernelPtr Bind(const WindowBinding& binding) {
  return std::make_unique<Kernel>(binding);
}

template <auto kValueOf>
constexpr PositionalFunction RankFunction(std::string_view name, RankMeasure measure) {
  return {.name = name,
          .bind = Bind<Ranking<kValueOf>>,
          .bind_ordered = BindOrderedRank,
          .measure = measure};
}

constexpr PositionalFunction kFunctions[] = {
    RankFunction<RowNumberAt>("row_number", RankMeasure::kRowNumber),
    RankFunction<RankAt>("rank", RankMeasure::kRank),
    {"dense_rank", Bind<Ranking<DenseRankAt>>},
    {"rank_dense", Bind<Ranking<DenseRankAt>>},
    RankFunction<PercentRankAt>("percent_rank", RankMeasure::kPercentRank),
    RankFunction<CumulativeShareAt>("cume_dist", RankMeasure::kCumulativeShare),
    {"ntile", Bind<Tiles>, BindOrderedRank, 1, 1, false, RankMeasure::kTile},
    {"lag", Bind<Neighbour<-1>>, BindOrderedLag, 1, 3, true},
    {"lead", Bind<Neighbour<1>>, BindOrderedLead, 1, 3, true},
    {"first_value", Bind<NthValue<false>>, BindOrderedNth, 1, 1, true},
    {"last_value", Bind<NthValue<true>>, BindOrderedLast, 1, 1, true},
    {"nth_value", Bind<NthValue<false>>, BindOrderedNth, 2, 2, true},
    {.name = "fill", .bind = BindFill, .min_args = 1, .max_args = 1, .reads_order = true},
};

}  // namespace

std::span<const PositionalFunction> PositionalFunctions() { return kFunctions; }

int64_t TileAt(int64_t row, int64_t rows, int64_t tiles) {
  if (tiles <= 0) Fail(Fault::kData, "ntile needs at least one tile, not ", tiles);
  // The first tiles are larger by one row.
  const int64_t small = rows / tiles;
  const int64_t large_tiles = rows % tiles;
  return 1 + (row < large_tiles * (small + 1) ? row / (small + 1) : (row - large_tiles) / small);
}

ExprPtr CountArgument(const AggregateCall& call, size_t index) {
  if (index < call.args.size()) return CastTo(call.args[index], TypeId::kInt64);
  return Literal(Value::Integer(TypeId::kInt64, 1));
}

std::vector<ExprPtr> NeighbourArguments(const AggregateCall& call, const Schema& input) {
  const ExprPtr otherwise = call.args.size() > 2 ? call.args[2] : Literal(Value());
  Type type = TypeOf(call.args[0], input);
  if (type.is(TypeId::kNull)) type = TypeOf(otherwise, input);
  return {CastTo(call.args[0], type), CountArgument(call, 1), CastTo(otherwise, type)};
}

}  // namespace tammar::internal

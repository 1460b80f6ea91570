// The functions of a row's position, for calls with an ORDER BY of their own, such as rank(ORDER BY
// x). They see the rows of their frame in that order. The row itself has a position in that order
// even if it lies outside the frame.
#include "ops/common/column_access.h"
#include "ops/sort/sort_rows.h"
#include "ops/window/loaded_frames.h"
#include "ops/window/positional.h"
#include "ops/window/sliding_counts.h"
#include "ops/window/sorted_rows.h"

namespace tammar::internal {
namespace {

// The frames of consecutive rows, each sorted in the call's order.
class OrderedFrames {
 public:
  // If `needed` is given, the rows in which it is null do not count.
  OrderedFrames(SortedRows sorted, const Column* needed, const FrameSegments& frames,
                uint32_t first_row, const RunContext& run)
      : sorted_(std::move(sorted)),
        places_(sorted_.peers.size()),
        size_(frames[0].size()),
        first_row_(first_row) {
    for (uint32_t place = 0; place < places_.size(); ++place) {
      places_[(*sorted_.rows)[place]] = place;
    }
    std::vector<uint32_t> counted = places_;
    for (size_t row = 0; needed != nullptr && row < counted.size(); ++row) {
      if (!needed->IsValid(row)) counted[row] = kNoRow;
    }
    counts_.emplace(std::move(counted), places_.size(), frames, false, run);
  }

  size_t size() const { return size_; }

  // Makes `frame` the open one, and returns the row that it belongs to.
  uint32_t Open(size_t frame) {
    open_rows_ = counts_->Open(frame);
    return first_row_ + frame;
  }

  uint32_t open_rows() const { return open_rows_; }
  uint32_t RowsBefore(uint32_t row) const { return counts_->CountBelow(places_[row]); }
  uint32_t RowsUpTo(uint32_t row) const { return counts_->CountBelow(places_[row] + 1); }

  RankPosition PositionOf(uint32_t row) const {
    const uint32_t peers = sorted_.peers[row];
    return {.row = RowsBefore(row),
            .rows = open_rows_,
            .first_peer = static_cast<uint32_t>(counts_->CountBelow(sorted_.peer_starts[peers])),
            .end_peer = static_cast<uint32_t>(counts_->CountBelow(sorted_.peer_starts[peers + 1]))};
  }

  // Returns the open frame's row of this rank, or kNoRow if it has none.
  uint32_t RowAt(int64_t rank) const {
    return rank >= 0 && rank < open_rows_ ? (*sorted_.rows)[counts_->NumberAt(rank)] : kNoRow;
  }

 private:
  SortedRows sorted_;
  std::vector<uint32_t> places_;  // The position of each row in the call's order.
  std::optional<SlidingCounts> counts_;
  size_t size_;
  uint32_t first_row_;
  uint32_t open_rows_ = 0;
};

using OrderedFunction = Column (*)(std::span<const Column> args, OrderedFrames& frames);

class OwnOrder final : public WindowKernel {
 public:
  OwnOrder(const WindowBinding& binding, std::vector<ExprPtr> args, OrderedFunction compute)
      : function_(binding.function),
        run_(binding.run),
        finder_(function_.frame, binding.order, binding.input),
        inputs_(std::move(args)),
        compute_(compute) {
    for (const SortKey& key : function_.call.order) inputs_.push_back(key.expr);
    in_memory_ = For(binding.input);
  }

  Column Compute(const Partitions& partitions) override {
    return in_memory_(partitions.batch, finder_.Find(partitions), 0);
  }

  SliceKernel Over(const LargePartition& partition) override {
    const LoadedFunction loaded{ColumnsOf(AggregateRef(function_.call)), true,
                                [this](const Schema& schema) { return For(schema); }};
    return OverLoadedFrames(loaded, partition, finder_.Over(partition));
  }

 private:
  FrameFunction For(const Schema& schema) const {
    return [this, evaluator = std::make_shared<Evaluator>(inputs_, schema)](
               const Batch& rows, const FrameSegments& frames, uint32_t first_row) {
      const std::vector<SortKey>& order = function_.call.order;
      const std::vector<Column> inputs = evaluator->Evaluate(rows);
      const auto keys = std::span(inputs).last(order.size());
      OrderedFrames ordered(SortedRows({keys.begin(), keys.end()}, OrdersOf(order), run_),
                            function_.ignore_nulls ? inputs.data() : nullptr, frames, first_row,
                            run_);
      return compute_(inputs, ordered);
    };
  }

  const WindowFunction& function_;
  const RunContext& run_;
  FrameFinder finder_;
  std::vector<ExprPtr> inputs_;  // The arguments, then the sort keys.
  OrderedFunction compute_;
  FrameFunction in_memory_;
};

template <auto kValueAt>
Column OrderedRanks(std::span<const Column> /*args*/, OrderedFrames& frames) {
  using T = decltype(kValueAt({}));
  return GenerateColumn<T>(
      std::is_integral_v<T> ? TypeId::kInt64 : TypeId::kFloat64, frames.size(),
      [&](size_t frame) { return kValueAt(frames.PositionOf(frames.Open(frame))); });
}

Column OrderedTiles(std::span<const Column> args, OrderedFrames& frames) {
  return GenerateColumn<int64_t>(
      TypeId::kInt64, frames.size(), [&](size_t frame) -> std::optional<int64_t> {
        const uint32_t row = frames.Open(frame);
        const uint32_t rows = frames.open_rows();
        if (rows == 0 || !args[0].IsValid(row)) return std::nullopt;
        return TileAt(std::min(frames.RowsBefore(row), rows - 1), rows, args[0].At<int64_t>(row));
      });
}

template <int kDirection>
Column OrderedNeighbours(std::span<const Column> args, OrderedFrames& frames) {
  std::vector<uint32_t> rows(frames.size(), kNoRow);
  std::vector<uint32_t> defaults(frames.size(), kNoRow);
  for (size_t frame = 0; frame < frames.size(); ++frame) {
    const uint32_t row = frames.Open(frame);
    if (!args[1].IsValid(row)) continue;
    defaults[frame] = row;
    const int64_t step = kDirection * OffsetAt(args[1], row);
    const int64_t rank = step < 0 ? frames.RowsBefore(row) + step : frames.RowsUpTo(row) + step - 1;
    rows[frame] = step == 0 ? row : frames.RowAt(rank);
  }
  return TakeOr(args[0], rows, TakeOrNull(args[2], defaults));
}

template <bool kFromEnd>
Column OrderedValues(std::span<const Column> args, OrderedFrames& frames) {
  std::vector<uint32_t> rows(frames.size(), kNoRow);
  for (size_t frame = 0; frame < frames.size(); ++frame) {
    const uint32_t row = frames.Open(frame);
    const int64_t nth = args[1].IsValid(row) ? args[1].At<int64_t>(row) : 0;
    if (nth > 0) rows[frame] = frames.RowAt(kFromEnd ? frames.open_rows() - nth : nth - 1);
  }
  return TakeOrNull(args[0], rows);
}

OrderedFunction OrderedRankFunction(RankMeasure measure) {
  if (measure == RankMeasure::kRowNumber) return OrderedRanks<RowNumberAt>;
  if (measure == RankMeasure::kRank) return OrderedRanks<RankAt>;
  if (measure == RankMeasure::kPercentRank) return OrderedRanks<PercentRankAt>;
  return measure == RankMeasure::kTile ? OrderedTiles : OrderedRanks<CumulativeShareAt>;
}

// These functions look at the rows around their own, which has no meaning if the frame has holes.
WindowKernelPtr BindAroundRow(const WindowBinding& binding, std::vector<ExprPtr> args,
                              OrderedFunction compute) {
  if (binding.function.frame.exclusion != WindowFrame::Exclusion::kNone) {
    Fail(Fault::kQuery, binding.function.call.function,
         " with an ORDER BY of its own does not take EXCLUDE");
  }
  return std::make_unique<OwnOrder>(binding, std::move(args), compute);
}

WindowKernelPtr BindByRank(const WindowBinding& binding, OrderedFunction compute) {
  const AggregateCall& call = binding.function.call;
  return std::make_unique<OwnOrder>(binding, std::vector{call.args[0], CountArgument(call, 1)},
                                    compute);
}

}  // namespace

WindowKernelPtr BindOrderedRank(const WindowBinding& binding) {
  const AggregateCall& call = binding.function.call;
  return BindAroundRow(binding, {CountArgument(call, 0)},
                       OrderedRankFunction(FindPositional(call.function)->measure));
}

WindowKernelPtr BindOrderedLag(const WindowBinding& binding) {
  return BindAroundRow(binding, NeighbourArguments(binding.function.call, binding.input),
                       OrderedNeighbours<-1>);
}

WindowKernelPtr BindOrderedLead(const WindowBinding& binding) {
  return BindAroundRow(binding, NeighbourArguments(binding.function.call, binding.input),
                       OrderedNeighbours<1>);
}

WindowKernelPtr BindOrderedNth(const WindowBinding& binding) {
  return BindByRank(binding, OrderedValues<false>);
}

WindowKernelPtr BindOrderedLast(const WindowBinding& binding) {
  return BindByRank(binding, OrderedValues<true>);
}

}  // namespace tammar::internal

#include "ops/window/frames.h"

#include "core/comparable.h"
#include "expr/cast.h"
#include "expr/print.h"
#include "ops/aggregate/function.h"

namespace tammar::internal {
namespace {

using Kind = FrameBound::Kind;
using Unit = WindowFrame::Unit;
using Place = Partitions::Place;

[[noreturn]] void FailOffset(const FrameBound& bound) {
  Fail(Fault::kData, "the offset of a window frame cannot be null or negative, but ",
       ToSql(bound.offset), " is");
}

// Returns the first of [begin, end) for which `is_before` fails, or `end`. It gallops forward from
// `guess`, which is usually near.
template <class IsBefore>
uint32_t SearchNear(size_t begin, size_t end, size_t guess, IsBefore is_before) {
  if (guess > begin && !is_before(guess - 1)) {
    end = guess - 1;
  } else {
    begin = guess;
    size_t step = 1;
    for (; begin + step <= end && is_before(begin + step - 1); step *= 2) begin += step;
    end = std::min(end, begin + step - 1);
  }
  while (begin < end) {
    const size_t middle = (begin + end) / 2;
    if (is_before(middle)) {
      begin = middle + 1;
    } else {
      end = middle;
    }
  }
  return begin;
}

}  // namespace

FrameFinder::FrameFinder(const WindowFrame& frame, const std::vector<SortKey>& order,
                         const Schema& input)
    : unit_(frame.unit), exclusion_(frame.exclusion) {
  if (frame.end.kind != Kind::kUnbounded && frame.start.kind > frame.end.kind) {
    Fail(Fault::kQuery, "a window frame cannot end before it starts");
  }
  edges_.push_back(Bind(frame.start, &Frame::begin, order, input));
  edges_.push_back(Bind(frame.end, &Frame::end, order, input));
}

FrameFinder::Edge FrameFinder::Bind(const FrameBound& bound, uint32_t Frame::* side,
                                    const std::vector<SortKey>& order, const Schema& input) {
  Edge edge{bound, side};
  if (bound.kind == Kind::kUnbounded || bound.kind == Kind::kCurrentRow) return edge;
  if (unit_ != Unit::kRange) {
    edge.evaluator = Evaluator({CastTo(bound.offset, TypeId::kInt64)}, input);
    return edge;
  }
  if (order.size() != 1) {
    Fail(Fault::kQuery, "a RANGE frame with an offset needs exactly one ORDER BY key");
  }
  order_ = {order[0].descending, order[0].nulls_first};
  ExprPtr key = order[0].expr;
  const Type type = TypeOf(key, input);
  // The key is widened, so that an edge may lie beyond the range of its type.
  if (type.is_integer()) {
    key = CastTo(key, type.layout() == Layout::kInt32 ? TypeId::kInt64 : TypeId::kHugeInt);
  } else if (type.is(TypeId::kTime)) {
    key = Call("+", {Literal(Value::Integer(TypeId::kDate, 0)), key});
  }
  std::optional<Type> common;
  const ExprPtr moved =
      Call(edge.is_preceding() != order_.descending ? "-" : "+", {key, bound.offset});
  if (IsContinuous(type) || type.is(TypeId::kNull)) {
    common = CommonType(TypeOf(key, input), TypeOf(moved, input));
  }
  if (!common) {
    Fail(Fault::kQuery, "a RANGE frame cannot reach ", ToSql(bound.offset), " from a key of type ",
         type);
  }
  edge.evaluator = Evaluator({CastTo(key, *common), CastTo(moved, *common)}, input);
  return edge;
}

FrameSegments FrameFinder::Find(const Partitions& partitions) {
  Frames frames(partitions.batch.rows);
  for (Edge& edge : edges_) {
    if (edge.bound.kind == Kind::kUnbounded) {
      partitions.ForEachRow([&](const Place& place) {
        frames[place.row].*edge.side = edge.is_end() ? place.end : place.begin;
      });
    } else if (unit_ == Unit::kRange && edge.evaluator) {
      Search(edge, partitions, frames);
    } else {
      Count(edge, partitions, frames);
    }
  }
  Frames peers;
  if (excludes_peers()) {
    partitions.ForEachRow([&](const Place& place) {
      peers.push_back(
          {partitions.peer_starts[place.peers], partitions.peer_starts[place.peers + 1]});
    });
  }
  return Exclude(std::move(frames), 0, peers);
}

FrameSegments FrameFinder::Exclude(Frames frames, uint32_t first_row, const Frames& peers) const {
  using enum WindowFrame::Exclusion;
  for (Frame& frame : frames) frame.end = std::max(frame.begin, frame.end);
  FrameSegments segments;
  segments.push_back(std::move(frames));
  if (exclusion_ == kNone) return segments;
  segments.resize(exclusion_ == kTies ? 3 : 2, Frames(segments[0].size()));
  for (uint32_t i = 0; i < segments[0].size(); ++i) {
    const Frame frame = segments[0][i];
    const auto within = [&](Frame rows) {
      return Frame{std::clamp(rows.begin, frame.begin, frame.end),
                   std::clamp(rows.end, frame.begin, frame.end)};
    };
    const Frame own = within({first_row + i, first_row + i + 1});
    const Frame hole = excludes_peers() ? within(peers[i]) : own;
    segments.front()[i] = {frame.begin, hole.begin};
    if (exclusion_ == kTies) segments[1][i] = own;
    segments.back()[i] = {hole.end, frame.end};
  }
  return segments;
}

Column FrameFinder::Edge::Offsets(const Batch& batch) {
  return evaluator ? evaluator->Evaluate(batch)[0]
                   : Value::Integer(TypeId::kInt64, 0).Repeat(batch.rows);
}

inline int64_t FrameFinder::Edge::Step(const Column& offsets, size_t row) const {
  if (!offsets.IsValid(row) || offsets.At<int64_t>(row) < 0) FailOffset(bound);
  const int64_t offset = std::min<int64_t>(offsets.At<int64_t>(row), UINT32_MAX);
  return (is_preceding() ? -offset : offset) + (is_end() ? 1 : 0);
}

template <class T>
void FrameFinder::Edge::CheckMove(const Vector& keys, const Vector& moved, size_t row,
                                  SortOrder order) const {
  const int own = CompareValues<T>(keys, row, moved, row, order);
  if (keys.IsValid(row) != moved.IsValid(row) || (is_preceding() ? own < 0 : own > 0)) {
    FailOffset(bound);
  }
}

void FrameFinder::Count(Edge& edge, const Partitions& partitions, Frames& frames) const {
  const Column offsets = edge.Offsets(partitions.batch);
  const bool is_fixed = offsets.is_constant() && offsets.size() > 0;
  const int64_t fixed_step = is_fixed ? edge.Step(offsets, 0) : 0;
  partitions.ForEachRow([&](const Place& place) {
    const int64_t step = is_fixed ? fixed_step : edge.Step(offsets, place.row);
    frames[place.row].*edge.side =
        unit_ == Unit::kRows ? std::clamp<int64_t>(place.row + step, place.begin, place.end)
                             : partitions.peer_starts[std::clamp<int64_t>(
                                   place.peers + step, place.first_peers, place.end_peers)];
  });
}

// A null key stays null when it is moved, so its edge is that of its peers.
void FrameFinder::Search(Edge& edge, const Partitions& partitions, Frames& frames) const {
  const std::vector<Column> evaluated = edge.evaluator->Evaluate(partitions.batch);
  const VectorPtr keys = ComparableForm(evaluated[0]).Flat();
  const VectorPtr moved = ComparableForm(evaluated[1]).Flat();
  VisitLayout(keys->type().layout(), [&]<class T>() {
    uint32_t found = 0;
    partitions.ForEachRow([&](const Place& place) {
      const auto compare = [&](size_t row) {
        return CompareValues<T>(*keys, row, *moved, place.row, order_);
      };
      edge.CheckMove<T>(*keys, *moved, place.row, order_);
      found = SearchNear(place.begin, place.end, std::max(found, place.begin),
                         [&](size_t row) { return compare(row) < (edge.is_end() ? 1 : 0); });
      frames[place.row].*edge.side = found;
    });
  });
}

bool FrameFinder::IsWhole(const LargePartition& partition) const {
  if (exclusion_ != WindowFrame::Exclusion::kNone) return false;
  const bool are_all_peers = unit_ != Unit::kRows && partition.peer_groups() == 1;
  return std::ranges::all_of(edges_, [&](const Edge& edge) {
    return edge.bound.kind == Kind::kUnbounded ||
           (edge.bound.kind == Kind::kCurrentRow && are_all_peers);
  });
}

SliceFrames FrameFinder::Over(const LargePartition& partition) {
  std::array<std::shared_ptr<StoredKeys>, 2> stored;
  for (Edge& edge : edges_) {
    if (unit_ == Unit::kRange && edge.evaluator) {
      stored.at(edge.is_end()) = StoreKeys(edge, partition);
    }
  }
  return [this, &partition, stored](const PartitionSlice& slice) {
    Frames frames(slice.batch.rows, {0, partition.size()});
    for (Edge& edge : edges_) {
      if (edge.bound.kind == Kind::kUnbounded) continue;
      const auto& keys = stored.at(edge.is_end());
      const auto found = keys ? Search(edge, *keys, slice) : Count(edge, partition, slice);
      for (size_t row = 0; row < frames.size(); ++row) frames[row].*edge.side = found[row];
    }
    return Exclude(std::move(frames), slice.first_row,
                   excludes_peers() ? partition.PeersOf(slice) : Frames());
  };
}

std::shared_ptr<FrameFinder::StoredKeys> FrameFinder::StoreKeys(Edge& edge,
                                                                const LargePartition& partition) {
  PagedRows stored = partition.NewStore();
  ColumnBuilder fences(ComparableType(edge.evaluator->types()[0]));
  for (size_t block = 0; block < partition.blocks(); ++block) {
    const Column keys = ComparableForm(edge.evaluator->Evaluate(partition.Block(block))[0]);
    stored.Append(keys);
    fences.Append(keys.Slice(keys.size() - 1, 1));
  }
  stored.Seal();
  return std::make_shared<StoredKeys>(StoredKeys{std::move(stored), fences.Finish()});
}

std::vector<uint32_t> FrameFinder::Count(Edge& edge, const LargePartition& partition,
                                         const PartitionSlice& slice) const {
  const Column offsets = edge.Offsets(slice.batch);
  const bool counts_rows = unit_ == Unit::kRows;
  const int64_t end = counts_rows ? partition.size() : partition.peer_groups();
  std::vector<uint32_t> found(slice.batch.rows);
  for (uint32_t row = 0; row < found.size(); ++row) {
    const int64_t own = counts_rows ? slice.first_row + row : slice.peers[row];
    found[row] = std::clamp<int64_t>(own + edge.Step(offsets, row), 0, end);
  }
  return counts_rows ? found : partition.PeerStarts(found);
}

std::vector<uint32_t> FrameFinder::Search(Edge& edge, const StoredKeys& stored,
                                          const PartitionSlice& slice) const {
  const std::vector<Column> evaluated = edge.evaluator->Evaluate(slice.batch);
  const VectorPtr keys = ComparableForm(evaluated[0]).Flat();
  const VectorPtr moved = ComparableForm(evaluated[1]).Flat();
  std::vector<uint32_t> found(slice.batch.rows, stored.keys.size());
  VisitLayout(keys->type().layout(), [&]<class T>() {
    uint32_t near = 0;
    const auto seek = [&](const Vector& among, size_t row) {
      const auto is_before = [&](size_t i) {
        return CompareValues<T>(among, i, *moved, row, order_) < (edge.is_end() ? 1 : 0);
      };
      near = SearchNear(0, among.size(), std::min<size_t>(near, among.size()), is_before);
      return near;
    };
    std::vector<uint32_t> blocks(found.size());
    for (size_t row = 0; row < found.size(); ++row) {
      edge.CheckMove<T>(*keys, *moved, row, order_);
      blocks[row] = seek(*stored.fences, row);
    }
    stored.keys.VisitBlocks(blocks, [&](const Batch& block, std::span<const uint32_t> rows) {
      for (const uint32_t row : rows) {
        found[row] = blocks[row] * stored.keys.block_rows() + seek(*block.columns[0].vector(), row);
      }
    });
  });
  return found;
}

}  // namespace tammar::internal

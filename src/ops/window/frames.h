// Which rows each row's window function sees.
#pragma once

#include "expr/evaluator.h"
#include "ops/sort/row_compare.h"
#include "ops/window/large_partition.h"
#include "ops/window/partitions.h"
#include "ops/window/window.h"

namespace tammar::internal {

/// The rows [begin, end), where begin <= end.
struct Frame {
  uint32_t begin;
  uint32_t end;

  size_t size() const { return end - begin; }
  friend bool operator==(const Frame&, const Frame&) = default;
};

using Frames = std::vector<Frame>;
/// Gives a frame for each row of a stretch, in the row numbers of its partition.
using StretchFrames = std::function<Frames(const Stretch&)>;

/// Removes each frame that equals the one before. Returns where each frame now is.
IndicesPtr DropRepeats(Frames& frames);

/// Renumbers `frames` to count only the rows that are kept, and returns those rows.
IndicesPtr KeepRows(Frames& frames, std::span<const uint8_t> is_kept);

/// For KeepRows: 1 where `column` is not null.
std::vector<uint8_t> ValidRows(const Column& column);

/// Not thread-safe.
class FrameFinder {
 public:
  /// Throws a query error for a frame that does not suit `order`.
  FrameFinder(const WindowFrame& frame, const std::vector<SortKey>& order, const Schema& input);

  /// A frame for each row. Throws a data error for an offset that is null or negative.
  Frames Find(const Partitions& partitions);
  /// The same for a sealed partition on disk. It and this finder must outlive the result.
  StretchFrames Over(const LargePartition& partition);
  /// Whether every frame is sure to be all of `partition`.
  bool IsWhole(const LargePartition& partition) const;

 private:
  struct Edge {
    FrameBound bound;
    uint32_t Frame::* side;
    // Of the offset or, in a RANGE, of the key and of the key moved by the offset.
    std::optional<Evaluator> evaluator;

    bool is_end() const { return side == &Frame::end; }
    bool is_preceding() const { return bound.kind == FrameBound::Kind::kPreceding; }
    Column Offsets(const Batch& batch);
    // The rows or groups from a row to its edge.
    int64_t Step(const Column& offsets, size_t row) const;
    template <class T>
    void CheckMove(const Vector& keys, const Vector& moved, size_t row, SortOrder order) const;
  };

  // The keys that an edge is sought among, and the last of each block.
  struct StoredKeys {
    PagedRows keys;
    VectorPtr fences;
  };

  Edge Bind(const FrameBound& bound, uint32_t Frame::* side, const std::vector<SortKey>& order,
            const Schema& input);
  void Count(Edge& edge, const Partitions& partitions, Frames& frames) const;
  void Search(Edge& edge, const Partitions& partitions, Frames& frames) const;
  static std::shared_ptr<StoredKeys> StoreKeys(Edge& edge, const LargePartition& partition);
  std::vector<uint32_t> Count(Edge& edge, const LargePartition& partition,
                              const Stretch& stretch) const;
  std::vector<uint32_t> Search(Edge& edge, const StoredKeys& stored, const Stretch& stretch) const;

  WindowFrame::Unit unit_;
  SortOrder order_;
  std::vector<Edge> edges_;
};

}  // namespace tammar::internal

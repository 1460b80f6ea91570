// Which rows each row's window function sees.
#pragma once

#include "expr/evaluator.h"
#include "ops/sort/row_compare.h"
#include "ops/window/frame_parts.h"
#include "ops/window/large_partition.h"
#include "ops/window/partitions.h"
#include "ops/window/window.h"

namespace tammar::internal {

/// Gives a frame for each row of a stretch, in the row numbers of its partition.
using StretchFrames = std::function<FrameParts(const Stretch&)>;

/// Not thread-safe.
class FrameFinder {
 public:
  /// Throws a query error for a frame that does not suit `order`.
  FrameFinder(const WindowFrame& frame, const std::vector<SortKey>& order, const Schema& input);

  /// A frame for each row. Throws a data error for an offset that is null or negative.
  FrameParts Find(const Partitions& partitions);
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

  // Cuts what the frame excludes out of `frames`, which start at `first_row`. `peers` has each
  // row's peers, unless only the row itself is excluded.
  FrameParts Exclude(Frames frames, uint32_t first_row, const Frames& peers) const;
  bool excludes_peers() const {
    return exclusion_ == WindowFrame::Exclusion::kGroup ||
           exclusion_ == WindowFrame::Exclusion::kTies;
  }

  WindowFrame::Unit unit_;
  WindowFrame::Exclusion exclusion_;
  SortOrder order_;
  std::vector<Edge> edges_;
};

}  // namespace tammar::internal

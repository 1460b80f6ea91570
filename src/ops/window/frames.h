// Finds the frame of each row from a window's ROWS, RANGE or GROUPS clause.
#pragma once

#include "expr/evaluator.h"
#include "ops/sort/row_compare.h"
#include "ops/window/frame_segments.h"
#include "ops/window/large_partition.h"
#include "ops/window/partitions.h"
#include "ops/window/window.h"

namespace tammar::internal {

/// Gives a frame for each row of a slice, in the row numbers of its partition.
using SliceFrames = std::function<FrameSegments(const PartitionSlice&)>;

/// Finds the two edges of each frame. ROWS and GROUPS count from the row, and RANGE with an offset
/// searches the sort keys. Not thread-safe.
class FrameFinder {
 public:
  /// Throws a query error for a frame that does not suit `order`.
  FrameFinder(const WindowFrame& frame, const std::vector<SortKey>& order, const Schema& input);

  /// Returns a frame for each row. Throws a data error for an offset that is null or negative.
  FrameSegments Find(const Partitions& partitions);
  /// The same for a sealed partition on disk. The partition and this finder must outlive the
  /// result.
  SliceFrames Over(const LargePartition& partition);
  /// Whether every frame is sure to be all of `partition`.
  bool IsWhole(const LargePartition& partition) const;

 private:
  struct Edge {
    FrameBound bound;
    uint32_t Frame::* side;
    // Computes the offset or, in a RANGE, the key and the key moved by the offset.
    std::optional<Evaluator> evaluator;

    bool is_end() const { return side == &Frame::end; }
    bool is_preceding() const { return bound.kind == FrameBound::Kind::kPreceding; }
    Column Offsets(const Batch& batch);
    // The number of rows or groups from a row to its edge.
    int64_t Step(const Column& offsets, size_t row) const;
    template <class T>
    void CheckMove(const Vector& keys, const Vector& moved, size_t row, SortOrder order) const;
  };

  // The keys among which an edge is searched for, and the last key of each block.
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
                              const PartitionSlice& slice) const;
  std::vector<uint32_t> Search(Edge& edge, const StoredKeys& stored,
                               const PartitionSlice& slice) const;

  // Cuts what the frame excludes out of `frames`, which belong to the rows from `first_row` on.
  // `peers` has each row's peers, unless only the row itself is excluded.
  FrameSegments Exclude(Frames frames, uint32_t first_row, const Frames& peers) const;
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

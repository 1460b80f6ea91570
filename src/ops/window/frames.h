// Which rows each row's window function sees.
#pragma once

#include "expr/evaluator.h"
#include "ops/sort/row_compare.h"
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

 private:
  struct Edge {
    FrameBound bound;
    uint32_t Frame::* side;
    // Of the offset or, in a RANGE, of the key and of the key moved by the offset.
    std::optional<Evaluator> evaluator;

    bool is_end() const { return side == &Frame::end; }
    bool is_preceding() const { return bound.kind == FrameBound::Kind::kPreceding; }
  };

  Edge Bind(const FrameBound& bound, uint32_t Frame::* side, const std::vector<SortKey>& order,
            const Schema& input);
  void Count(Edge& edge, const Partitions& partitions, Frames& frames) const;
  void Search(Edge& edge, const Partitions& partitions, Frames& frames) const;

  WindowFrame::Unit unit_;
  SortOrder order_;
  std::vector<Edge> edges_;
};

}  // namespace tammar::internal

#pragma once

#include "graph/graph.h"
#include "graph/merger.h"

namespace tammar::internal {

/// One channel's end of an ordered edge: it merges what the source channels send. Not thread-safe.
class OrderedInput {
 public:
  OrderedInput(const Edge& edge, ChannelRange sources)
      : keeps_marks_(edge.order == Edge::Order::kMarked),
        sources_(sources),
        merger_(sources.size()) {}

  /// Takes an output of channel `source`, which promises that none of its later rows precedes
  /// `mark`.
  void Add(int source, Batch batch, Mark mark) {
    if (batch.rows > 0) mark = std::max(mark, Mark::At(batch, batch.rows - 1));
    merger_.Add(source - sources_.first, std::move(batch));
    merger_.AdvanceWatermark(source - sources_.first, mark);
  }
  /// Notes that all sources have ended.
  void End() {
    for (int run = 0; run < sources_.size(); ++run) merger_.AdvanceWatermark(run, Mark::End());
  }

  /// As Merger::Next, with the columns that the consumer is to see.
  bool Next(size_t max_rows, Batch& out) {
    if (!merger_.Next(max_rows, out)) return false;
    out = AsSeen(std::move(out));
    return true;
  }
  /// Removes the marks' columns unless the consumer wants them.
  Batch AsSeen(Batch batch) { return keeps_marks_ ? std::move(batch) : marker_.Remove(batch); }

  /// No row to come precedes the result. It is empty for a consumer that sees no marks. Call it
  /// after Next has returned false.
  std::optional<Mark> watermark() const {
    return keeps_marks_ ? std::optional(merger_.watermark()) : std::nullopt;
  }
  /// The source channel that the merge is waiting for. Call it after Next has returned false.
  std::optional<int> wanted_source() const {
    const std::optional<size_t> run = merger_.lagging();
    return run ? std::optional(sources_.first + static_cast<int>(*run)) : std::nullopt;
  }

  friend void Transfer(Archive& archive, OrderedInput& input) { archive(input.merger_); }

 private:
  bool keeps_marks_;
  ChannelRange sources_;
  Merger merger_;
  Marker marker_;
};

}  // namespace tammar::internal

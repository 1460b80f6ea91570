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

  /// No later row from `source` precedes `mark`.
  void Add(int source, Batch batch, Mark mark) {
    if (batch.rows > 0) mark = std::max(mark, Mark::At(batch, batch.rows - 1));
    merger_.Add(source - sources_.first, std::move(batch));
    merger_.AdvanceWatermark(source - sources_.first, mark);
  }
  void End() {
    for (int run = 0; run < sources_.size(); ++run) merger_.AdvanceWatermark(run, Mark::End());
  }

  /// As Merger::Next, with the columns that the consumer is to see.
  bool Next(size_t most_rows, Batch& out) {
    if (!merger_.Next(most_rows, out)) return false;
    out = AsSeen(std::move(out));
    return true;
  }
  Batch AsSeen(Batch batch) { return keeps_marks_ ? std::move(batch) : marker_.Remove(batch); }

  /// These two hold after Next has answered false. A consumer that sees no marks hears no
  /// watermark.
  std::optional<Mark> watermark() const {
    return keeps_marks_ ? std::optional(merger_.watermark()) : std::nullopt;
  }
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

#pragma once

#include <deque>

#include "core/builder.h"
#include "graph/graph.h"
#include "runtime/lineage.h"
#include "runtime/output.h"
#include "runtime/pipeline.h"

namespace tammar::internal {

/// A sender's position among the channels of its edge, as the partitioner sees them.
struct SenderPlace {
  int source = 0;
  int sources = 1;
  int targets = 1;
  /// What is added to the partitioner's choice to give the target's own number.
  int first_target = 0;
};

/// One source channel's end of one edge. Rows pass through it like this:
///
///   filter -> Router -> functions, projection -> open output -> outbox
///                       (one of each for every partition)
///
/// An open output gathers copies of rows, so it pins no other memory, and is *sealed* when it is
/// large enough. When that happens depends only on the rows and the steps, never on a clock, so a
/// replay makes the same outputs. Not thread-safe.
class Sender {
 public:
  /// Appends outputs of up to about `output_rows` to `outbox`, and shows their rows to
  /// `learn_types` first. `id` is the edge's number. All references must outlive the sender. An
  /// adaptive edge's `partitioner` is not read before the first Send.
  Sender(const Edge& edge, const Partitioner& partitioner, size_t id, SenderPlace place,
         size_t output_rows, ChannelContext& context, std::deque<RoutedOutput>& outbox,
         std::function<void(const Batch&)> learn_types);

  void Send(Batch batch);
  /// Call it after each step of the channel. It flushes, unless the edge lets rows wait
  /// (Edge::fills_outputs).
  void EndStep(Mark watermark);
  /// Seals all open outputs. On an ordered edge, it also tells every target that no later row
  /// precedes `watermark` or the last row sent.
  void Flush(Mark watermark = {});
  /// Call it after the last batch.
  void Finish();

  /// Saves the sender's state, after a Flush. Returns false if it cannot, because the edge is
  /// adaptive or has functions, which may hold rows.
  bool Save(Checkpoint& checkpoint, Archive& state);
  void Restore(const Checkpoint& checkpoint, Archive& state);

 private:
  // Some of the edge's operators. Each push runs them until they need more input.
  class EdgeOperators {
   public:
    using Emit = std::function<void(Batch)>;
    EdgeOperators(std::vector<OperatorSpecPtr> specs, ChannelContext& context, Emit emit);
    void Push(Batch batch);
    void Finish();

   private:
    void Drain();

    std::vector<OperatorSpecPtr> specs_;
    std::vector<Meter> meters_;
    std::optional<Pipeline> pipeline_;
    Emit emit_;
  };

  void MakeRouter();
  int partitions() const { return static_cast<int>(open_outputs_.size()); }
  void OpenOperators(const Schema& schema);
  void Route(const Batch& batch);
  void Pack(int partition, const Batch& batch);
  void Seal(int partition);
  void SealFullest();
  void SendMarks();

  const Edge& edge_;
  const Partitioner& partitioner_;
  size_t id_;
  SenderPlace place_;
  size_t output_rows_;
  ChannelContext& context_;
  std::deque<RoutedOutput>& outbox_;
  std::function<void(const Batch&)> learn_types_;
  std::optional<Router> router_;
  // How many outputs each target has been sent.
  std::vector<uint64_t> sent_;
  uint64_t batches_sealed_ = 0;
  std::unique_ptr<EdgeOperators> before_routing_;
  std::vector<std::unique_ptr<EdgeOperators>> after_routing_;  // By partition.
  std::vector<std::optional<BatchBuilder>> open_outputs_;      // By partition.
  size_t open_bytes_ = 0;

  // The members below serve an ordered edge, whose partitions are its targets.
  SchemaPtr schema_;
  Mark mark_;
  std::vector<Mark> marks_sent_;  // By target.
  size_t bytes_since_flush_ = 0;
};

}  // namespace tammar::internal

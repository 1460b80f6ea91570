#pragma once

#include <deque>

#include "core/builder.h"
#include "graph/graph.h"
#include "runtime/lineage.h"
#include "runtime/output.h"
#include "runtime/pipeline.h"

namespace tammar::internal {

/// A sender among the channels at both ends of its edge, as the partitioner sees them.
struct SenderPlace {
  int source = 0;
  int sources = 1;
  int targets = 1;
  /// What is added to the partitioner's choice to give the target's own number.
  int first_target = 0;
};

/// One source channel's end of one edge: it applies the edge's steps, and packs what comes out
/// into outputs of bounded size that pin no other memory. Not thread-safe.
class Sender {
 public:
  /// Appends outputs of about `output_rows` to `outbox`, and shows `learn_types` their rows first.
  /// All references outlive the sender. An adaptive edge's `partitioner` is first read by Send.
  Sender(const Edge& edge, const Partitioner& partitioner, size_t id, SenderPlace place,
         size_t output_rows, ChannelContext& context, std::deque<Parcel>& outbox,
         std::function<void(const Batch&)> learn_types);

  void Send(Batch batch);
  /// After each step of the channel. Seals the outputs that are still being filled, unless the edge
  /// lets them wait. On an ordered edge, every target then hears that no later row precedes
  /// `watermark` or the last row sent.
  void EndStep(Mark watermark);
  /// As EndStep, whatever the edge allows.
  void Flush(Mark watermark = {});
  /// After the last batch.
  void Finish();

  /// After Flush. False if the edge has functions, which may hold rows, or is adaptive.
  bool Save(Checkpoint& checkpoint, Archive& state);
  void Restore(const Checkpoint& checkpoint, Archive& state);

 private:
  // Operators that are run to exhaustion at every push.
  class Steps {
   public:
    using Emit = std::function<void(Batch)>;
    Steps(std::vector<OperatorSpecPtr> specs, ChannelContext& context, Emit emit);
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
  void ChooseOrderOfSteps(const Schema& schema);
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
  std::deque<Parcel>& outbox_;
  std::function<void(const Batch&)> learn_types_;
  std::optional<Router> router_;
  std::vector<uint64_t> sent_;  // By target.
  uint64_t batches_sealed_ = 0;
  std::unique_ptr<Steps> before_routing_;
  std::vector<std::unique_ptr<Steps>> after_routing_;      // By partition.
  std::vector<std::optional<BatchBuilder>> open_outputs_;  // By partition.
  size_t open_bytes_ = 0;

  // Of an ordered edge, whose partitions are its targets.
  SchemaPtr schema_;
  Mark mark_;
  std::vector<Mark> marks_sent_;  // By target.
  size_t bytes_since_flush_ = 0;
};

}  // namespace tammar::internal

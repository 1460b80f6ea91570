#pragma once

#include <deque>

#include "core/builder.h"
#include "graph/graph.h"
#include "runtime/edge_schema.h"
#include "runtime/output.h"
#include "runtime/pipeline.h"

namespace tammar::internal {

/// An output and where it goes.
struct Parcel {
  size_t edge;  ///< Among all edges of the run.
  int target;
  Output output;
};

/// One source channel's end of one edge: it applies the edge's steps, and packs what comes out
/// into outputs of bounded size that pin no other memory. Not thread-safe.
class Sender {
 public:
  /// Appends outputs to `outbox`. All references outlive the sender.
  Sender(const Edge& edge, size_t id, int targets, EdgeSchema& schema, ChannelContext& context,
         std::deque<Parcel>& outbox);

  void Send(Batch batch);
  /// Seals the outputs that are still being filled.
  void Flush();
  /// After the last batch.
  void Finish();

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

  void ChooseOrderOfSteps(const Schema& schema);
  void Route(const Batch& batch);
  void Pack(int target, Batch batch);
  void Seal(int target);

  const Edge& edge_;
  size_t id_;
  EdgeSchema& schema_;
  ChannelContext& context_;
  std::deque<Parcel>& outbox_;
  Router router_;
  std::unique_ptr<Steps> before_routing_;
  std::vector<std::unique_ptr<Steps>> after_routing_;
  std::vector<std::optional<BatchBuilder>> open_outputs_;
};

}  // namespace tammar::internal

// The joins that one channel does by itself, for hand-written task graphs.
#include "graph/lone_channel.h"
#include "ops/join/channel_join_adapter.h"
#include "ops/join/shared_join.h"

namespace tammar::internal {
namespace {

struct Options {
  ChannelJoinOptions join;
  std::vector<Batch> given_right;  // Empty if the right side is stream 1.
};

// Runs the build and the probe operator of a hash join inside one operator.
class BuildProbeJoin : public Operator {
 public:
  BuildProbeJoin(const Options& options, ChannelContext& context, MemoryMeter& meter)
      : given_right_(options.given_right),
        context_(&context),
        sides_(options.join),
        join_(sides_.Options(ChannelJoinAdapter::kLeft)) {
    const auto shared = std::make_shared<SharedJoin>();
    build_ = OpenJoinBuild(join_, shared, context_, meter);
    probe_ = OpenJoinProbe(join_, shared, context_, meter);
  }

  void Push(Batch batch, int stream) override {
    side(stream).Push(sides_.Rename(std::move(batch), stream), 0);
  }

  void Finish(int stream) override {
    if (!sides_.HasSeen(stream)) Push(sides_.Placeholder(stream), stream);
    side(stream).Finish(0);
  }

  Poll Pull(Batch& out) override {
    if (build_) return Build();
    const Poll poll = probe_->Pull(out);
    if (poll == Poll::kOutput) out = sides_.Present(out);
    return poll;
  }

  std::optional<int> WantedStream() const override {
    return build_ ? ChannelJoinAdapter::kRight : ChannelJoinAdapter::kLeft;
  }

 private:
  Operator& side(int stream) { return stream == ChannelJoinAdapter::kLeft ? *probe_ : *build_; }

  Poll Build() {
    Batch none;
    const Poll poll = build_->Pull(none);
    if (poll == Poll::kFinished) build_.reset();
    if (poll != Poll::kNeedsInput) return Poll::kYield;
    if (given_right_.empty()) return poll;
    if (next_given_ < given_right_.size()) {
      Push(given_right_[next_given_], ChannelJoinAdapter::kRight);
      ++next_given_;
    } else {
      Finish(ChannelJoinAdapter::kRight);
    }
    return Poll::kYield;
  }

  const std::vector<Batch>& given_right_;
  size_t next_given_ = 0;
  LoneChannel context_;  // It has no peers, so the join's barriers wait for no other channel.
  ChannelJoinAdapter sides_;
  JoinOptions join_;
  std::unique_ptr<Operator> build_;
  std::unique_ptr<Operator> probe_;
};

}  // namespace

OperatorSpecPtr BuildProbeJoinSpec(ChannelJoinOptions options) {
  std::string description = "Build and probe " + ChannelJoinAdapter::Describe(options);
  return MakeOperatorSpec<BuildProbeJoin>(std::move(description), Options{std::move(options)});
}

OperatorSpecPtr BroadcastJoinSpec(ChannelJoinOptions options, std::vector<Batch> right) {
  TAMMAR_CHECK(!right.empty());
  if (KeepsUnmatchedRight(options.kind)) {
    Fail(Fault::kQuery, "a broadcast join cannot be a ", Name(options.kind),
         " join: no channel knows which rows of the small table the others matched");
  }
  std::string description = "Broadcast " + ChannelJoinAdapter::Describe(options);
  return MakeOperatorSpec<BuildProbeJoin>(std::move(description),
                                          Options{std::move(options), std::move(right)});
}

}  // namespace tammar::internal

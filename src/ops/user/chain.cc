// Runs several operators, one after the other, as one.
#include <algorithm>

#include "ops/user/user.h"

namespace tammar::internal {
namespace {

class Chain : public Operator {
 public:
  Chain(const std::vector<OperatorSpecPtr>& specs, ChannelContext& context, MemoryMeter& meter)
      : watermark_(specs.size()) {
    for (const OperatorSpecPtr& spec : specs) links_.push_back(spec->Open(context, meter));
  }

  void Push(Batch batch, int stream) override { links_.front()->Push(std::move(batch), stream); }
  void Finish(int stream) override { links_.front()->Finish(stream); }
  Poll Pull(Batch& out) override { return PullFrom(links_.size() - 1, out); }
  void AdvanceWatermark(Mark mark, int stream) override {
    links_.front()->AdvanceWatermark(mark, stream);
  }
  Mark Watermark() const override { return links_.back()->Watermark(); }
  std::optional<int> WantedStream() const override { return links_.front()->WantedStream(); }
  bool TransferState(Archive& archive) override {
    return std::ranges::all_of(links_, [&](auto& link) { return link->TransferState(archive); });
  }

 private:
  Poll PullFrom(size_t link, Batch& out) {
    const Poll own = links_[link]->Pull(out);
    if (own != Poll::kNeedsInput || link == 0) return own;
    Batch input;
    const Poll before = PullFrom(link - 1, input);
    if (before == Poll::kOutput) {
      links_[link]->Push(std::move(input), 0);
    } else if (before == Poll::kFinished) {
      links_[link]->Finish(0);
    } else if (before == Poll::kNeedsInput && watermark_[link] < links_[link - 1]->Watermark()) {
      watermark_[link] = links_[link - 1]->Watermark();
      links_[link]->AdvanceWatermark(watermark_[link], 0);
    } else {
      return before;
    }
    return Poll::kYield;
  }

  std::vector<std::unique_ptr<Operator>> links_;
  std::vector<Mark> watermark_;  // The last watermark that each link was given.
};

}  // namespace

OperatorSpecPtr ChainSpec(std::string description, std::vector<OperatorSpecPtr> operators) {
  return MakeOperatorSpec<Chain>(std::move(description), std::move(operators));
}

}  // namespace tammar::internal

#include "ops/sort/parallel_sort.h"

#include <map>
#include <mutex>

#include "expr/print.h"
#include "graph/barrier.h"
#include "graph/pending_input.h"
#include "ops/sort/run_maker.h"

namespace tammar::internal {
namespace {

// The state that the peers of one sort share. Until `sorted` opens, each peer touches only its own
// entry of `makers`.
struct SharedSort {
  std::vector<std::unique_ptr<RunMaker>> makers;
  Barrier sorted;
  std::atomic<bool> was_cut_short = false;

  const RunMaker* any_maker = nullptr;
  std::optional<RunMerger> merger;

  // Guards the three members that follow.
  std::mutex mutex;
  size_t next_to_merge = 0;
  size_t next_to_emit = 0;
  std::map<size_t, Batch> merged;
};

// Each peer first makes sorted runs of its own input. Then all peers merge key ranges of those
// runs, staying a few ranges ahead of the one that the first peer is emitting. The rows of a range
// do not depend on which peer merges it.
class ParallelSort final : public Operator {
 public:
  ParallelSort(const SortOptions& options, ChannelContext& context, MemoryMeter& meter)
      : options_(options),
        context_(context),
        meter_(meter),
        shared_(context.run().Shared<SharedSort>(&options)),
        merging_(*context.run().memory, meter) {
    shared_->makers.resize(context.peers());
  }

  // An operator is destroyed unfinished when nothing wants its rows any more. Its peers must then
  // not wait for it.
  ~ParallelSort() override {
    if (has_finished_) return;
    shared_->was_cut_short = true;
    if (!has_arrived_) shared_->sorted.Arrive(context_);
    context_.WakePeers();
  }

  void Push(Batch batch, int /*stream*/) override {
    if (!maker()) {
      maker() =
          std::make_unique<RunMaker>(options_, *batch.schema, context_.peers(), context_, meter_);
    }
    maker()->Push(std::move(batch));
  }
  void Finish(int /*stream*/) override {
    has_ended_ = true;
    if (maker()) maker()->Finish();
  }

  Poll Pull(Batch& out) override {
    if (!has_arrived_) {
      if (maker() && maker()->Work()) return Poll::kYield;
      if (!has_ended_) return Poll::kNeedsInput;
      has_arrived_ = true;
      shared_->sorted.Arrive(context_, [this] { PlanMerge(); });
    }
    if (!shared_->sorted.is_open()) return Poll::kBlocked;
    if (shared_->was_cut_short || !shared_->merger) return End();
    if (!has_sent_schema_) {
      has_sent_schema_ = true;
      merging_.Resize(shared_->merger->working_bytes());
      out = Batch::Empty(shared_->any_maker->output_schema());
      return Poll::kOutput;
    }
    if (!output_.has_rows()) return Merge();
    out = output_.Take(context_.settings().batch_rows);
    return Poll::kOutput;
  }

 private:
  std::unique_ptr<RunMaker>& maker() { return shared_->makers[context_.peer()]; }
  bool emits() const { return context_.peer() == 0; }

  void PlanMerge() {
    if (shared_->was_cut_short) return;
    std::vector<SortedRun> runs;
    for (const auto& maker : shared_->makers) {
      if (!maker) continue;
      shared_->any_maker = maker.get();
      std::ranges::move(maker->TakeRuns(), std::back_inserter(runs));
    }
    if (shared_->any_maker == nullptr) return;
    shared_->merger.emplace(std::move(runs), shared_->any_maker->order(), context_.run());
  }

  // Takes one step of the merge: picks up the next range to emit, or merges a range.
  Poll Merge() {
    constexpr size_t kRangesAheadPerPeer = 2;
    SharedSort& shared = *shared_;
    const size_t ranges = shared.merger->ranges();
    std::unique_lock lock(shared.mutex);
    const size_t merge_limit =
        std::min(ranges, shared.next_to_emit + kRangesAheadPerPeer * context_.peers());
    if (emits() && shared.merged.contains(shared.next_to_emit)) {
      output_.Set(std::move(shared.merged.at(shared.next_to_emit)));
      shared.merged.erase(shared.next_to_emit);
      ++shared.next_to_emit;
    } else if ((emits() ? shared.next_to_emit : shared.next_to_merge) == ranges) {
      return End();
    } else if (shared.next_to_merge < merge_limit) {
      const size_t range = shared.next_to_merge;
      ++shared.next_to_merge;
      lock.unlock();
      Batch rows = shared.any_maker->Narrow(shared.merger->Merge(range));
      // Copying the values into their order is cheapest now, while they are in this core's cache.
      if (!emits()) rows = rows.Compact();
      lock.lock();
      shared.merged.emplace(range, std::move(rows));
    } else {
      return Poll::kBlocked;
    }
    lock.unlock();
    context_.WakePeers();
    return Poll::kYield;
  }

  Poll End() {
    has_finished_ = true;
    return Poll::kFinished;
  }

  const SortOptions& options_;
  ChannelContext& context_;
  MemoryMeter& meter_;
  std::shared_ptr<SharedSort> shared_;
  Reservation merging_;
  PendingInput output_;
  bool has_ended_ = false;
  bool has_arrived_ = false;
  bool has_sent_schema_ = false;
  bool has_finished_ = false;
};

}  // namespace

OperatorSpecPtr ParallelSortSpec(SortOptions options) {
  std::string description = Cat("Sort by ", ToSql(options.keys));
  return MakeOperatorSpec<ParallelSort>(std::move(description), std::move(options));
}

}  // namespace tammar::internal

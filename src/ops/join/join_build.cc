// The build operator of a hash join.
#include "ops/common/memory_pressure.h"
#include "ops/join/build_input.h"
#include "ops/join/shared_join.h"

namespace tammar::internal {
namespace {

// The channels go through the phases of JoinTable together, with a barrier between each two.
class JoinBuild : public Operator {
 public:
  JoinBuild(const JoinOptions& options, std::shared_ptr<SharedJoin> join, ChannelContext& context,
            MemoryMeter& meter)
      : options_(options), join_(std::move(join)), context_(context) {
    join_->builds.resize(context.peers());
    own().memory = std::make_unique<Reservation>(*context.run().memory, meter);
    for (const auto& [key, id] : options.runtime_filters) {
      filter_slots_.emplace_back(key, RuntimeFilterSlot::Of(id, context.run()));
    }
  }

  void Push(Batch batch, int /*stream*/) override {
    if (!input_) {
      input_.emplace(options_, *batch.schema);
      own().layout = input_->layout();
    }
    batch = input_->Reduce(batch);
    if (own().spilled) {
      Spill(batch);
      return;
    }
    batch = batch.Compact();
    const size_t bytes = own().memory->bytes() + TableBytes(batch, options_.bounds);
    own().chunks.Add(std::move(batch), input_->layout());
    if (MustRelease(context_, *own().memory, bytes)) SpillChunks();
  }

  void Finish(int /*stream*/) override {
    phase_ = Phase::kCopying;
    join_->collected.Arrive(context_, [this] { MakeTableUnlessSpilled(); });
  }

  Poll Pull(Batch& /*out*/) override {
    if (phase_ == Phase::kCollecting) return Poll::kNeedsInput;
    if (!join_->collected.is_open()) return Poll::kBlocked;
    if (!join_->table) {
      SpillChunks();
      own().spilled->Flush();
      return Poll::kFinished;
    }
    if (phase_ == Phase::kCopying) {
      if (join_->table->CopyChunk()) return Poll::kYield;
      phase_ = Phase::kIndexing;
      join_->copied.Arrive(context_, [this] { PrepareIndex(); });
    }
    if (!join_->copied.is_open()) return Poll::kBlocked;
    if (phase_ == Phase::kIndexing) {
      if (join_->table->IndexChunk()) return Poll::kYield;
      // The order of a chain depends on the threads' timing, which a replay could not repeat. So
      // the chains are sorted if lineage is logged, and also for a range join.
      const bool must_repeat = context_.run().logs_lineage && context_.peers() > 1;
      if (!must_repeat && options_.bounds.empty()) return Poll::kFinished;
      phase_ = Phase::kSortingChains;
      join_->indexed.Arrive(context_, [this] { join_->table->PrepareSorting(); });
    }
    if (!join_->indexed.is_open()) return Poll::kBlocked;
    return join_->table->SortSomeChains() ? Poll::kYield : Poll::kFinished;
  }

 private:
  enum class Phase : uint8_t { kCollecting, kCopying, kIndexing, kSortingChains };

  SharedJoin::ChannelBuild& own() { return join_->builds[context_.peer()]; }

  void Spill(const Batch& batch) {
    std::vector<Column> keys;
    for (const size_t key : input_->layout().keys) keys.push_back(batch.columns[key]);
    own().spilled->Add(batch, keys);
  }

  void SpillChunks() {
    if (!own().spilled) own().spilled = std::make_unique<SpillPartitions>(context_.run());
    for (Batch& chunk : own().chunks.batches) {
      context_.run().CheckCancelled();
      Spill(chunk);
      chunk = {};
    }
    own().chunks = {};
    own().memory->Resize(0);
  }

  void MakeTableUnlessSpilled() {
    bool is_spilled = false;
    for (const SharedJoin::ChannelBuild& each : join_->builds) {
      if (each.layout) join_->layout = *each.layout;
      is_spilled |= each.spilled != nullptr;
    }
    TAMMAR_CHECK(join_->layout.schema != nullptr);
    if (is_spilled) return;
    JoinTable::Chunks chunks;
    for (SharedJoin::ChannelBuild& each : join_->builds) chunks.Add(std::move(each.chunks));
    join_->table =
        std::make_shared<JoinTable>(join_->layout, std::move(chunks), options_, context_.run());
  }

  void PrepareIndex() {
    join_->table->PrepareIndex();
    for (const auto& [key, slot] : filter_slots_) slot->filter = join_->table->filter(key);
  }

  const JoinOptions& options_;
  std::shared_ptr<SharedJoin> join_;
  ChannelContext& context_;
  std::vector<std::pair<size_t, std::shared_ptr<RuntimeFilterSlot>>> filter_slots_;
  std::optional<BuildInput> input_;
  Phase phase_ = Phase::kCollecting;
};

}  // namespace

std::unique_ptr<Operator> OpenJoinBuild(const JoinOptions& options,
                                        std::shared_ptr<SharedJoin> join, ChannelContext& context,
                                        MemoryMeter& meter) {
  return std::make_unique<JoinBuild>(options, std::move(join), context, meter);
}

}  // namespace tammar::internal

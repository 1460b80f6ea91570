// The probe operator of a hash join.
#include <algorithm>

#include "ops/join/join_rounds.h"
#include "ops/join/shared_join.h"

namespace tammar::internal {
namespace {

// Emits matches while its input lasts. After that, it emits its share of the build rows that come
// last or, if the join has spilled, joins its share of the partitions.
class JoinProbe : public Operator {
 public:
  JoinProbe(const JoinOptions& options, std::shared_ptr<SharedJoin> join, ChannelContext& context,
            MemoryMeter& meter)
      : options_(options), join_(std::move(join)), context_(context), meter_(meter) {
    join_->spilled_probes.resize(context.peers());
  }

  // A channel that is stopped early must not keep its peers waiting.
  ~JoinProbe() override {
    if (input_has_ended_) return;
    join_->was_cut_short = true;
    join_->probed.Arrive(context_);
  }

  void Push(Batch batch, int /*stream*/) override {
    if (!matcher_) Bind(*batch.schema);
    if (table_) {
      matcher_->Start(std::move(batch), *table_);
    } else {
      spilled()->Add(batch, partitions_agree_ ? matcher_->Keys(batch) : std::vector<Column>());
    }
  }

  void Finish(int /*stream*/) override {
    TAMMAR_CHECK(matcher_.has_value());
    if (!table_) {
      spilled()->Flush();
    } else if (EmitsBuildRowsLast(options_.kind)) {
      const size_t rows = table_->rows().rows;
      next_build_row_ = rows * context_.peer() / context_.peers();
      end_build_row_ = rows * (context_.peer() + 1) / context_.peers();
    }
    input_has_ended_ = true;
    join_->probed.Arrive(context_);
  }

  Poll Pull(Batch& out) override {
    if (!matcher_) return Poll::kNeedsInput;
    if (!has_sent_schema_) {
      has_sent_schema_ = true;
      out = Batch::Empty(matcher_->output_schema());
      return Poll::kOutput;
    }
    if (rounds_) return rounds_->Pull(out);
    if (matcher_->Next(out)) return out.rows > 0 ? Poll::kOutput : Poll::kYield;
    if (!input_has_ended_) return Poll::kNeedsInput;
    if (table_ && next_build_row_ == end_build_row_) return Poll::kFinished;
    if (!join_->probed.is_open()) return Poll::kBlocked;
    if (join_->was_cut_short) return Poll::kFinished;
    if (!table_) {
      PlanRounds();
      return Poll::kYield;
    }
    const size_t count = std::min(context_.settings().batch_rows, end_build_row_ - next_build_row_);
    out = matcher_->BuildRows(*table_, next_build_row_, count);
    next_build_row_ += count;
    return Poll::kOutput;
  }

 private:
  std::unique_ptr<SpillPartitions>& spilled() { return join_->spilled_probes[context_.peer()]; }

  std::shared_ptr<JoinTable> BuildTable(std::vector<Batch> batches) const {
    return JoinTable::Build(join_->layout, std::move(batches), matcher_->key_types(), options_,
                            context_.run());
  }

  void Bind(const Schema& probe) {
    matcher_.emplace(options_, probe, join_->layout, context_.run());
    const std::vector<Type> built = join_->layout.key_types();
    if (!join_->table) {
      spilled() = std::make_unique<SpillPartitions>(context_.run());
      partitions_agree_ =
          std::ranges::equal(built, matcher_->key_types(), [](const Type& a, const Type& b) {
            return a == b || (a.is_integer() && b.is_integer());
          });
    } else if (built == matcher_->key_types()) {
      table_ = join_->table;
    } else {
      std::call_once(join_->retyping,
                     [this] { join_->retyped_table = BuildTable({join_->table->rows()}); });
      table_ = join_->retyped_table;
    }
  }

  void PlanRounds() {
    rounds_.emplace(options_, join_->layout, *matcher_, context_, meter_);
    if (partitions_agree_ && !options_.keys.empty()) {
      for (size_t p = context_.peer(); p < SpillPartitions::kCount; p += context_.peers()) {
        SpillableRows build;
        SpillableRows probe;
        for (const auto& peer : join_->builds) build.Extend(peer.spilled->partition(p));
        for (const auto& peer : join_->spilled_probes) probe.Extend(peer->partition(p));
        rounds_->Add(std::move(build), std::move(probe));
      }
      return;
    }
    // There are no keys, or the two sides were partitioned in types that hash differently. So every
    // probe row must meet the whole build side.
    SpillableRows build;
    for (const auto& peer : join_->builds) build.Extend(peer.spilled->All());
    if (!EmitsBuildRowsLast(options_.kind)) {
      rounds_->Add(std::move(build), spilled()->All());
    } else if (context_.peer() == 0) {
      SpillableRows probe;
      for (const auto& peer : join_->spilled_probes) probe.Extend(peer->All());
      rounds_->Add(std::move(build), std::move(probe));
    }
  }

  const JoinOptions& options_;
  std::shared_ptr<SharedJoin> join_;
  ChannelContext& context_;
  MemoryMeter& meter_;
  std::optional<Matcher> matcher_;
  std::shared_ptr<JoinTable> table_;
  bool has_sent_schema_ = false;
  bool input_has_ended_ = false;
  size_t next_build_row_ = 0;
  size_t end_build_row_ = 0;

  // Whether equal keys of the two sides hash to the same partition.
  bool partitions_agree_ = true;
  std::optional<JoinRounds> rounds_;
};

}  // namespace

std::unique_ptr<Operator> OpenJoinProbe(const JoinOptions& options,
                                        std::shared_ptr<SharedJoin> join, ChannelContext& context,
                                        MemoryMeter& meter) {
  return std::make_unique<JoinProbe>(options, std::move(join), context, meter);
}

}  // namespace tammar::internal

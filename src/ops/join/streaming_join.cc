// A symmetric hash join, which emits matches while both sides are still arriving.
#include "graph/pending_input.h"
#include "ops/common/memory_pressure.h"
#include "ops/join/build_input.h"
#include "ops/join/channel_join_adapter.h"
#include "ops/join/join_rounds.h"

namespace tammar::internal {
namespace {

// Each batch probes the rows that the other side has sent so far, and is then kept for the rows
// still to come. Join tables are immutable, so each side is a stack of tables, each at least twice
// the size of the next. A row is thus rebuilt, and a batch probes, a logarithmic number of times.
//
// Once memory is refused, the kept rows and all later ones go to disk. The pairs that include a
// later row come out when both streams have ended.
class StreamingJoin : public Operator {
 public:
  StreamingJoin(const ChannelJoinOptions& options, ChannelContext& context, MemoryMeter& meter)
      : context_(context), meter_(meter), names_(options), memory_(*context.run().memory, meter) {
    for (int stream = 0; stream < 2; ++stream) sides_[stream].as_build = names_.Options(1 - stream);
  }

  void Push(Batch batch, int stream) override {
    Side& side = sides_.at(stream);
    Side& other = sides_.at(1 - stream);
    batch = names_.Rename(std::move(batch), stream);
    if (!side.input) {
      side.input.emplace(side.as_build, *batch.schema);
      if (other.input) Bind();
    }
    if (file_) {
      Write(std::move(batch), side.later);
      return;
    }
    if (!other.has_ended) {
      const Batch& kept = side.unindexed.emplace_back(side.input->Reduce(batch).Compact());
      side.bytes += TableBytes(kept);
      must_spill_ = MustRelease(context_, memory_, side.bytes + other.bytes);
    }
    if (!other.input) return;
    Index(other);
    probe_ = std::move(batch);
    probed_ = &other;
    tables_left_ = other.tables.size();
  }

  void Finish(int stream) override {
    Side& other = sides_.at(1 - stream);
    if (!names_.HasSeen(stream)) Push(names_.Placeholder(stream), stream);
    sides_.at(stream).has_ended = true;
    tables_left_ = 0;
    must_spill_ = false;
    other.unindexed.clear();
    other.tables.clear();
    other.bytes = 0;
    memory_.Resize(sides_.at(stream).bytes);
  }

  Poll Pull(Batch& out) override {
    if (owes_schema_) {
      owes_schema_ = false;
      out = names_.Present(Batch::Empty(sides_[0].matcher->output_schema()));
      return Poll::kOutput;
    }
    if (rounds_) {
      const Poll poll = rounds_->Pull(out);
      if (poll == Poll::kOutput) out = names_.Present(out);
      return poll;
    }
    if (probed_ != nullptr && probed_->matcher->Next(out)) {
      if (out.rows == 0) return Poll::kYield;
      out = names_.Present(out);
      return Poll::kOutput;
    }
    if (tables_left_ > 0) {
      --tables_left_;
      probed_->matcher->Start(probe_, *probed_->tables[tables_left_]);
      return Poll::kYield;
    }
    if (must_spill_) {
      must_spill_ = false;
      SpillKeptRows();
    }
    if (!sides_[0].has_ended || !sides_[1].has_ended) return Poll::kNeedsInput;
    if (!file_) return Poll::kFinished;
    PlanRounds();
    return Poll::kYield;
  }

 private:
  struct Side {
    JoinOptions as_build;
    std::optional<BuildInput> input;
    std::optional<Matcher> matcher;  // Probes this side's tables.
    std::vector<Batch> unindexed;
    std::vector<std::shared_ptr<JoinTable>> tables;
    size_t bytes = 0;
    bool has_ended = false;
    // The spilled rows from before memory was refused, which have already met the other side's
    // earlier rows, and those from after.
    SpillableRows earlier;
    SpillableRows later;
  };

  void Bind() {
    for (int stream = 0; stream < 2; ++stream) {
      Side& side = sides_.at(stream);
      side.matcher.emplace(side.as_build, *names_.schema(1 - stream), side.input->layout(),
                           context_.run());
    }
    owes_schema_ = true;
  }

  // Makes a table of the side's new rows, together with those of any tables that are not much
  // larger.
  void Index(Side& side) {
    size_t rows = 0;
    for (const Batch& batch : side.unindexed) rows += batch.rows;
    if (rows == 0) return;
    const BuildLayout& layout = side.input->layout();
    while (!side.tables.empty() && side.tables.back()->rows().rows < 2 * rows) {
      Batch& older = side.unindexed.emplace_back(side.tables.back()->rows());
      older.columns.resize(layout.schema->size());  // Drops the keys that Build has cast.
      rows += older.rows;
      side.tables.pop_back();
    }
    side.tables.push_back(JoinTable::Build(layout, std::exchange(side.unindexed, {}),
                                           side.matcher->key_types(), side.as_build,
                                           context_.run()));
  }

  void Write(Batch batch, SpillableRows& to) {
    PendingInput rows;
    rows.Set(std::move(batch));
    while (rows.has_rows()) {
      context_.run().CheckCancelled();
      to.Write(rows.Take(context_.settings().batch_rows), file_);
    }
  }

  // The layouts keep every column in its position, so a kept row can also serve as a probe row.
  void SpillKeptRows() {
    file_ = context_.run().NewSpillFile();
    for (Side& side : sides_) {
      for (const auto& table : std::exchange(side.tables, {})) {
        side.unindexed.push_back(table->rows());
      }
      for (Batch& batch : std::exchange(side.unindexed, {})) {
        batch.schema = side.input->layout().schema;
        batch.columns.resize(batch.schema->size());
        Write(std::move(batch), side.earlier);
      }
      side.bytes = 0;
    }
    memory_.Resize(0);
  }

  void PlanRounds() {
    auto& [left, right] = sides_;
    rounds_.emplace(right.as_build, right.input->layout(), *right.matcher, context_, meter_);
    right.earlier.Extend(right.later);
    rounds_->Add(std::move(right.later), std::move(left.earlier));
    rounds_->Add(std::move(right.earlier), std::move(left.later));
  }

  ChannelContext& context_;
  MemoryMeter& meter_;
  ChannelJoinAdapter names_;
  Reservation memory_;
  std::array<Side, 2> sides_;
  bool owes_schema_ = false;
  Batch probe_;
  Side* probed_ = nullptr;
  size_t tables_left_ = 0;

  bool must_spill_ = false;
  std::shared_ptr<SpillFile> file_;
  std::optional<JoinRounds> rounds_;
};

}  // namespace

OperatorSpecPtr StreamingJoinSpec(ChannelJoinOptions options) {
  if (options.kind != JoinKind::kInner) {
    Fail(Fault::kQuery, "a join with both sides streaming can only be an inner join");
  }
  std::string description = "Streaming " + ChannelJoinAdapter::Describe(options);
  return MakeOperatorSpec<StreamingJoin>(std::move(description), std::move(options));
}

}  // namespace tammar::internal

#include "ops/join/build_input.h"
#include "ops/join/matcher.h"
#include "ops/join/side_by_side.h"

namespace tammar::internal {
namespace {

// Each batch probes the rows that the other side has sent so far, and is then kept for those still
// to come. Join tables are immutable, so a side is a stack of them, each at least twice the size
// of the next: a row is rebuilt, and a batch probes, a logarithmic number of times.
class StreamingJoin : public Operator {
 public:
  StreamingJoin(const ChannelJoinOptions& options, ChannelContext& context, MemoryMeter& meter)
      : context_(context), names_(options), memory_(*context.run().memory, meter) {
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
    if (!other.has_ended) {
      const Batch& kept = side.unindexed.emplace_back(side.input->Reduce(batch).Compact());
      side.bytes += TableBytes(kept);
      memory_.Resize(side.bytes + other.bytes);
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
    other.unindexed.clear();
    other.tables.clear();
    other.bytes = 0;
    memory_.Resize(sides_.at(stream).bytes);
  }

  Poll Pull(Batch& out) override {
    if (std::exchange(owes_schema_, false)) {
      out = names_.Present(Batch::Empty(sides_[0].matcher->output_schema()));
      return Poll::kOutput;
    }
    if (probed_ != nullptr && probed_->matcher->Next(out)) {
      if (out.rows == 0) return Poll::kYield;
      out = names_.Present(out);
      return Poll::kOutput;
    }
    if (tables_left_ > 0) {
      probed_->matcher->Start(probe_, *probed_->tables[--tables_left_]);
      return Poll::kYield;
    }
    return sides_[0].has_ended && sides_[1].has_ended ? Poll::kFinished : Poll::kNeedsInput;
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
  };

  void Bind() {
    for (int stream = 0; stream < 2; ++stream) {
      Side& side = sides_.at(stream);
      side.matcher.emplace(side.as_build, *names_.schema(1 - stream), side.input->layout(),
                           context_.settings().batch_rows);
    }
    owes_schema_ = true;
  }

  void Index(Side& side) {
    size_t rows = 0;
    for (const Batch& batch : side.unindexed) rows += batch.rows;
    if (rows == 0) return;
    const BuildLayout& layout = side.input->layout();
    for (; !side.tables.empty() && side.tables.back()->rows().rows < 2 * rows;
         side.tables.pop_back()) {
      Batch& older = side.unindexed.emplace_back(side.tables.back()->rows());
      older.columns.resize(layout.schema->size());  // Without the keys that Build has cast.
      rows += older.rows;
    }
    side.tables.push_back(JoinTable::Build(layout, std::exchange(side.unindexed, {}),
                                           side.matcher->key_types(), side.as_build,
                                           context_.run()));
  }

  ChannelContext& context_;
  SideBySide names_;
  Reservation memory_;
  std::array<Side, 2> sides_;
  bool owes_schema_ = false;
  Batch probe_;
  Side* probed_ = nullptr;
  size_t tables_left_ = 0;
};

}  // namespace

OperatorSpecPtr StreamingJoinSpec(ChannelJoinOptions options) {
  if (options.kind != JoinKind::kInner) {
    Fail(Fault::kQuery, "a join with both sides streaming can only be an inner join");
  }
  std::string description = "Streaming " + SideBySide::Describe(options);
  return MakeOperatorSpec<StreamingJoin>(std::move(description), std::move(options));
}

}  // namespace tammar::internal

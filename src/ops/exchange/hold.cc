#include "ops/exchange/hold.h"

#include "core/builder.h"
#include "core/hash.h"
#include "graph/adaptive.h"
#include "graph/spillable_rows.h"
#include "ops/common/memory_pressure.h"

namespace tammar::internal {
namespace {

// An even sample of a stream of unknown length. It takes about every `stride`th row. Whenever it
// has twice the rows that are wanted, it drops every other one, and doubles the stride.
class StreamSample {
 public:
  StreamSample(const Schema& input, const std::vector<std::string>& columns, size_t wanted)
      : columns_(input.IndicesOf(columns)), wanted_(wanted), rows_(input.Select(columns)) {}

  void Add(const Batch& batch) {
    const Batch keys = batch.Project(columns_, rows_.schema());
    while (next_ < batch.rows) {
      std::vector<uint32_t> taken;
      for (; next_ < batch.rows && rows_.rows() + taken.size() < 2 * wanted_; next_ += NextGap()) {
        taken.push_back(next_);
      }
      rows_.Append(keys, taken);
      if (rows_.rows() == 2 * wanted_) Halve();
    }
    next_ -= batch.rows;
  }

  Batch Finish() { return rows_.Finish(); }

 private:
  // The gaps vary, so that they do not fall in step with a pattern in the data.
  size_t NextGap() {
    ++gaps_;
    return 1 + (HashValue(gaps_) >> 8) % (2 * stride_ - 1);
  }

  void Halve() {
    std::vector<uint32_t> kept;
    for (uint32_t row = 0; row < 2 * wanted_; row += 2) kept.push_back(row);
    const Batch all = rows_.Finish();
    rows_.Append(all, kept);
    stride_ *= 2;
  }

  const std::vector<size_t> columns_;
  const size_t wanted_;
  BatchBuilder rows_;
  size_t stride_ = 1;
  size_t next_ = 0;  // The next row to take, counted from the start of the next batch.
  int64_t gaps_ = 0;
};

class Hold final : public Operator {
 public:
  Hold(const HoldOptions& options, ChannelContext& context, MemoryMeter& meter)
      : options_(options),
        context_(context),
        memory_(*context.run().memory, meter),
        must_report_(options.reports) {}

  void Push(Batch batch, int /*stream*/) override {
    if (!is_planned_) is_planned_ = context_.Decide(context_.IsExchangePlanned());
    if (is_planned_) {
      passing_ = std::move(batch);
      return;
    }
    if (must_report_) Observe(batch);
    held_.Append(batch);
    held_.Seal();
    if (!MustRelease(context_, memory_, held_.bytes())) return;
    held_.Spill(file_);
    memory_.Resize(0);
  }

  void Finish(int /*stream*/) override {
    has_ended_ = true;
    seen_.is_complete = true;
    if (must_report_ && !is_planned_) Report();
  }

  Poll Pull(Batch& out) override {
    if (!is_planned_ && !has_ended_) return Poll::kNeedsInput;
    if (!is_planned_ && !context_.IsExchangePlanned()) return Poll::kBlocked;
    if (held_.batches() > 0) {
      out = held_.TakeFirst();
      memory_.Resize(held_.bytes());
      return Poll::kOutput;
    }
    if (!passing_.schema) return has_ended_ ? Poll::kFinished : Poll::kNeedsInput;
    out = std::exchange(passing_, {});
    return Poll::kOutput;
  }

 private:
  void Observe(const Batch& batch) {
    seen_.rows += batch.rows;
    seen_.bytes += batch.Bytes();
    if (!sample_ && !options_.sampled.empty()) {
      sample_.emplace(*batch.schema, options_.sampled, options_.sample_rows);
    }
    if (sample_) sample_->Add(batch);
    if (seen_.bytes > options_.byte_limit || seen_.rows > options_.row_limit) Report();
  }

  void Report() {
    if (sample_) seen_.sample = sample_->Finish();
    context_.ReportStatistics(seen_);
    must_report_ = false;
  }

  const HoldOptions& options_;
  ChannelContext& context_;
  Reservation memory_;
  bool must_report_;
  ChannelStatistics seen_;
  std::optional<StreamSample> sample_;

  const SpillFilePtr file_ = context_.run().NewSpillFile();
  SpillableRows held_;
  Batch passing_;  // A batch that came after the plan. It follows the held rows.
  bool is_planned_ = false;
  bool has_ended_ = false;
};

}  // namespace

OperatorSpecPtr HoldSpec(HoldOptions options) {
  return MakeOperatorSpec<Hold>("Hold until the exchange is planned", std::move(options));
}

}  // namespace tammar::internal

#include "ops/sort/sort.h"

#include "expr/print.h"
#include "graph/pending_input.h"
#include "ops/sort/run_maker.h"

namespace tammar::internal {
namespace {

class Sort final : public Operator {
 public:
  Sort(const SortOptions& options, ChannelContext& context, MemoryMeter& meter)
      : options_(options),
        rows_left_(options.limit.value_or(SIZE_MAX)),
        context_(context),
        meter_(meter),
        merging_(*context.run().memory, meter) {}

  void Push(Batch batch, int /*stream*/) override {
    if (!maker_) maker_.emplace(options_, *batch.schema, 1, context_, meter_);
    maker_->Push(std::move(batch));
  }
  void Finish(int /*stream*/) override {
    has_ended_ = true;
    if (maker_) maker_->Finish();
  }

  Poll Pull(Batch& out) override {
    if (!maker_) return has_ended_ ? Poll::kFinished : Poll::kNeedsInput;
    if (rows_left_ == 0) return End(out);
    if (sorted_.has_rows()) return Emit(out);
    if (!merger_) {
      if (maker_->Work()) return Poll::kYield;
      if (!has_ended_) return Poll::kNeedsInput;
      merger_.emplace(maker_->TakeRuns(), maker_->order(), context_.run());
      merging_.Resize(merger_->working_bytes());
    }
    if (next_range_ == merger_->ranges()) return End(out);
    sorted_.Set(maker_->Narrow(merger_->Merge(next_range_)));
    ++next_range_;
    return Poll::kYield;
  }

 private:
  Poll Emit(Batch& out) {
    out = sorted_.Take(std::min(context_.settings().batch_rows, rows_left_));
    rows_left_ -= out.rows;
    has_emitted_ = true;
    return Poll::kOutput;
  }

  Poll End(Batch& out) {
    if (!has_emitted_) {
      has_emitted_ = true;
      out = Batch::Empty(maker_->output_schema());
      return Poll::kOutput;
    }
    merger_.reset();
    maker_.reset();
    merging_.Resize(0);
    has_ended_ = true;
    return Poll::kFinished;
  }

  const SortOptions& options_;
  size_t rows_left_;
  ChannelContext& context_;
  MemoryMeter& meter_;
  std::optional<RunMaker> maker_;
  bool has_ended_ = false;

  Reservation merging_;
  std::optional<RunMerger> merger_;
  size_t next_range_ = 0;
  PendingInput sorted_;
  bool has_emitted_ = false;
};

}  // namespace

OperatorSpecPtr SortSpec(SortOptions options) {
  std::string description =
      Cat(options.limit ? Cat("Top ", *options.limit, " by ") : "Sort by ", ToSql(options.keys));
  return MakeOperatorSpec<Sort>(std::move(description), std::move(options));
}

}  // namespace tammar::internal

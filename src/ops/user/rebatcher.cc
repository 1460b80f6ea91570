#include "ops/user/rebatcher.h"

#include <algorithm>

namespace tammar::internal {
namespace {

// With this bound, rows of up to 512 bytes still fill a batch.
constexpr size_t kUserBatchBytes = size_t{32} << 20;

class Rebatch : public Operator {
 public:
  Rebatch(const Batching& batching, ChannelContext& context, MemoryMeter& meter)
      : kind_(batching.kind),
        context_(context),
        memory_(*context.run().memory, meter),
        rows_(batching) {}

  void Push(Batch batch, int /*stream*/) override {
    if (!emitted_) schema_ = batch.schema;
    if (kind_ == Batching::Kind::kWorkItems && batch.rows > 0) {
      has_new_item_ = item_ != context_.origin();
      item_ = context_.origin();
    }
    rows_.Add(std::move(batch));
  }
  void Finish(int /*stream*/) override { rows_.End(); }
  void AdvanceWatermark(Mark mark, int /*stream*/) override {
    watermark_ = mark;
    ++watermarks_;
  }
  Mark Watermark() const override { return rows_.is_gathering() ? Mark{} : watermark_; }

  Poll Pull(Batch& out) override {
    const bool has_output = TakeOutput(out);
    if (!rows_.is_gathering()) watermarks_ = 0;
    memory_.Resize(rows_.bytes());
    if (!has_output) {
      // The schema goes out with an empty batch at the end, or before that if a watermark needs it
      // to travel with.
      const bool has_watermark = watermark_ != Mark{} && !rows_.is_gathering();
      const bool owes_schema = !emitted_ && schema_ && (has_watermark || rows_.ended());
      if (!owes_schema) return rows_.ended() ? Poll::kFinished : Poll::kNeedsInput;
      out = Batch::Empty(schema_);
    }
    emitted_ = true;
    return Poll::kOutput;
  }

 private:
  bool TakeOutput(Batch& out) {
    if (has_new_item_) {
      has_new_item_ = false;
      if (rows_.TakeGathered(out)) return true;
    }
    if (rows_.Take(out)) return true;
    // A channel with few rows must not hold up those that it is merged with.
    constexpr size_t kMaxWatermarksHeld = 16;
    if (kind_ != Batching::Kind::kGathered || watermarks_ < kMaxWatermarksHeld) return false;
    return rows_.TakeGathered(out);
  }

  Batching::Kind kind_;
  const ChannelContext& context_;
  Reservation memory_;
  Rebatcher rows_;
  size_t item_ = 0;
  bool has_new_item_ = false;
  SchemaPtr schema_;
  bool emitted_ = false;
  Mark watermark_;
  size_t watermarks_ = 0;  // The number of watermarks since it last held no rows.
};

}  // namespace

void Rebatcher::Add(Batch batch) {
  if (batch.rows == 0) return;
  if (batching_.kind == Batching::Kind::kGathered) row_bytes_ = batch.Bytes() / batch.rows + 1;
  input_ = std::move(batch);
}

Batch Rebatcher::Cut(size_t max_rows) {
  if (offset_ == 0 && input_.rows <= max_rows) return std::exchange(input_, {});
  Batch slice = input_.Slice(offset_, std::min(max_rows, input_.rows - offset_));
  offset_ += slice.rows;
  if (offset_ == input_.rows) {
    input_ = {};
    offset_ = 0;
  }
  return slice;
}

bool Rebatcher::Take(Batch& out) {
  using enum Batching::Kind;
  const Batching::Kind kind = batching_.kind;
  const bool is_bounded = kind == kGathered || kind == kCut;
  const size_t most = kind == kExact ? batching_.rows : (is_bounded ? kUserBatchRows : SIZE_MAX);
  if (kind == kCut || kind == kAsGiven) {
    if (input_.rows == 0) return false;
    out = Cut(most);
    return true;
  }
  if (input_.rows > 0) {
    if (!gathered_) gathered_.emplace(input_.schema);
    const size_t fitting =
        is_bounded ? (kUserBatchBytes - gathered_->bytes()) / row_bytes_ + 1 : SIZE_MAX;
    gathered_->Append(Cut(std::min(fitting, most - gathered_->rows())));
  }
  if (!gathered_) return false;
  const bool is_full =
      gathered_->rows() == most || (is_bounded && gathered_->bytes() >= kUserBatchBytes);
  if (!is_full && !ended_ && input_.rows == 0) return false;
  return TakeGathered(out);
}

bool Rebatcher::TakeGathered(Batch& out) {
  if (!gathered_) return false;
  out = gathered_->Finish();
  gathered_.reset();
  return true;
}

void Rebatcher::TransferState(Archive& archive) {
  Batch held = gathered_ ? gathered_->Finish() : Batch();
  archive(ended_, held);
  if (!held.schema) return;
  gathered_.emplace(held.schema);
  gathered_->Append(held);
}

OperatorSpecPtr RebatchSpec(Batching batching) {
  return MakeOperatorSpec<Rebatch>("Rebatch", batching);
}

}  // namespace tammar::internal

#include "ops/ordered/chunks.h"

#include <algorithm>

#include "core/value.h"

namespace tammar::internal {
namespace {

class MarkChunks : public BatchMapper {
 public:
  MarkChunks(const int64_t& chunk_rows, ChannelContext& /*context*/, MemoryMeter& /*meter*/)
      : chunk_rows_(chunk_rows) {}

  Mark Watermark() const override { return {rows_ / chunk_rows_, rows_}; }

 private:
  Batch Map(Batch batch) override {
    const auto times = Vector::Make(TypeId::kInt64, batch.rows);
    const auto rows = static_cast<int64_t>(batch.rows);
    for (int64_t done = 0; done < rows;) {
      const int64_t count = std::min(rows - done, chunk_rows_ - (rows_ + done) % chunk_rows_);
      std::fill_n(times->mutable_values<int64_t>() + done, count, (rows_ + done) / chunk_rows_);
      done += count;
    }
    const int64_t first = rows_;
    rows_ += rows;
    return marker_.Add(std::move(batch), times, first, 1);
  }

  int64_t chunk_rows_;
  int64_t rows_ = 0;
  Marker marker_;
};

class InChunks : public Operator {
 public:
  InChunks(const OperatorSpecPtr& spec, ChannelContext& context, MemoryMeter& meter)
      : spec_(*spec), context_(context), meter_(meter) {}

  void Push(Batch batch, int /*stream*/) override {
    // A first inner operator gets no rows. It is there to tell the output's schema, without which
    // no watermark can travel.
    if (!has_begun_) {
      has_begun_ = true;
      inner_ = spec_.Open(context_, meter_);
      empty_input_ = Batch::Empty(batch.schema);
    }
    input_ = std::move(batch);
    at_ = 0;
  }
  void AdvanceWatermark(Mark mark, int /*stream*/) override {
    frontier_ = std::max(frontier_, mark.time);
  }
  void Finish(int /*stream*/) override { has_ended_ = true; }
  Mark Watermark() const override { return inner_ ? Mark{chunk_, position_} : Mark{frontier_}; }

  Poll Pull(Batch& out) override {
    const bool has_rows = at_ < input_.rows;
    const int64_t next = has_rows ? Mark::At(input_, at_).time : frontier_;
    if (!inner_ && !has_rows) return has_ended_ ? Poll::kFinished : Poll::kNeedsInput;
    if (!inner_) {
      inner_ = spec_.Open(context_, meter_);
      chunk_ = next;
    }
    const Poll poll = inner_->Pull(out);
    if (poll == Poll::kOutput) AddMarks(out);
    if (poll == Poll::kFinished) inner_.reset();
    if (poll != Poll::kNeedsInput) return poll == Poll::kFinished ? Poll::kYield : poll;
    if (empty_input_.schema) {
      inner_->Push(marker_.Remove(std::exchange(empty_input_, {})), 0);
    } else if (chunk_ == kNoChunk || next > chunk_ || (has_ended_ && !has_rows)) {
      inner_->Finish(0);
    } else if (has_rows) {
      Feed();
    } else {
      return Poll::kNeedsInput;
    }
    return Poll::kYield;
  }

 private:
  static constexpr int64_t kNoChunk = INT64_MIN;

  void Feed() {
    const Column& times = input_.columns[input_.schema->IndexOf(kTimeColumn)];
    size_t end = times.At<int64_t>(input_.rows - 1) == chunk_ ? input_.rows : at_;
    while (end < input_.rows && times.At<int64_t>(end) == chunk_) ++end;
    inner_->Push(marker_.Remove(input_.Slice(at_, end - at_)), 0);
    at_ = end;
  }

  // The types of user code's output may change from batch to batch.
  void AddMarks(Batch& batch) {
    const VectorPtr times = Value::Integer(TypeId::kInt64, chunk_).Repeat(batch.rows).Flat();
    const int64_t first = position_;
    position_ += static_cast<int64_t>(batch.rows);
    if (batch.schema != emitted_ && (!emitted_ || *batch.schema != *emitted_)) adder_ = {};
    emitted_ = batch.schema;
    batch = adder_.Add(std::move(batch), times, first, 1);
  }

  const OperatorSpec& spec_;
  ChannelContext& context_;
  MemoryMeter& meter_;
  Marker marker_;
  Marker adder_;
  SchemaPtr emitted_;

  std::unique_ptr<Operator> inner_;
  int64_t chunk_ = kNoChunk;
  int64_t position_ = 0;
  Batch empty_input_;
  Batch input_;
  size_t at_ = 0;
  int64_t frontier_ = INT64_MIN;
  bool has_begun_ = false;
  bool has_ended_ = false;
};

}  // namespace

OperatorSpecPtr MarkChunksSpec(size_t rows) {
  return MakeOperatorSpec<MarkChunks>(Cat("Cut into chunks of ", rows, " rows"),
                                      static_cast<int64_t>(rows));
}

OperatorSpecPtr InChunksSpec(OperatorSpecPtr inner) {
  std::string description = Cat(inner->Describe(), ", by chunk");
  return MakeOperatorSpec<InChunks>(std::move(description), std::move(inner));
}

}  // namespace tammar::internal

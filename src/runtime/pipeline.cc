#include "runtime/pipeline.h"

#include <algorithm>

namespace tammar::internal {

Pipeline::Pipeline(std::span<const OperatorSpecPtr> specs, std::span<Meter> meters,
                   ChannelContext& context) {
  for (size_t i = 0; i < specs.size(); ++i) {
    chain_.push_back({specs[i]->Open(context, meters[i].memory()), &meters[i].AddChannel()});
  }
  current_ = chain_.size() - 1;
}

void Pipeline::Push(Batch batch, int stream) {
  MeterReading since = MeterReading::Now();
  chain_[0].counters->Enter(since);
  chain_[0].op->Push(std::move(batch), stream);
  chain_[0].counters->Leave(since);
}

void Pipeline::Finish(int stream) {
  MeterReading since = MeterReading::Now();
  chain_[0].counters->Enter(since);
  chain_[0].op->Finish(stream);
  chain_[0].counters->Leave(since);
}

std::optional<int> Pipeline::WantedStream() const {
  return first_ == 0 ? chain_[0].op->WantedStream() : std::nullopt;
}

void Pipeline::AdvanceWatermark(Mark mark, int stream) {
  chain_[0].op->AdvanceWatermark(mark, stream);
  next_to_advance_ = 1;
}

Mark Pipeline::Watermark() const { return chain_.back().op->Watermark(); }

// Moves the latest watermark one operator along the chain. Returns false if it can go no further.
bool Pipeline::PassWatermarkOn() {
  if (next_to_advance_ >= chain_.size() || !chain_[next_to_advance_].has_schema) return false;
  current_ = next_to_advance_;
  ++next_to_advance_;
  chain_[current_].op->AdvanceWatermark(chain_[current_ - 1].op->Watermark(), 0);
  return true;
}

bool Pipeline::TransferState(Archive& archive) {
  for (Entry& entry : chain_) {
    archive(entry.has_schema);
    if (!entry.op) return false;
    const bool has_transferred = entry.op->TransferState(archive);
    if (!has_transferred) return false;
  }
  return true;
}

Poll Pipeline::PullSlice(Entry& entry, Batch& out) {
  if (!entry.emitted.has_rows()) {
    const Poll poll = entry.op->Pull(out);
    if (poll != Poll::kOutput) return poll;
    entry.emitted.Set(std::move(out));
  }
  out = entry.emitted.Take(SIZE_MAX);
  return Poll::kOutput;
}

Poll Pipeline::Pull(Batch& out) {
  MeterReading since = MeterReading::Now();
  bool has_moved_rows = false;
  while (true) {
    Entry& entry = chain_[current_];
    Batch batch;
    // The last operator's batches need no slicing, since senders cut them.
    const bool is_last = current_ + 1 == chain_.size();
    entry.counters->Enter(since);
    const Poll poll = is_last ? entry.op->Pull(batch) : PullSlice(entry, batch);
    entry.counters->AddRows(batch.rows);
    entry.counters->Leave(since);
    if (poll == Poll::kYield || poll == Poll::kBlocked) return poll;
    if (poll == Poll::kNeedsInput) {
      if (current_ == 0) {
        const bool has_passed = PassWatermarkOn();
        return has_passed ? Poll::kYield : Poll::kNeedsInput;
      }
      TAMMAR_CHECK(current_ > first_);
      --current_;
      if (has_moved_rows) return Poll::kYield;
      continue;
    }
    if (poll == Poll::kFinished) {
      // Destroying them frees their state at once, and stops those that a limit has cut short.
      for (; first_ <= current_; ++first_) {
        chain_[first_].op.reset();
        chain_[first_].emitted = {};
      }
    }
    if (is_last) {
      out = std::move(batch);
      return poll;
    }
    has_moved_rows = true;
    ++current_;
    Entry& next = chain_[current_];
    next.counters->Enter(since);
    if (poll == Poll::kFinished) {
      next.op->Finish(0);
    } else if (!next.has_schema || batch.rows > 0) {
      next.has_schema = true;
      next.op->Push(std::move(batch), 0);
    }
    next.counters->Leave(since);
  }
}

}  // namespace tammar::internal

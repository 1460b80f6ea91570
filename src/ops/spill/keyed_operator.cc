#include "ops/spill/keyed_operator.h"

#include <algorithm>

#include "core/hash.h"
#include "ops/common/memory_pressure.h"
#include "ops/spill/ordered_runs.h"
#include "ops/spill/spill_partitions.h"

namespace tammar::internal {
namespace {

// A set of keys that stores only their hashes. A different key with the same hash always counts as
// a member, which does no harm, since all its rows still go the same way.
class HashedKeys {
 public:
  explicit HashedKeys(const std::vector<std::vector<Column>>& tables) {
    for (const std::vector<Column>& keys : tables) {
      const size_t first = hashes_.size();
      hashes_.resize(first + keys[0].size());
      HashRows(keys, keys[0].size(), hashes_.data() + first);
    }
    std::ranges::sort(hashes_);
  }

  size_t bytes() const { return hashes_.size() * sizeof(uint64_t); }

  // Returns two lists: the rows whose keys are not in the set, and the rows whose keys are.
  std::vector<IndicesPtr> Split(std::span<const Column> keys, size_t rows) const {
    std::vector<uint64_t> hashes(rows);
    HashRows(keys, rows, hashes.data());
    std::vector<uint32_t> is_known(rows);
    for (size_t row = 0; row < rows; ++row) {
      is_known[row] = std::ranges::binary_search(hashes_, hashes[row]) ? 1 : 0;
    }
    return GroupRowsByPartition(is_known, 2);
  }

 private:
  std::vector<uint64_t> hashes_;
};

// Wraps one KeyedOperator, the live one. A *round* runs one of the diverted partitions through
// another KeyDiverter, one level deeper.
class KeyDiverter final : public Operator {
 public:
  KeyDiverter(KeyedSetup setup, uint32_t level, ChannelContext& context, MemoryMeter& meter)
      : setup_(std::move(setup)),
        level_(level),
        context_(context),
        meter_(meter),
        reservation_(*context.run().memory, meter),
        live_(setup_.open()),
        streams_(setup_.streams) {}

  void Push(Batch batch, int stream) override {
    streams_[stream].schema = batch.schema;
    const size_t bytes = live_->state_bytes() + (held_keys_ ? held_keys_->bytes() : 0);
    if (!may_divert_) {
      reservation_.Resize(bytes);
    } else if (MustRelease(context_, reservation_, bytes)) {
      FixKeys();
    }
    if (held_keys_ && batch.rows > 0) batch = Divert(batch, stream);
    live_->Push(std::move(batch), stream);
  }

  void Finish(int stream) override { live_->Finish(stream); }
  void AdvanceWatermark(Mark mark, int stream) override { live_->AdvanceWatermark(mark, stream); }
  std::optional<int> WantedStream() const override { return live_->WantedStream(); }
  Mark Watermark() const override {
    return last_watermark_ ? *last_watermark_ : live_->Watermark();
  }

  Poll Pull(Batch& out) override {
    if (!last_watermark_) return live_->Pull(out);
    if (live_) return PullLive(out);
    if (round_) return PullRound(out);
    if (next_partition_ < SpillPartitions::kCount) return BeginRound();
    if (!runs_) return Poll::kFinished;
    return runs_->Pull(out);
  }

 private:
  struct Stream {
    SchemaPtr schema;
    std::optional<SpillPartitions> diverted;
    // The rest describes the stream's input to the current round.
    SpillableRows unread;
    bool has_begun = false;
    bool has_ended = false;
  };

  // From now on, the live operator gets no keys but those that it has.
  void FixKeys() {
    may_divert_ = false;
    const std::vector<std::vector<Column>> keys = live_->HeldKeys();
    if (!keys.empty()) held_keys_.emplace(keys);
  }

  void StartDiverting() {
    last_watermark_ = live_->Watermark();
    for (Stream& stream : streams_) stream.diverted.emplace(context_.run(), level_ + 1);
    if (setup_.is_ordered) runs_.emplace(context_.run());
  }

  // Writes the rows of other keys to disk, and returns the rows that stay.
  Batch Divert(const Batch& batch, int stream) {
    const std::vector<Column> keys = live_->KeysOf(batch, stream);
    const std::vector<IndicesPtr> rows = held_keys_->Split(keys, batch.rows);
    if (rows[0]->size() == 0) return batch;
    if (!last_watermark_) StartDiverting();
    streams_[stream].diverted->Add(batch.Select(rows[0]), SelectRows(keys, rows[0]));
    return batch.Select(rows[1]);
  }

  // Emits the batch in `out`, or adds it to the current run if the output must be merged. An empty
  // batch is always emitted, since it may be the only one that tells the schema.
  Poll EmitOrHold(Batch& out) {
    if (!runs_ || out.rows == 0) return Poll::kOutput;
    runs_->Add(std::exchange(out, {}));
    return Poll::kYield;
  }

  Poll PullLive(Batch& out) {
    const Poll poll = live_->Pull(out);
    if (poll == Poll::kOutput) return EmitOrHold(out);
    if (poll != Poll::kFinished) return poll;
    live_.reset();
    held_keys_.reset();
    reservation_.Resize(0);
    for (Stream& stream : streams_) stream.diverted->Flush();
    return Poll::kYield;
  }

  Poll BeginRound() {
    for (Stream& stream : streams_) {
      stream.unread = stream.diverted->Take(next_partition_);
      stream.has_begun = false;
      stream.has_ended = false;
    }
    ++next_partition_;
    if (streams_[0].unread.rows() == 0) return Poll::kYield;
    if (runs_) runs_->EndRun();
    round_ = std::make_unique<KeyDiverter>(setup_, level_ + 1, context_, meter_);
    return Poll::kYield;
  }

  Poll PullRound(Batch& out) {
    const Poll poll = round_->Pull(out);
    if (poll == Poll::kOutput) return EmitOrHold(out);
    if (poll == Poll::kNeedsInput) FeedRound();
    if (poll == Poll::kFinished) round_.reset();
    return Poll::kYield;
  }

  void FeedRound() {
    const auto first_open = std::ranges::find(streams_, false, &Stream::has_ended);
    const int number = round_->WantedStream().value_or(first_open - streams_.begin());
    Stream& stream = streams_.at(number);
    if (stream.unread.batches() > 0) {
      round_->Push(stream.unread.TakeFirst(), number);
    } else if (!stream.has_begun && stream.schema) {
      round_->Push(Batch::Empty(stream.schema), number);
    } else {
      round_->Finish(number);
      stream.has_ended = true;
    }
    stream.has_begun = true;
  }

  const KeyedSetup setup_;
  const uint32_t level_;
  ChannelContext& context_;
  MemoryMeter& meter_;
  Reservation reservation_;
  std::unique_ptr<KeyedOperator> live_;  // Null once it has finished.
  std::vector<Stream> streams_;
  bool may_divert_ = level_ < SpillPartitions::kLastLevel;
  std::optional<HashedKeys> held_keys_;  // Set once memory is refused.

  // Set once rows are diverted. Their results may belong anywhere after the watermark of that
  // moment, so the watermark can advance no further.
  std::optional<Mark> last_watermark_;
  std::optional<OrderedRuns> runs_;
  size_t next_partition_ = 0;
  std::unique_ptr<KeyDiverter> round_;
};

}  // namespace

std::unique_ptr<Operator> OpenKeyed(KeyedSetup setup, ChannelContext& context, MemoryMeter& meter) {
  return std::make_unique<KeyDiverter>(std::move(setup), 0, context, meter);
}

}  // namespace tammar::internal

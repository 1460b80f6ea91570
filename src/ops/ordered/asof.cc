#include "ops/ordered/asof.h"

#include <algorithm>
#include <array>

#include "expr/cast.h"
#include "expr/print.h"
#include "ops/aggregate/group_table.h"
#include "ops/common/batch_columns.h"
#include "ops/common/routed_keys.h"
#include "ops/ordered/asof_waiting.h"
#include "ops/ordered/order_check.h"
#include "ops/ordered/timed_batch.h"
#include "ops/spill/keyed_operator.h"

namespace tammar::internal {
namespace {

constexpr Int128 kBeforeAllTimes = Int128{INT64_MIN} - 1;

class AsofJoin : public KeyedOperator {
 public:
  static constexpr int kStreams = 2;
  static constexpr bool kIsOrdered = true;

  AsofJoin(const AsofOptions& options, ChannelContext& context, MemoryMeter& meter)
      : options_(options),
        context_(context),
        meter_(meter),
        right_goes_first_((options.direction == AsofDirection::kForward) == options.is_strict),
        sides_{Side(options.left, "left"), Side(options.right, "right")} {}

  void Push(Batch batch, int stream) override {
    sides_[stream].schema = batch.schema;
    if (batch.rows > 0) sides_[stream].arrived.push_back(std::move(batch));
  }
  void AdvanceWatermark(Mark mark, int stream) override { sides_[stream].watermark = mark; }
  void Finish(int stream) override {
    sides_[stream].watermark = Mark::End();
    sides_[stream].has_ended = true;
  }

  Poll Pull(Batch& out) override {
    if (!output_) return Begin(out);
    PrepareArrived(left_);
    PrepareArrived(right_);
    if (waiting_) {
      Batch left;
      Batch matches;
      if (waiting_->Next(RightProgress(), left, matches)) {
        left.columns.pop_back();
        out = Combine(std::move(left), matches);
        return Poll::kOutput;
      }
    }
    if (store_ && store_->IsWasteful(last_.size(), context_.settings().batch_rows)) CompactStore();
    if (waiting_) waiting_->SpillIfNeeded();
    if (const size_t count = CountReadyLeft(); count > 0) return JoinLeft(count, out);
    if (!right_.batches.empty() && Precedes(right_.Next(), left_.Next())) {
      PassRight(left_.Next());
      DeliverAnswers();
      return Poll::kYield;
    }
    // The right side is read to its end, since a row that is out of order there could have been a
    // match.
    return left_.has_ended && right_.has_ended ? Poll::kFinished : Poll::kNeedsInput;
  }

  std::optional<int> WantedStream() const override {
    if (left_.has_ended || right_.has_ended) return std::nullopt;
    if (!output_) return left_.schema ? 1 : 0;
    if (left_.Next() == kAfterAllTimes) return 0;
    return Precedes(right_.Next(), left_.Next()) ? 1 : 0;
  }

  Mark Watermark() const override {
    if (waiting_ && !waiting_->empty()) return waiting_->first_mark();
    if (!left_.arrived.empty()) return {};
    return left_.batches.empty() ? left_.watermark : NextLeftMark();
  }

  size_t state_bytes() const override {
    // A key has a row reference and a time for each direction, and a request.
    constexpr size_t kBytesOfKey = 48;
    // The store is copied when it is compacted.
    return (store_ ? 2 * store_->bytes() : 0) + (groups_ ? groups_->bytes() : 0) +
           last_.size() * kBytesOfKey;
  }

  std::vector<Column> KeysOf(const Batch& batch, int stream) const override {
    return ComparableForms(CastKeys(batch, sides_[stream]));
  }

  std::vector<std::vector<Column>> HeldKeys() const override {
    if (!groups_ || !output_->Find(kTimeColumn)) return {};
    return {groups_->ComparableKeys()};
  }

 private:
  struct Side {
    Side(const AsofOptions::Side& named, const char* which)
        : columns(named), check([&named, which] {
            return Cat("the ", which, " side of an as-of join is not sorted by ",
                       ToSql(named.time));
          }) {}

    // The time of the first row that has not been passed, or a lower bound for it.
    Int128 Next() const { return batches.empty() ? frontier : batches.front().next_time(); }

    const AsofOptions::Side& columns;
    OrderCheck check;
    SchemaPtr schema;
    std::vector<Batch> arrived;
    std::deque<TimedBatch> batches;
    Mark watermark;
    Int128 frontier = kBeforeAllTimes;  // No row that is yet to come is earlier.
    bool has_ended = false;
  };

  // Whether a right row at `right_time` is visited before a left row at `left_time`.
  bool Precedes(Int128 right_time, Int128 left_time) const {
    return right_time != kAfterAllTimes && right_time < left_time + (right_goes_first_ ? 1 : 0);
  }

  Poll Begin(Batch& out) {
    if (!left_.schema) return left_.has_ended ? Poll::kFinished : Poll::kNeedsInput;
    if (!right_.schema && !right_.has_ended) return Poll::kNeedsInput;
    // A right side from user code that emitted nothing has no schema, and adds no columns.
    if (!right_.schema) {
      std::vector<Field> fields = {{options_.right.time->name, TypeId::kNull}};
      for (const ExprPtr& key : options_.right.keys) fields.push_back({key->name, TypeId::kNull});
      right_.schema = MakeSchema(std::move(fields));
    }
    Bind(*left_.schema, *right_.schema);
    out = Batch::Empty(output_);
    return Poll::kOutput;
  }

  void Bind(const Schema& left, const Schema& right) {
    key_types_ = AsofTypes(options_, left, right);
    time_type_ = key_types_.back();
    key_types_.pop_back();
    for (size_t i = 0; options_.is_routed_untyped && i < key_types_.size(); ++i) {
      const ExprPtr& a = options_.left.keys[i];
      const ExprPtr& b = options_.right.keys[i];
      CheckRoutedAlike(a, left.TypeOf(a->name), b, right.TypeOf(b->name));
    }
    axis_.emplace(time_type_, options_.tolerance);
    if (!key_types_.empty()) groups_.emplace(key_types_, context_.settings().collide_hashes);
    std::vector<Field> kept;
    for (const auto& [name, column] : AsofColumns(options_, left, right)) {
      kept_columns_.push_back(right.IndexOf(column->name));
      kept.push_back({name, right.TypeOf(column->name)});
    }
    output_ = WithAddedFields(left, kept);
    const bool looks_forward = options_.direction != AsofDirection::kBackward;
    const Field ordinals{"#0:ordinal", TypeId::kInt64};
    if (looks_forward) kept.push_back(ordinals);
    kept_ = MakeSchema(std::move(kept));
    if (options_.direction != AsofDirection::kForward) store_.emplace(kept_);
    if (!looks_forward) return;
    waiting_.emplace(kept_, *axis_, context_, meter_);
    timed_left_ = WithAddedFields(left, {ordinals});
  }

  // Checks the order of the batches that have arrived, and finds their times and key numbers.
  void PrepareArrived(Side& side) {
    const bool is_right = &side == &right_;
    for (Batch& batch : std::exchange(side.arrived, {})) {
      Column time = Cast(batch.columns[batch.schema->IndexOf(side.columns.time->name)], time_type_);
      if (!HasExactOrdinals(time_type_)) CheckFitsOrdinals(time);
      VectorPtr times = side.check.Pass(time);
      if (!is_right) times = ShiftTimes(times, options_.left_offset);
      side.frontier = times->values<int64_t>()[batch.rows - 1];
      const bool is_left_done = left_.Next() == kAfterAllTimes && (!waiting_ || waiting_->empty());
      if (is_right && is_left_done) continue;
      std::vector<uint32_t> keys = NumberJoinKeys(groups_, CastKeys(batch, side), time,
                                                  is_right ? kNullRightKey : kNullLeftKey);
      MakeRoomForKeys();
      if (is_right) batch = batch.Project(kept_columns_, kept_);
      if (is_right && waiting_) batch.columns.emplace_back(times);
      side.batches.push_back({std::move(batch), std::move(times), std::move(keys)});
    }
    if (side.watermark == Mark::End()) {
      side.frontier = kAfterAllTimes;
    } else if (side.schema->TypeOf(side.columns.time->name) == time_type_) {
      const int64_t time = ShiftTime(side.watermark.time, is_right ? 0 : options_.left_offset);
      side.frontier = std::max<Int128>(side.frontier, time);
    }
  }

  static void CheckFitsOrdinals(const Column& time) {
    for (size_t row = 0; row < time.size(); ++row) {
      const Int128 value = time.At<Int128>(row);
      if (!time.IsValid(row) || value == static_cast<int64_t>(value)) continue;
      Fail(Fault::kData, "the times of an as-of join must fit in 64 bits, but one is ",
           ToSql(Value::At(time, row)));
    }
  }

  std::vector<Column> CastKeys(const Batch& batch, const Side& side) const {
    std::vector<Column> keys = KeyColumns(batch, side.columns.keys);
    for (size_t i = 0; i < keys.size(); ++i) keys[i] = Cast(keys[i], key_types_[i]);
    return keys;
  }

  void MakeRoomForKeys() {
    const size_t count = CountJoinKeys(groups_);
    if (waiting_) waiting_->SetKeyCount(count);
    last_.resize(count, RowStore::kNulls);
    last_times_.resize(count);
  }

  void CompactStore() {
    store_->Keep(last_);
    first_right_ref_.reset();
  }

  // No right row that is still to be passed is earlier than this. Nothing if there are no more.
  std::optional<int64_t> RightProgress() const {
    if (right_.Next() == kAfterAllTimes) return std::nullopt;
    return static_cast<int64_t>(std::max<Int128>(right_.Next(), INT64_MIN));
  }

  // Counts the rows of the first left batch that no right row still to come can precede.
  size_t CountReadyLeft() const {
    if (left_.batches.empty()) return 0;
    const TimedBatch& pending = left_.batches.front();
    const std::span times = pending.time_span().subspan(pending.next);
    const auto is_ready = [&](int64_t time) { return !Precedes(right_.frontier, time); };
    return std::ranges::partition_point(times, is_ready) - times.begin();
  }

  // Passes the right rows that precede a left row at `time`. Each becomes the last row of its key.
  void PassRight(Int128 time) {
    if (!right_goes_first_) --time;
    if (time < INT64_MIN) return;
    const auto limit = static_cast<int64_t>(std::min<Int128>(time, INT64_MAX));
    while (!right_.batches.empty()) {
      TimedBatch& pending = right_.batches.front();
      const auto* times = pending.times->values<int64_t>();
      const uint32_t* keys = pending.keys.data();
      if (store_ && !first_right_ref_) first_right_ref_ = store_->Add(pending.batch);
      const RowStore::Ref stored = first_right_ref_.value_or(RowStore::kNulls);
      const size_t rows = pending.batch.rows;
      size_t row = pending.next;
      RowStore::Ref* last = last_.data();
      int64_t* last_times = last_times_.data();
      for (; row < rows && times[row] <= limit; ++row) {
        last[keys[row]] = stored + row;
        last_times[keys[row]] = times[row];
      }
      for (size_t at = pending.next; waiting_ && at < row; ++at) waiting_->NoteRight(keys[at], at);
      pending.next = row;
      if (row < rows) break;
      if (waiting_) waiting_->EndRight(pending.batch);
      right_.batches.pop_front();
      first_right_ref_.reset();
    }
  }

  void DeliverAnswers() {
    if (waiting_ && !right_.batches.empty()) waiting_->EndRight(right_.batches.front().batch);
  }

  Mark NextLeftMark() const {
    const TimedBatch& pending = left_.batches.front();
    return pending.batch.schema->Find(kTimeColumn) ? Mark::At(pending.batch, pending.next) : Mark{};
  }

  // Finds the backward matches of the next `count` left rows. It emits the rows, unless the join
  // also looks forward.
  Poll JoinLeft(size_t count, Batch& out) {
    const Mark mark = NextLeftMark();
    TimedBatch& pending = left_.batches.front();
    const int64_t* times = pending.times->values<int64_t>() + pending.next;
    const uint32_t* keys = pending.keys.data() + pending.next;
    refs_.resize(count);
    for (size_t row = 0; row < count; ++row) {
      PassRight(times[row]);
      const uint32_t key = keys[row];
      refs_[row] = axis_->Tolerates(last_times_[key], times[row]) ? last_[key] : RowStore::kNulls;
      if (!waiting_) continue;
      const bool is_exact =
          store_ && refs_[row] != RowStore::kNulls && last_times_[key] == times[row];
      waiting_->NoteLeft(is_exact ? kNullLeftKey : key);
    }
    DeliverAnswers();
    Batch left = pending.batch.Slice(pending.next, count);
    const Batch earlier = store_ ? store_->Gather(refs_) : Batch{};
    if (waiting_) {
      left.schema = timed_left_;
      left.columns.push_back(Column(pending.times).Slice(pending.next, count));
      waiting_->EndLeft(left, earlier, mark);
    } else {
      out = Combine(std::move(left), earlier);
    }
    pending.next += count;
    if (pending.is_done()) left_.batches.pop_front();
    return waiting_ ? Poll::kYield : Poll::kOutput;
  }

  Batch Combine(Batch left, const Batch& matches) const {
    left.schema = output_;
    std::copy_n(matches.columns.begin(), kept_columns_.size(), std::back_inserter(left.columns));
    return left;
  }

  const AsofOptions& options_;
  ChannelContext& context_;
  MemoryMeter& meter_;
  const bool right_goes_first_;  // Whether right rows are visited first where times are equal.
  std::array<Side, 2> sides_;
  Side& left_ = sides_[0];
  Side& right_ = sides_[1];

  // Set once both schemas are known.
  SchemaPtr output_;
  SchemaPtr timed_left_;
  SchemaPtr kept_;
  std::vector<size_t> kept_columns_;
  std::vector<Type> key_types_;
  Type time_type_;
  std::optional<AsofAxis> axis_;
  std::optional<GroupTable> groups_;

  // The last right row of each key, and its time. The store is unset unless the join looks
  // backward.
  std::optional<RowStore> store_;
  std::vector<RowStore::Ref> last_;
  std::vector<int64_t> last_times_;
  // The first row of the first right batch, once that batch is in the store.
  std::optional<RowStore::Ref> first_right_ref_;
  std::vector<RowStore::Ref> refs_;
  std::optional<AsofWaiting> waiting_;
};

}  // namespace

OperatorSpecPtr AsofSpec(AsofOptions options) {
  std::string description = Describe(options);
  return MakeKeyedSpec<AsofJoin>(std::move(description), std::move(options));
}

}  // namespace tammar::internal

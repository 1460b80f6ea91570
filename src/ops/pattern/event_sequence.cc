#include "ops/pattern/event_sequence.h"

#include "expr/calendar.h"
#include "expr/print.h"
#include "expr/ticks.h"
#include "graph/order.h"
#include "ops/aggregate/live_keys.h"
#include "ops/common/row_order.h"
#include "ops/pattern/finder_operator.h"
#include "ops/pattern/partial_matches.h"
#include "ops/pattern/term_reader.h"

namespace tammar::internal::pattern {
namespace {

int64_t SpanInUnits(const SequenceOptions& options, const Type& time) {
  if (time.is(TypeId::kUnknown) || time.is(TypeId::kNull)) return options.max_span;
  const bool is_temporal = time.id() >= TypeId::kDate && time.id() <= TypeId::kDuration;
  if (!is_temporal && (!time.is_integer() || time.layout() == Layout::kInt128)) {
    Fail(Fault::kQuery, "the time column '", options.time, "' is ", time,
         ", but must be a date, a time, a timestamp or an integer that fits BIGINT");
  }
  if (!options.is_duration) return options.max_span;
  if (!is_temporal) {
    Fail(Fault::kQuery, "the span must be a number, since '", options.time, "' is ", time);
  }
  return options.max_span / NanosOfTick(time);
}

class SequenceFinder {
 public:
  static constexpr bool kIsOrdered = true;

  SequenceFinder(const SequenceOptions& options, const SchemaPtr& input, const RunContext& run)
      : options_(options),
        run_(run),
        schema_(options.is_marked ? WithMarkFields(SequenceFields(options, *input))
                                  : MakeSchema(SequenceFields(options, *input))),
        stored_(WithMarkFields(input->Select(SequenceInputs(options))->fields())),
        inputs_(input->IndicesOf(SequenceInputs(options))),
        time_(stored_->IndexOf(options.time)),
        keys_(*stored_, options.keys, run.settings),
        store_(stored_, PartialMatches::NoteBytes(options)),
        partial_(options, store_, run, inputs_.size(),
                 SpanInUnits(options, input->TypeOf(options.time))) {}

  SchemaPtr schema() const { return schema_; }
  std::vector<Column> KeysOf(const Batch& input) const { return keys_.Of(Marked(input)); }
  std::vector<std::vector<Column>> HeldKeys() const {
    if (!options_.is_marked) return {};
    return keys_.Tables();
  }
  size_t bytes() const {
    return store_.bytes() + keys_.bytes() + partial_.bytes() + matches_.size() * sizeof(int64_t);
  }

  // No later row, and so no later match, is earlier than this.
  int64_t now() const { return now_; }
  void AdvanceTo(int64_t time) { now_ = std::max(now_, time); }
  void End() { has_ended_ = true; }

  void Add(const Batch& input) {
    if (store_.is_due_for_sweep(keys_.size() + 2 * run_.settings.batch_rows)) Sweep();
    const Batch batch = Marked(input);
    const IndicesPtr rows = Indices::Sequence(store_.Append(batch), batch.rows);
    std::vector<uint32_t> keys;
    keys_.Assign(batch, keys);
    matches_.resize(keys_.size());
    partial_.Screen(*rows, keys_.size());
    for (size_t i = 0; i < batch.rows; ++i) {
      if (!batch.columns[time_].IsValid(i)) continue;
      const Slot row = (*rows)[i];
      if (TimeOf(row) < now_) FailOrder(row);
      now_ = TimeOf(row);
      latest_ = row;
      for (const Slot first : partial_.Offer(keys[i], row)) found_.push_back({first, row, keys[i]});
    }
  }

  // A match waits until time has moved on, since another row of the same time may yet end one that
  // began earlier.
  std::optional<Batch> Next() {
    const auto end = std::ranges::partition_point(
        found_, [&](const Found& match) { return has_ended_ || TimeOf(match.last) < now_; });
    if (end == found_.begin()) return std::nullopt;
    const std::span ready(found_.begin(), end);
    std::ranges::sort(
        ready, {}, [&](const Found& match) { return std::pair(TimeOf(match.last), match.first); });
    Slots firsts;
    Slots lasts;
    std::vector<int64_t> numbers;
    for (const Found& match : ready) {
      firsts.push_back(match.first);
      lasts.push_back(match.last);
      numbers.push_back(matches_[match.key]);
      ++matches_[match.key];
    }
    found_.erase(found_.begin(), end);
    Batch batch{schema_,
                {NumberColumn(numbers), store_.Gather(time_, firsts), store_.Gather(time_, lasts)},
                numbers.size()};
    for (const size_t key : stored_->IndicesOf(options_.keys)) {
      batch.columns.push_back(store_.Gather(key, firsts));
    }
    if (options_.is_marked) {
      batch.columns.push_back(store_.Gather(inputs_.size(), lasts));
      batch.columns.push_back(store_.Gather(inputs_.size() + 1, firsts));
    }
    return batch;
  }

 private:
  struct Found {
    Slot first;
    Slot last;
    uint32_t key;
  };

  Batch Marked(const Batch& input) const {
    Batch batch{stored_, {}, input.rows};
    for (const size_t column : inputs_) batch.columns.push_back(input.columns[column]);
    batch.columns.emplace_back(Ordinals(batch.columns[time_]));
    batch.columns.push_back(options_.is_marked ? input.columns.back()
                                               : Column::Nulls(TypeId::kInt64, input.rows));
    return batch;
  }

  int64_t TimeOf(Slot row) const { return store_.values(inputs_.size()).values<int64_t>()[row]; }

  [[noreturn]] void FailOrder(Slot row) const {
    const Column times = store_.Gather(time_, Slots{row, latest_});
    Fail(Fault::kData, "the input of CEPExecutor is not in order by '", options_.time,
         "': ", ToSql(Value::At(times, 0)), " comes after ", ToSql(Value::At(times, 1)));
  }

  void Sweep() {
    std::vector<std::span<Slot>> lists = {{&latest_, 1}};
    for (Found& match : found_) {
      lists.emplace_back(&match.first, 1);
      lists.emplace_back(&match.last, 1);
    }
    partial_.Sweep(now_, lists);
    store_.Keep(lists);
  }

  const SequenceOptions& options_;
  const RunContext& run_;
  SchemaPtr schema_;
  SchemaPtr stored_;  // The columns at `inputs_`, then time and position.
  std::vector<size_t> inputs_;
  size_t time_;
  LiveKeys keys_;
  RowStore store_;
  PartialMatches partial_;
  std::vector<int64_t> matches_;  // The number of matches so far, by key.
  std::vector<Found> found_;      // In the order of their last rows.
  int64_t now_ = INT64_MIN;
  Slot latest_ = kNoRow;
  bool has_ended_ = false;
};

class SequenceOperator final : public FinderOperator<SequenceFinder, SequenceOptions> {
 public:
  using FinderOperator::FinderOperator;

  void AdvanceWatermark(Mark mark, int /*stream*/) override {
    if (finder() != nullptr) finder()->AdvanceTo(mark.time);
    watermark_ = std::max(watermark_, mark.time);
  }
  Mark Watermark() const override { return {finder() != nullptr ? finder()->now() : watermark_}; }

 private:
  int64_t watermark_ = INT64_MIN;
};

}  // namespace

std::vector<Field> SequenceFields(const SequenceOptions& options, const Schema& input) {
  const Type& time = input.TypeOf(options.time);
  SpanInUnits(options, time);
  for (size_t i = 0; i < options.conditions.size(); ++i) {
    CheckCondition(options.conditions[i], options.events.names[i], input);
  }
  std::vector<Field> fields = {
      {"event_number", TypeId::kInt64}, {"first_event_timestamp", time}, {kLastEventColumn, time}};
  for (const std::string& key : options.keys) fields.push_back({key, input.TypeOf(key)});
  return fields;
}

std::vector<std::string> SequenceInputs(const SequenceOptions& options) {
  NameSet names(options.keys.begin(), options.keys.end());
  names.insert(options.time);
  for (const Formula& condition : options.conditions) CollectInputs(condition, names);
  return {names.begin(), names.end()};
}

OperatorSpecPtr EventSequenceSpec(SequenceOptions options) {
  std::string description = Cat("EventSequence ", JoinText(options.events.names));
  if (!options.keys.empty()) description += Cat(" by ", JoinText(options.keys));
  return MakeKeyedSpec<SequenceOperator>(std::move(description), std::move(options));
}

}  // namespace tammar::internal::pattern

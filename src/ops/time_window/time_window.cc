#include "ops/time_window/time_window.h"

#include "expr/print.h"
#include "ops/aggregate/aggregate.h"
#include "ops/time_window/time_axis.h"

namespace tammar::internal {
namespace {

class NumberInOrder final : public BatchMapper {
 public:
  NumberInOrder(const std::string& time, ChannelContext& /*context*/, MemoryMeter& /*meter*/)
      : time_(time) {}

 private:
  Batch Map(Batch batch) override {
    const Column time = batch.columns[batch.schema->IndexOf(time_)];
    CheckTimeType({time_, time.type()});
    const VectorPtr ticks = TicksOf(time, time_);
    for (size_t row = 0; row < batch.rows; ++row) {
      const int64_t now = ticks->values<int64_t>()[row];
      if (now < latest_) {
        Fail(Fault::kData, "the input of a window is not in order of '", time_,
             "': ", ToSql(Value::At(time, row)), " comes after ",
             ToSql(Value::Integer(time.type(), latest_)));
      }
      latest_ = now;
    }
    const int64_t first = rows_;
    rows_ += batch.rows;
    return marker_.Add(std::move(batch), ticks, first, 1);
  }

  const std::string& time_;
  Marker marker_;
  int64_t latest_ = INT64_MIN;
  int64_t rows_ = 0;
};

const char* KindName(const TimeWindowOptions& options) {
  if (options.kind == TimeWindowOptions::Kind::kSliding) return "Sliding";
  if (options.kind == TimeWindowOptions::Kind::kSession) return "Session";
  return options.hop == options.size ? "Tumbling" : "Hopping";
}

}  // namespace

std::vector<AggregateCall> TimeWindowOptions::Calls() const {
  std::vector<AggregateCall> calls;
  for (const NamedAggregate& aggregate : aggregates) calls.push_back(aggregate.call);
  return calls;
}

std::vector<std::string> TimeWindowOptions::Arguments() const {
  NameSet names;
  for (const AggregateCall& call : Calls()) CollectColumns(AggregateRef(call), names);
  return {names.begin(), names.end()};
}

std::vector<Field> OutputsOf(const TimeWindowOptions& options, const Schema& input) {
  std::vector<Field> fields = {{options.time, input.TypeOf(options.time)}};
  CheckTimeType(fields[0]);
  const WindowGrid checks_lengths(options, fields[0].type);
  for (const std::string& key : options.keys) fields.push_back({key, input.TypeOf(key)});
  for (const auto& [name, call] : options.aggregates) fields.push_back({name, TypeOf(call, input)});
  return fields;
}

OperatorSpecPtr TimeWindowSpec(const TimeWindowOptions& options) {
  std::string description =
      Cat(KindName(options), "Window ", ToSql(options.Calls()), " over ", options.time,
          options.keys.empty() ? "" : " by ", JoinText(options.keys));
  return (options.per_row ? RowWindowsSpec : WholeWindowsSpec)(std::move(description), options);
}

OperatorSpecPtr NumberInOrderSpec(std::string time) {
  std::string description = Cat("CheckOrder ", time);
  return MakeOperatorSpec<NumberInOrder>(std::move(description), std::move(time));
}

}  // namespace tammar::internal

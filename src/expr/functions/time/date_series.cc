// range and generate_series of timestamps, as lists.
#include "expr/functions/temporal.h"
#include "expr/functions/time/timeline.h"
#include "expr/nested.h"

namespace tammar::internal {
namespace {

constexpr size_t kMaxTimestamps = 50'000'000;

// Returns 1 if the step leads forwards, and -1 if it leads backwards.
int DirectionOf(Interval step) {
  const auto [least, most] = std::minmax<int64_t>({step.months, step.days, step.nanos / 1000});
  if ((least < 0) == (most > 0)) {
    Fail(Fault::kData, "the interval of a series must lead either forwards or backwards");
  }
  return most > 0 ? 1 : -1;
}

// Each timestamp is the one before plus the interval.
Column TimeSeries(Args args, bool includes_stop) {
  const Type& type = args[0].type();
  const Timeline timeline(type);
  const VectorPtr nulls = MakeResult(TypeId::kBool, args);
  Lists lists{{}, {0}};
  std::vector<int64_t> timestamps;
  for (size_t row = 0; row < nulls->size(); ++row) {
    if (nulls->IsValid(row)) {
      const int64_t start = args[0].At<int64_t>(row);
      const int64_t stop = args[1].At<int64_t>(row);
      if (!IsFiniteTime(start) || !IsFiniteTime(stop)) {
        Fail(Fault::kData, "the ends of a series must be finite");
      }
      const auto step = std::bit_cast<Interval>(args[2].At<Int128>(row));
      const int sign = DirectionOf(step);
      const Int128 end = Int128{stop} + (includes_stop ? sign : 0);
      for (Int128 at = start; sign * at < sign * end; at = timeline.Add(timestamps.back(), step)) {
        if (timestamps.size() == kMaxTimestamps) {
          Fail(Fault::kResources, "series of timestamps can have ", kMaxTimestamps,
               " items a batch");
        }
        timestamps.push_back(static_cast<int64_t>(at));
      }
    }
    lists.offsets.push_back(static_cast<int32_t>(timestamps.size()));
  }
  auto items = Vector::Make(type, timestamps.size());
  std::ranges::copy(timestamps, items->mutable_values<int64_t>());
  lists.items = Column(std::move(items));
  return JoinLists(ListType(type), lists, args);
}

NodePtr BindTimeSeries(const Nodes& args, bool includes_stop) {
  const bool has_time = IsDateOrTimestamp(*args[0]) || IsDateOrTimestamp(*args[1]);
  if (!IsSpan(*args[2]) && !(has_time && Converts(*args[2], TypeId::kInterval))) return nullptr;
  const Nodes ends = {WithTimeType(args[0]), WithTimeType(args[1])};
  if (!IsDateOrTimestamp(*ends[0]) || !IsDateOrTimestamp(*ends[1])) return nullptr;
  const Type type = Type::Timestamp(TimeUnit::kMicro, UnifiedType(ends)->zone());
  const auto end = [&](size_t i) {
    return CastNode(IsDateOrTimestamp(*args[i]) ? InMicros(args[i]) : args[i], type);
  };
  return KernelNode(
      ListType(type), {end(0), end(1), CastNode(args[2], TypeId::kInterval)},
      [=](Args columns) { return TimeSeries(columns, includes_stop); }, kMayFail);
}

}  // namespace

void AddDateSeries(Registry& registry) {
  registry.Add("range", 3, 3, [](const Nodes& args) { return BindTimeSeries(args, false); });
  registry.Add("generate_series", 3, 3,
               [](const Nodes& args) { return BindTimeSeries(args, true); });
}

}  // namespace tammar::internal

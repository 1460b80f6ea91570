// Sequences of events.
#include "bindings/convert.h"
#include "tammar/tammar.h"

namespace tammar::bindings {
namespace {

using Events = std::vector<std::pair<std::string, std::optional<Expression>>>;

EventSequence SequenceOf(std::string time_column, const Events& events, int64_t max_span,
                         bool is_duration, Names by) {
  EventSequence sequence{std::move(time_column), {}, max_span, std::move(by)};
  if (is_duration) sequence.max_span = std::chrono::nanoseconds(max_span);
  for (const auto& [name, condition] : events) sequence.events.push_back({name, condition});
  return sequence;
}

}  // namespace

void BindPatterns(nb::module_& module) {
  nb::class_<EventSequence>(module, "EventSequence")
      .def_static("of", SequenceOf)
      .def("executor", CEPExecutor)
      .def("find_in", [](const EventSequence& self, const DataStream& stream) -> DataStream {
        return OrderedStream(stream).PatternRecognize(self);
      });
}

}  // namespace tammar::bindings

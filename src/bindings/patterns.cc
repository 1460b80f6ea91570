#include "bindings/convert.h"
#include "ops/pattern/syntax.h"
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
  nb::enum_<RowsPerMatch>(module, "RowsPerMatch")
      .value("one", RowsPerMatch::kOne)
      .value("all", RowsPerMatch::kAll)
      .value("all_omit_empty", RowsPerMatch::kAllOmitEmpty)
      .value("all_with_unmatched", RowsPerMatch::kAllWithUnmatched);
  nb::enum_<AfterMatch>(module, "AfterMatch")
      .value("past_last_row", AfterMatch::kPastLastRow)
      .value("to_next_row", AfterMatch::kToNextRow)
      .value("to_first", AfterMatch::kToFirst)
      .value("to_last", AfterMatch::kToLast);
  nb::class_<RowPattern>(module, "RowPattern")
      .def(nb::init<Names, std::vector<OrderBy>, std::vector<Expression>, RowsPerMatch, AfterMatch,
                    std::string, std::string, std::map<std::string, Names>,
                    std::map<std::string, Expression>>());
  nb::class_<EventSequence>(module, "EventSequence")
      .def_static("of", SequenceOf)
      .def("executor", CEPExecutor)
      .def("find_in", [](const EventSequence& self, const DataStream& stream) -> DataStream {
        return OrderedStream(stream).PatternRecognize(self);
      });
  module.def("of_variable", Of);
  module.def("pattern_variables", [](const std::string& text) {
    Names variables;
    internal::pattern::ParsePattern(text, variables);
    return variables;
  });
}

}  // namespace tammar::bindings

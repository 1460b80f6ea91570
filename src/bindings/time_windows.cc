// Windows over time, and shifts.
#include "bindings/convert.h"
#include "bindings/module.h"
#include "tammar/tammar.h"

namespace tammar::bindings {

void BindTimeWindows(nb::module_& module) {
  nb::class_<WindowLength>(module, "WindowLength").def(nb::init<int64_t>());
  module.def("duration",
             [](int64_t nanos) { return WindowLength(std::chrono::nanoseconds(nanos)); });
  const nb::class_<tammar::Window> window(module, "Window");
  nb::enum_<Trigger>(module, "Trigger")
      .value("event", Trigger::kOnEvent)
      .value("completion", Trigger::kOnCompletion);
  module.def("tumbling_window", TumblingWindow);
  module.def("hopping_window", HoppingWindow);
  module.def("sliding_window", SlidingWindow);
  module.def("session_window", SessionWindow);
  module.def("window_executor", WindowExecutor);
  module.def("windowed_transform",
             [](const DataStream& stream, const tammar::Window& over, Trigger trigger) {
               return DataStream(OrderedStream(stream).WindowedTransform(over, trigger));
             });
  module.def("shift", [](const DataStream& stream, int64_t n, const Names& by,
                         const Expression& fill_value, const Names& columns) {
    return DataStream(OrderedStream(stream).Shift(n, by, fill_value, columns));
  });
}

}  // namespace tammar::bindings

// Ordered streams. Python holds them as DataStreams.
#include <nanobind/stl/variant.h>

#include "api/access.h"
#include "bindings/convert.h"

namespace tammar::bindings {
namespace {

using Stream = const DataStream&;

// Python passes a timedelta as a whole number of nanoseconds, with `is_duration` set.
AsofOn MakeAsofOn(std::string left, std::string right, Names left_by, Names right_by,
                  AsofStrategy strategy, std::optional<std::variant<int64_t, double>> tolerance,
                  bool is_duration, std::string suffix, bool is_strict, std::string matched_time) {
  AsofOn on{std::move(left), std::move(right), std::move(left_by), std::move(right_by), strategy};
  on.suffix = std::move(suffix);
  on.is_strict = is_strict;
  on.matched_time = std::move(matched_time);
  if (tolerance) std::visit([&](auto number) { on.tolerance = number; }, *tolerance);
  if (is_duration) on.tolerance = std::chrono::nanoseconds(std::get<int64_t>(on.tolerance));
  return on;
}

}  // namespace

void BindOrdered(nb::module_& module) {
  nb::enum_<AsofStrategy>(module, "AsofStrategy")
      .value("backward", AsofStrategy::kBackward)
      .value("forward", AsofStrategy::kForward)
      .value("nearest", AsofStrategy::kNearest);
  const nb::class_<AsofOn> asof_on(module, "AsofOn");
  module.def("asof_on", MakeAsofOn);
  module.def("sorted_asof_executor", SortedAsofExecutor);
  module.def(
      "in_file_order",
      [](Stream files, const std::string& column) -> DataStream {
        return internal::InFileOrder(files, column);
      },
      Waits());
  nb::borrow<nb::class_<DataStream>>(module.attr("DataStream"))
      .def("has_order", &DataStream::has_order)
      .def("sorted_by", [](Stream self) { return OrderedStream(self).sorted_by(); })
      .def("join_asof",
           [](Stream self, Stream right, const AsofOn& on) -> DataStream {
             return OrderedStream(self).JoinAsof(right, on);
           })
      .def("join_window",
           [](Stream self, Stream right, const AsofOn& on, WindowLength before, WindowLength after,
              const std::vector<Expression>& results) -> DataStream {
             return OrderedStream(self).JoinWindow(
                 right, {before, after, on.left, on.right, on.left_by, on.right_by}, results);
           })
      .def("in_source_order", &DataStream::InSourceOrder)
      .def("in_whole_files", &DataStream::InWholeFiles)
      .def("stateful_transform_by",
           [](Stream self, const AnyExecutor& executor, const NewSchema& new_schema,
              const Names& required, const Names& by,
              const std::optional<PlacementStrategy>& placement) {
             return OrderedStream(self).StatefulTransformBy(executor, new_schema, required, by,
                                                            placement);
           });
  nb::borrow<nb::class_<GroupedDataStream>>(module.attr("GroupedDataStream"))
      .def("cogroup", &GroupedDataStream::Cogroup);
}

}  // namespace tammar::bindings

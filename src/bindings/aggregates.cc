// Users' aggregates. Python's arrive as the callable of python/tammar/_user_code/aggregates.py.
#include <arrow/array/array_base.h>
#include <arrow/table.h>

#include "api/access.h"
#include "bindings/convert.h"
#include "core/portable_function.h"
#include "expr/aggregate_code.h"

namespace tammar::bindings {
namespace {

using internal::AggregateCode;

struct CallAggregateStep {
  Callback function;

  ArrowValues operator()(internal::AggregateStep step, const AggregateCode::Arrays& arrays,
                         const AggregateCode::Offsets& offsets) const {
    arrow::FieldVector fields;
    for (const ArrowValues& array : arrays) fields.push_back(arrow::field("", array->type()));
    const ArrowTable table = arrow::Table::Make(arrow::schema(fields), arrays);
    const WithGil gil;
    ArrowValues values;
    FromPython(function(static_cast<int>(step), ToPython(table), offsets), values);
    return values;
  }
};

AnyAggregate PythonAggregate(nb::handle steps, const std::string& name, const ArrowType& state,
                             const ArrowType& result) {
  return internal::Access::Make<AnyAggregate>(
      AggregateCode{name,
                    {},
                    internal::Type::FromArrow(state),
                    internal::Type::FromArrow(result),
                    internal::MakePortable(CallAggregateStep{Callback(steps)})});
}

}  // namespace

void BindAggregates(nb::module_& module) {
  nb::class_<AnyAggregate>(module, "Aggregate").def("call", &AnyAggregate::operator());
  module.def("user_aggregate", PythonAggregate);
  module.def("plugin_aggregate", PluginAggregate);
}

}  // namespace tammar::bindings

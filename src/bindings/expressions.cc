// Expressions and sort keys.
#include <arrow/buffer.h>
#include <arrow/compute/expression.h>

#include "api/access.h"
#include "bindings/convert.h"
#include "core/arrow_status.h"
#include "expr/result_types.h"

namespace tammar::bindings {
namespace {

Names RequiredColumns(const Expression& expression) {
  const std::set<std::string> names = expression.RequiredColumns();
  return {names.begin(), names.end()};
}

Expression FromSerializedArrow(const nb::bytes& bytes) {
  const auto buffer = arrow::Buffer::FromString({bytes.c_str(), bytes.size()});
  return FromArrowExpression(internal::Unwrap(arrow::compute::Deserialize(buffer), Fault::kQuery));
}

}  // namespace

void BindExpressions(nb::module_& module) {
  using Text = const std::string&;
  using Value = const Expression&;
  nb::class_<Expression>(module, "Expr")
      .def(nb::init<bool>())
      .def(nb::init<int64_t>())
      .def(nb::init<double>())
      .def(nb::init<std::string>())
      .def("alias", &Expression::Alias)
      .def("name", &Expression::name)
      .def("sql", &Expression::Sql)
      .def("required_columns", RequiredColumns)
      .def("is_in", &Expression::IsIn)
      .def("slice", [](Value text, int32_t offset,
                       std::optional<uint32_t> length) { return text.str().Slice(offset, length); })
      .def("strptime", [](Value text, Text kind) { return text.str().Strptime(kind); })
      .def("offset_by",
           [](Value time, int64_t count, Text unit) { return time.dt().OffsetBy(count, unit); })
      .def("truncate", [](Value time, Text unit) { return time.dt().Truncate(unit); });
  nb::class_<OrderBy>(module, "OrderBy").def(nb::init<Expression, bool, bool>());

  module.def("column", Col);
  module.def("literal", Lit);
  module.def("arrow_expression", FromSerializedArrow);
  module.def("call", Function);
  module.def("aggregate", Aggregate);
  module.def("cast",
             [](Value value, const ArrowType& to, bool is_try) { return value.Cast(to, !is_try); });
  module.def("enum_type", [](Names categories) {
    return internal::Type::Enum(std::move(categories)).ToArrow();
  });
  module.def("result_schema", [](const std::shared_ptr<arrow::Schema>& schema) {
    return internal::UserSchema(*internal::ImportSchema(*schema));
  });
  module.def("for_polars", [](const ArrowTable& table) { return internal::ForPolars(*table); });
  module.def("summary", Summary);
}

}  // namespace tammar::bindings

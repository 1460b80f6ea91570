#include "expr/arrow_call.h"

#include <arrow/compute/exec.h>

#include "core/arrow_bridge.h"
#include "core/arrow_status.h"

namespace tammar::internal {

Column CallArrow(const std::string& function, const Column& argument,
                 const arrow::compute::FunctionOptions* options) {
  InitializeArrowCompute();
  auto result = arrow::compute::CallFunction(function, {ExportColumn(argument)}, options);
  return ImportArray(Unwrap(std::move(result), Fault::kQuery).make_array());
}

}  // namespace tammar::internal

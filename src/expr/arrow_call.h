#pragma once

#include "core/arrow_kernels.h"
#include "core/column.h"

namespace arrow::compute {
class FunctionOptions;
}

namespace tammar::internal {

/// Runs one of Arrow's compute functions on one column. Its failure is a query error.
Column CallArrow(const std::string& function, const Column& argument,
                 const arrow::compute::FunctionOptions* options = nullptr);

}  // namespace tammar::internal

#pragma once

#include "expr/registry.h"

namespace tammar::internal {

/// Binds a function that prepares itself for the value of one argument, such as a pattern or a date
/// part. `bind` gets `args` with a constant that is not null at `position`. If that argument is not
/// constant, `bind` runs during evaluation, once for each distinct value in a batch, and its result
/// is cast to `type`. The result is null wherever the argument is.
NodePtr Specialize(const Type& type, const Nodes& args, size_t position, Overload bind);

}  // namespace tammar::internal

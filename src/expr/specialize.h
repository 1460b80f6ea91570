#pragma once

#include "expr/registry.h"

namespace tammar::internal {

/// For a function that prepares itself for one argument's value, such as a pattern or a date part.
/// `bind` gets `args` with a constant that is not null at `position`. If that argument varies, it
/// is called during evaluation, once for each value in a batch, and its result is cast to `type`.
/// Where the argument is null, so is the result.
NodePtr Specialize(const Type& type, const Nodes& args, size_t position, Overload bind);

}  // namespace tammar::internal

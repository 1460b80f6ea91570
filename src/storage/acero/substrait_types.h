// Validates types and literals before Arrow converts them. Arrow trusts their parameters, and
// aborts or reads out of bounds for a bad one. The functions throw query errors. `depth` counts the
// messages around this one.
#pragma once

#include "storage/acero/substrait.h"

namespace tammar::internal::storage {

void CheckType(const Message& type, int depth);
void CheckNamedStruct(const Message& schema, int depth);
void CheckLiteral(const Message& literal, int depth);

}  // namespace tammar::internal::storage

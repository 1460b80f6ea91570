// Converts between the engine's values and Substrait's literals.
#pragma once

#include "expr/expr.h"
#include "substrait/types.h"

namespace tammar::internal::substrait {

/// Returns a Literal message.
std::string WriteLiteral(const Value& value, ExtensionWriter& extensions);

/// Reads a Literal message that is null or scalar. Throws a query error for any other, and for a
/// value that its type cannot hold.
Value ReadValue(const Message& literal, const TypeReader& types);

/// Returns the field that is set in the literal's `oneof`.
int LiteralKind(const Message& literal);

}  // namespace tammar::internal::substrait

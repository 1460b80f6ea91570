// Turns parsed JSON into values of any type, a level at a time over whole columns.
#pragma once

#include "expr/json_document.h"

namespace tammar::internal {

struct JsonRules {
  /// Whether a value that does not fit, or a key that is missing or repeated, is a data error.
  /// Otherwise the innermost affected value becomes null.
  bool is_strict = true;
  /// Whether an object may have keys that its struct lacks.
  bool takes_other_keys = false;
  /// Whether a string such as "2.5" passes for an integer, and "1" for a boolean.
  bool takes_loose_strings = false;
  /// Whether JSON's null stays the text `null`, rather than SQL's null, where the target type is
  /// JSON.
  bool keeps_nulls = false;
};

/// Converts `values` to the type `to`. JSON's null becomes a null, and a string loses its quotes
/// unless the target is JSON.
Column FromJson(const JsonValues& values, const Type& to, JsonRules rules);

}  // namespace tammar::internal

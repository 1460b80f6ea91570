// Turns parsed JSON into values of any type, a level at a time over whole columns.
#pragma once

#include "expr/json_document.h"

namespace tammar::internal {

struct JsonRules {
  /// Whether a value that does not fit, or a key that is missing or repeated, is a data error. Else
  /// the innermost value that is affected is null.
  bool is_strict = true;
  /// Whether an object may have keys that its struct lacks.
  bool takes_other_keys = false;
  /// Whether a string such as "2.5" passes for an integer, and "1" for a boolean.
  bool takes_loose_strings = false;
  /// Whether JSON's null stays that text where the target is JSON.
  bool keeps_nulls = false;
};

/// JSON's null gives a null. A string loses its quotes unless it stays JSON.
Column FromJson(const JsonValues& values, const Type& to, JsonRules rules);

}  // namespace tammar::internal

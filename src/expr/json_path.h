#pragma once

#include <optional>

#include "expr/json_document.h"

namespace tammar::internal {

/// A way into a JSON document. Immutable.
class JsonPath {
 public:
  /// From a path such as `$.a."b c"[0][#-1][*]`, a pointer such as `/a/0`, or else one key.
  /// Throws a query error if it is malformed.
  explicit JsonPath(Text text);
  /// An element of an array, counted from 0, or from the end if `index` is negative.
  explicit JsonPath(int64_t index) : steps_{{.index = index}} {}

  /// Whether it may lead to several values.
  bool has_wildcard() const;
  /// Appends what it leads to.
  void Find(const JsonValue& root, std::vector<const JsonValue*>& found) const {
    Follow(root, 0, found);
  }

 private:
  struct Step {
    std::optional<std::string> key;  // Leads into an object.
    std::optional<int64_t> index;    // Leads into an array.
    bool takes_all = false;
  };

  void ParsePointer(Text rest);
  bool ParseSteps(Text rest);
  void Follow(const JsonValue& value, size_t depth, std::vector<const JsonValue*>& found) const;

  std::vector<Step> steps_;
};

}  // namespace tammar::internal

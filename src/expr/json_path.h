#pragma once

#include <optional>
#include <span>

#include "expr/json_document.h"

namespace tammar::internal {

/// A way into a JSON document. Immutable.
class JsonPath {
 public:
  static constexpr size_t kMostSteps = JsonDocument::kMaxDepth;
  /// Each one multiplies the values that are found by up to the depth of the document.
  static constexpr int kMostDescents = 2;

  struct Step {
    enum class Reach : uint8_t {
      kOne,
      kAll,      ///< Every member of an object if it has a key, and of an array if it has an index.
      kDescent,  ///< The value itself and all inside it, a level at a time.
    };

    /// Leads into an object.
    std::optional<std::string> key;
    /// Leads into an array, from its end if it is negative.
    std::optional<int64_t> index;
    /// Whether a value that is written here goes after the last element.
    bool appends = false;
    Reach reach = Reach::kOne;
  };

  /// From a path such as `$.a."b c"[0][#-1][*]..d`, a pointer such as `/a/0`, or else one key.
  /// Throws an error with `fault` if it is malformed.
  explicit JsonPath(Text text, Fault fault = Fault::kQuery);
  explicit JsonPath(Step step) : steps_{std::move(step)} {}

  std::span<const Step> steps() const { return steps_; }
  /// Whether it may lead to several values.
  bool has_wildcard() const;
  /// Appends what it leads to.
  void Find(const JsonValue& root, JsonValues& found) const { Follow(root, 0, found); }

 private:
  void ParsePointer(Text rest);
  bool ParseSteps(Text rest);
  bool TakeKey(Text& rest);
  bool TakeIndex(Text& rest);
  void Follow(const JsonValue& value, size_t depth, JsonValues& found) const;
  void Descend(const JsonValue& value, size_t depth, JsonValues& found) const;

  std::vector<Step> steps_;
};

}  // namespace tammar::internal

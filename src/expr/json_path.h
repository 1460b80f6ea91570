#pragma once

#include <optional>
#include <span>

#include "expr/json_document.h"

namespace tammar::internal {

/// A parsed JSONPath or JSON Pointer, which selects values in a document. Immutable.
class JsonPath {
 public:
  static constexpr size_t kMaxSteps = JsonDocument::kMaxDepth;
  /// Limits the steps `..` and `**`. Each can multiply the values found by the depth of the
  /// document.
  static constexpr int kMaxDescents = 2;

  struct Step {
    enum class Reach : uint8_t {
      kOne,
      kAll,      ///< Every member of an object if it has a key, and of an array if it has an index.
      kDescent,  ///< The value itself and all inside it, a level at a time.
    };

    /// The key to follow, if the value is an object.
    std::optional<std::string> key;
    /// The index to follow, if the value is an array. A negative one counts from the end.
    std::optional<int64_t> index;
    /// Whether a value that is written here goes after the last element.
    bool appends = false;
    Reach reach = Reach::kOne;
  };

  /// Parses a path such as `$.a."b c"[0][#-1][*]..d`, or a pointer such as `/a/0`. Any other text
  /// is a single key. Throws an error with `fault` if it is malformed.
  explicit JsonPath(Text text, Fault fault = Fault::kQuery);
  explicit JsonPath(Step step) : steps_{std::move(step)} {}

  std::span<const Step> steps() const { return steps_; }
  /// Whether it may lead to several values.
  bool has_wildcard() const;
  /// Appends the values that the path selects.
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

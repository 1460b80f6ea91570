#include "expr/arrow_call.h"
#include "expr/numeric.h"
#include "expr/registry.h"
#include "expr/text.h"

namespace tammar::internal {
namespace {

// Past the end of any string, and small enough to add.
constexpr int64_t kFar = int64_t{1} << 40;

Text Substring(Text text, int64_t start, int64_t length) {
  start = std::clamp(start, -kFar, kFar);
  length = std::clamp(length, -2 * kFar, 2 * kFar);
  const int64_t from = start < 0 ? CountCharacters(text) + start : start - 1;
  return Characters(text, std::min(from, from + length), std::max(from, from + length));
}

}  // namespace

void AddStrings(Registry& registry) {
  const Type text = TypeId::kString;
  const Type count = TypeId::kInt64;
  registry.AddRows("substring substr", {text, count, count}, text,
                   [](Text value, int64_t start, int64_t length) { return Substring(value, start, length); });
  registry.AddRows("substring substr", {text, count}, text,
                   [](Text value, int64_t start) { return Substring(value, start, 2 * kFar); });
  registry.AddRows("length len char_length character_length", {text}, count,
                   [](Text value) { return CountCharacters(value); });
  registry.AddKernel("lower lcase", {text}, text,
                     [](Args args) { return CallArrow("utf8_lower", args[0]); });
  registry.AddKernel("upper ucase", {text}, text,
                     [](Args args) { return CallArrow("utf8_upper", args[0]); });
}

}  // namespace tammar::internal

// Splits text at a literal separator.
#include "expr/functions/plain.h"
#include "expr/list_access.h"

namespace tammar::internal {
namespace {

Column SplitRows(Args args) {
  return MakeTextLists(args.first(1), [&](size_t row, std::vector<Text>& parts) {
    const Text text = args[0].At<StringView>(row).view();
    if (args[1].IsValid(row)) {
      SplitText(text, args[1].At<StringView>(row).view(), parts);
    } else {
      parts.push_back(text);
    }
  });
}

Column SplitPart(Args args) {
  std::vector<Text> parts;
  return MapRows(TypeId::kString, args, [&](Text text, Text separator, int64_t position) {
    parts.clear();
    SplitText(text, separator, parts);
    const int64_t index = position < 0 ? std::ssize(parts) + position : position - 1;
    return index >= 0 && index < std::ssize(parts) ? parts[index] : Text();
  });
}

}  // namespace

void AddSplitting(Registry& registry) {
  const Type text = TypeId::kString;
  registry.AddKernel("string_split str_split string_to_array split", {text, text}, ListType(text),
                     SplitRows);
  registry.AddKernel("split_part", {text, text, TypeId::kInt64}, text, SplitPart);
}

}  // namespace tammar::internal

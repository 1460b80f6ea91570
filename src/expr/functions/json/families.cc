#include "expr/functions/json/families.h"

namespace tammar::internal {

NodePtr JsonArgument(const NodePtr& node) {
  if (node->type.is(TypeId::kNested)) {
    return CastNode(CastNode(node, TypeId::kJson), TypeId::kString);
  }
  return Converts(*node, TypeId::kString) ? CastNode(node, TypeId::kString) : nullptr;
}

void AddOverJson(Registry& registry, Text names, size_t least, size_t most, const Overload& bind) {
  registry.Add(names, least, most, [=](const Nodes& args) -> NodePtr {
    Nodes texts;
    for (const NodePtr& arg : args) texts.push_back(JsonArgument(arg));
    return std::ranges::count(texts, nullptr) == 0 ? bind(texts) : nullptr;
  });
}

Column FormatDocuments(const Type& type, const Column& texts, const DocumentFormatter& format) {
  JsonDocument document;
  return FormatRows(type, texts.size(), {&texts, 1}, [&](size_t row, std::string& out) {
    return format(document.Parse(TextAt(texts, row)), out);
  });
}

void AddDocumentFormatter(Registry& registry, Text names, const Type& type,
                          const DocumentFormatter& format) {
  const auto kernel = [=](Args args) { return FormatDocuments(type, args[0], format); };
  AddOverJson(registry, names, 1, 1,
              [=](const Nodes& args) { return KernelNode(type, args, kernel, Effect::kMayFail); });
}

void AddJson(Registry& registry) {
  for (const auto add : {AddJsonEditing, AddJsonFormatting, AddJsonMaking, AddJsonMerging,
                         AddJsonReading, AddJsonStructure, AddJsonWalking}) {
    add(registry);
  }
}

}  // namespace tammar::internal

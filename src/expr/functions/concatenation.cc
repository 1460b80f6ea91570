// The operator || and the functions concat, concat_ws and array_to_string.
#include "expr/list_access.h"
#include "expr/registry.h"
#include "expr/text.h"

namespace tammar::internal {
namespace {

// Stores the concatenation of the texts with which `for_each_text` calls its argument. They are
// measured before any is copied, so a result past the size limit is refused at once.
template <class ForEachText>
void StoreJoined(Vector& out, size_t row, const ForEachText& for_each_text) {
  size_t size = 0;
  for_each_text([&](Text text) { size += text.size(); });
  CheckTextSize(size);
  char short_text[StringView::kInlineSize];
  char* const start = size <= sizeof short_text ? short_text : out.heap().Allocate(size);
  char* next = start;
  for_each_text([&](Text text) { next = std::ranges::copy(text, next).out; });
  StoreRow(out, row, Text(start, size));
}

// Fills the valid rows of `out` with those of `parts` that are not null, `separator` between them.
Column Concatenate(std::shared_ptr<Vector> out, Args parts, const Column* separator) {
  for (size_t row = 0; row < out->size(); ++row) {
    StoreJoined(*out, row, [&](const auto& take) {
      Text before;
      for (const Column& part : out->IsValid(row) ? parts : Args()) {
        if (!part.IsValid(row)) continue;
        take(before);
        take(part.At<StringView>(row).view());
        if (separator != nullptr) before = separator->At<StringView>(row).view();
      }
    });
  }
  return Column(std::move(out));
}

bool HoldsLists(const NodePtr& node) { return IsList(node->type); }

NodePtr BindOperator(const Nodes& args) {
  const auto is_bare_null = [](const NodePtr& arg) {
    return arg->is_constant() && arg->type.is(TypeId::kNull);
  };
  if (std::ranges::any_of(args, is_bare_null)) return ConstantNode({});
  if (std::ranges::any_of(args, HoldsLists)) {
    const NodePtr joined = CallNode("list_concat", args);
    const NodePtr has_null =
        CallNode("or", {CallNode("is_null", {args[0]}), CallNode("is_null", {args[1]})});
    return CallNode("case", {has_null, ConstantNode({}), joined});
  }
  const bool is_binary = args[0]->type.is(TypeId::kBinary) && args[1]->type.is(TypeId::kBinary);
  const Type type = is_binary ? TypeId::kBinary : TypeId::kString;
  return KernelNode(type, CastAll(args, type), [=](Args parts) {
    return Concatenate(MakeResult(type, parts), parts, nullptr);
  });
}

NodePtr BindConcat(const Nodes& args) {
  if (std::ranges::any_of(args, HoldsLists)) return CallNode("list_concat", args);
  return KernelNode(TypeId::kString, CastAll(args, TypeId::kString), [](Args parts) {
    return Concatenate(Vector::Make(TypeId::kString, parts[0].size()), parts, nullptr);
  });
}

// Skips null items. A list of only nulls gives a null, and an empty one `if_empty`.
NodePtr JoinItems(const NodePtr& list, const NodePtr& separator, std::optional<Text> if_empty) {
  const Nodes args = {CastNode(list, ListType(TypeId::kString)),
                      CastNode(separator, TypeId::kString)};
  return KernelNode(TypeId::kString, args, [=](Args columns) {
    const ListReader lists(columns[0]);
    auto out = MakeResult(TypeId::kString, columns);
    for (size_t row = 0; row < out->size(); ++row) {
      bool has_items = false;
      StoreJoined(*out, row, [&](const auto& take) {
        Text before;
        for (int64_t i = lists.begin(row); i < lists.end(row); ++i) {
          if (!lists.items().IsValid(i)) continue;
          has_items = true;
          take(before);
          take(lists.items().At<StringView>(i).view());
          before = columns[1].At<StringView>(row).view();
        }
      });
      if (!has_items) StoreRow(*out, row, lists.size(row) == 0 ? if_empty : std::nullopt);
    }
    return Column(std::move(out));
  });
}

NodePtr BindSeparated(const Nodes& args) {
  Nodes texts;
  for (const NodePtr& arg : args) {
    texts.push_back(HoldsLists(arg) ? JoinItems(arg, args[0], std::nullopt)
                                    : CastNode(arg, TypeId::kString));
  }
  return KernelNode(TypeId::kString, texts, [](Args columns) {
    return Concatenate(MakeResult(TypeId::kString, columns.first(1)), columns.subspan(1),
                       columns.data());
  });
}

}  // namespace

void AddConcatenation(Registry& registry) {
  registry.Add("||", 2, 2, BindOperator);
  registry.Add("concat", 1, Registry::kAnyCount, BindConcat);
  registry.Add("concat_ws", 2, Registry::kAnyCount, BindSeparated);
  registry.Add("array_to_string", 2, 2,
               [](const Nodes& args) { return JoinItems(args[0], args[1], ""); });
}

}  // namespace tammar::internal

// Reformats a document: with indents, with its keys sorted, or without its nulls.
#include <algorithm>

#include "expr/functions/json/families.h"

namespace tammar::internal {
namespace {

void AppendIndented(const JsonValue& value, size_t depth, std::string& out) {
  constexpr size_t kIndent = 4;
  if (value.count == 1) {
    value.AppendCompact(out);
    return;
  }
  out += value.text.front();
  for (const JsonValue& member : value.is_object() ? value.keys() : value.elements()) {
    out += &member == value.first() ? "\n" : ",\n";
    out.append((depth + 1) * kIndent, ' ');
    if (value.is_object()) {
      member.AppendCompact(out);
      out += ": ";
    }
    AppendIndented(value.is_object() ? *member.next() : member, depth + 1, out);
    CheckTextSize(out.size());
  }
  out += '\n';
  out.append(depth * kIndent, ' ');
  out += value.text.back();
}

// Sorts the keys of an object, or removes some.
using KeyArranger = void (*)(JsonValues& keys);

void AppendArranged(const JsonValue& value, KeyArranger arrange, std::string& out) {
  if (value.count == 1) {
    value.AppendCompact(out);
    return;
  }
  JsonBrackets brackets(value.is_object(), out);
  for (const JsonValue& element : value.elements()) {
    brackets.StartElement();
    AppendArranged(element, arrange, out);
  }
  JsonValues keys;
  for (const JsonValue& key : value.keys()) keys.push_back(&key);
  arrange(keys);
  for (const JsonValue* key : keys) {
    brackets.StartMember(*key);
    AppendArranged(*key->next(), arrange, out);
  }
  brackets.Close();
}

void SortJsonKeys(JsonValues& keys) { std::ranges::stable_sort(keys, {}, &JsonValue::Unquoted); }

void DropKeysOfNulls(JsonValues& keys) {
  std::erase_if(keys, [](const JsonValue* key) { return key->next()->is_null(); });
}

DocumentFormatter Arranging(KeyArranger arrange) {
  return [=](const JsonValue& root, std::string& out) {
    AppendArranged(root, arrange, out);
    return true;
  };
}

}  // namespace

void AddJsonFormatting(Registry& registry) {
  AddDocumentFormatter(registry, "json_pretty", TypeId::kString,
                       [](const JsonValue& root, std::string& out) {
                         AppendIndented(root, 0, out);
                         return true;
                       });
  AddDocumentFormatter(registry, "json_normalize", TypeId::kString, Arranging(SortJsonKeys));
  AddDocumentFormatter(registry, "json_strip_nulls", TypeId::kJson, Arranging(DropKeysOfNulls));
}

}  // namespace tammar::internal

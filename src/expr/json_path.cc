#include "expr/json_path.h"

#include <charconv>

namespace tammar::internal {
namespace {

std::optional<int64_t> ParseIndex(Text text) {
  int64_t index = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), index);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(index)
                                                                  : std::nullopt;
}

bool HasContent(const JsonValue& key, Text content) {
  const Text written = key.text.substr(1, key.text.size() - 2);
  // An escape is longer than what it stands for.
  if (written.size() < content.size()) return false;
  return std::ranges::count(written, '\\') > 0 ? key.Unquoted() == content : written == content;
}

}  // namespace

JsonPath::JsonPath(Text text) {
  if (text.starts_with('/')) {
    ParsePointer(text.substr(1));
  } else if (text.starts_with('$')) {
    if (!ParseSteps(text.substr(1))) Fail(Fault::kQuery, "the JSON path '", text, "' is malformed");
  } else if (!text.empty()) {
    steps_.push_back({std::string(text)});
  }
}

void JsonPath::ParsePointer(Text rest) {
  std::vector<Text> parts;
  SplitText(rest, "/", parts);
  for (const Text part : parts) {
    std::string key;
    for (size_t i = 0; i < part.size(); ++i) {
      const bool is_escape = part.substr(i).starts_with("~0") || part.substr(i).starts_with("~1");
      key += is_escape ? "~/"[part[++i] - '0'] : part[i];
    }
    steps_.push_back({key, part.starts_with('-') ? std::nullopt : ParseIndex(part)});
  }
}

bool JsonPath::ParseSteps(Text rest) {
  while (!rest.empty()) {
    size_t end = 0;
    if (rest.starts_with(".\"")) {
      std::string key;
      for (end = 2; end < rest.size() && rest[end] != '"'; ++end) {
        if (rest.substr(end).starts_with("\\\"") || rest.substr(end).starts_with("\\\\")) ++end;
        key += rest[end];
      }
      if (end++ == rest.size()) return false;
      steps_.push_back({key});
    } else if (rest[0] == '.') {
      end = std::min(rest.find_first_of(".[", 1), rest.size());
      const Text key = rest.substr(1, end - 1);
      if (key.empty() || key == "**") return false;
      steps_.push_back({std::string(key), std::nullopt, key == "*"});
    } else {
      end = rest.find(']') + 1;
      if (rest[0] != '[' || end == 0) return false;
      const Text inside = rest.substr(1, end - 2);
      const std::optional<int64_t> index =
          inside == "*" ? 0 : ParseIndex(inside.substr(inside.starts_with("#-") ? 1 : 0));
      if (!index) return false;
      steps_.push_back({std::nullopt, index, inside == "*"});
    }
    rest.remove_prefix(end);
  }
  return true;
}

bool JsonPath::has_wildcard() const { return std::ranges::any_of(steps_, &Step::takes_all); }

void JsonPath::Follow(const JsonValue& value, size_t depth,
                      std::vector<const JsonValue*>& found) const {
  if (depth == steps_.size()) return found.push_back(&value);
  const Step& step = steps_[depth];
  if (value.is_object() && step.key) {
    for (const JsonValue* key = value.first(); key != value.next(); key = key->next()->next()) {
      if (!step.takes_all && !HasContent(*key, *step.key)) continue;
      Follow(*key->next(), depth + 1, found);
      if (!step.takes_all) return;
    }
  } else if (value.is_array() && step.index) {
    int64_t index = *step.index < 0 ? -static_cast<int64_t>(value.length()) : 0;
    for (const JsonValue* item = value.first(); item != value.next(); item = item->next()) {
      if (index++ == *step.index || step.takes_all) Follow(*item, depth + 1, found);
    }
  }
}

}  // namespace tammar::internal

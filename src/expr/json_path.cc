#include "expr/json_path.h"

#include "expr/scanner.h"

namespace tammar::internal {
namespace {

using JsonReach = JsonPath::Step::Reach;

// An index too large for int64_t is clamped, and is still past the end of every array.
std::optional<int64_t> ParseJsonIndex(Text digits) {
  const std::optional<uint64_t> index = FromChars<uint64_t>(digits);
  if (!index) return std::nullopt;
  return std::min<uint64_t>(*index, INT64_MAX);
}

// Unescapes one token of a JSON Pointer. Returns nullopt if it has a tilde that is not ~0 or ~1.
std::optional<std::string> KeyInPointer(Text token) {
  std::string key;
  while (!token.empty()) {
    const bool is_escape = token.starts_with("~0") || token.starts_with("~1");
    if (!is_escape && token[0] == '~') return std::nullopt;
    key += is_escape ? "~/"[token[1] - '0'] : token[0];
    token.remove_prefix(is_escape ? 2 : 1);
  }
  return key;
}

bool SkipPathPrefix(Text& text, Text prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

}  // namespace

JsonPath::JsonPath(Text text, Fault fault) {
  if (text.starts_with('/')) {
    ParsePointer(text.substr(1));
  } else if (text.starts_with('$')) {
    if (!ParseSteps(text.substr(1))) Fail(fault, "the JSON path '", text, "' is malformed");
  } else if (!text.empty()) {
    steps_.push_back({std::string(text)});
  }
  if (steps_.size() > kMaxSteps ||
      std::ranges::count(steps_, JsonReach::kDescent, &Step::reach) > kMaxDescents) {
    Fail(fault, "a JSON path can have at most ", kMaxSteps, " steps, and ", kMaxDescents,
         " that are .. or **");
  }
}

void JsonPath::ParsePointer(Text rest) {
  std::vector<Text> tokens;
  SplitText(rest, "/", tokens);
  for (const Text token : tokens) {
    const bool is_padded = token.size() > 1 && token[0] == '0';
    steps_.push_back(
        {KeyInPointer(token), is_padded ? std::nullopt : ParseJsonIndex(token), token == "-"});
  }
}

bool JsonPath::ParseSteps(Text rest) {
  const Step descent{.reach = JsonReach::kDescent};
  const Step any_member{.key = "", .index = 0, .reach = JsonReach::kAll};
  while (!rest.empty()) {
    bool is_step = true;
    if (SkipPathPrefix(rest, ".**")) {
      steps_.push_back(descent);
      if (rest.empty()) steps_.push_back(any_member);
    } else if (SkipPathPrefix(rest, "..*")) {
      steps_.insert(steps_.end(), {descent, any_member});
    } else if (SkipPathPrefix(rest, "..")) {
      steps_.push_back(descent);
      if (rest.starts_with('[')) {
        is_step = TakeIndex(rest);
      } else {
        is_step = TakeKey(rest);
      }
    } else if (SkipPathPrefix(rest, ".")) {
      is_step = TakeKey(rest);
    } else {
      is_step = TakeIndex(rest);
    }
    if (!is_step) return false;
  }
  return true;
}

bool JsonPath::TakeKey(Text& rest) {
  if (SkipPathPrefix(rest, "*")) {
    steps_.push_back({.key = "", .reach = JsonReach::kAll});
    return true;
  }
  std::string key;
  if (SkipPathPrefix(rest, "\"")) {
    while (!rest.starts_with('"')) {
      if (rest.empty()) return false;
      const size_t size = rest.starts_with("\\\"") || rest.starts_with("\\\\") ? 2 : 1;
      key += rest[size - 1];
      rest.remove_prefix(size);
    }
    rest.remove_prefix(1);
  } else {
    key = rest.substr(0, rest.find_first_of(".["));
    rest.remove_prefix(key.size());
  }
  steps_.push_back({key});
  return !key.empty();
}

bool JsonPath::TakeIndex(Text& rest) {
  const size_t end = rest.find(']');
  if (!rest.starts_with('[') || end == Text::npos) return false;
  Text inside = rest.substr(1, end - 1);
  rest.remove_prefix(end + 1);
  if (inside == "*" || inside == "#") {
    steps_.push_back(inside == "*" ? Step{.index = 0, .reach = JsonReach::kAll}
                                   : Step{.appends = true});
    return true;
  }
  if (inside.starts_with("#-")) inside.remove_prefix(1);
  const bool is_from_end = SkipPathPrefix(inside, "-");
  const std::optional<int64_t> index = ParseJsonIndex(inside);
  if (!index) return false;
  steps_.push_back({.index = is_from_end ? -*index : *index, .appends = is_from_end && index == 0});
  return true;
}

bool JsonPath::has_wildcard() const {
  return std::ranges::any_of(steps_,
                             [](const Step& step) { return step.reach != JsonReach::kOne; });
}

void JsonPath::Follow(const JsonValue& value, size_t depth, JsonValues& found) const {
  if (depth == steps_.size()) {
    found.push_back(&value);
    return;
  }
  const Step& step = steps_[depth];
  if (step.reach == JsonReach::kDescent) {
    Descend(value, depth, found);
    return;
  }
  const bool takes_all = step.reach == JsonReach::kAll;
  if (value.is_object() && step.key) {
    for (const JsonValue& key : value.keys()) {
      if (!takes_all && !key.HasContent(*step.key)) continue;
      Follow(*key.next(), depth + 1, found);
      if (!takes_all) return;
    }
  } else if (step.index) {
    int64_t index = *step.index < 0 ? -static_cast<int64_t>(value.length()) : 0;
    for (const JsonValue& element : value.elements()) {
      if (takes_all || index == *step.index) Follow(element, depth + 1, found);
      ++index;
    }
  }
}

void JsonPath::Descend(const JsonValue& value, size_t depth, JsonValues& found) const {
  JsonValues queue = {&value};
  for (size_t i = 0; i < queue.size(); ++i) {
    const JsonValue& next = *queue[i];
    Follow(next, depth + 1, found);
    for (const JsonValue& element : next.elements()) queue.push_back(&element);
    for (const JsonValue& key : next.keys()) queue.push_back(key.next());
  }
}

}  // namespace tammar::internal

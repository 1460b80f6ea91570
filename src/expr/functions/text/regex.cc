#include "expr/regex.h"

#include "expr/functions/plain.h"
#include "expr/list_access.h"
#include "expr/scanner.h"
#include "expr/specialize.h"

namespace tammar::internal {
namespace {

// No UTF-8 text holds this byte, so it can mark where matches begin and end.
constexpr char kMark = '\xFF';

Column GroupOrEmpty(const Column& text, const FirstMatches& matches, size_t group) {
  auto out = MakeResult(text.type(), {&text, 1});
  for (size_t row = 0; row < text.size(); ++row) StoreRow(*out, row, matches.Group(row, group));
  return Column(std::move(out));
}

template <bool kWhole>
NodePtr BindMatch(const Regex& regex, const Nodes& args) {
  return KernelNode(TypeId::kBool, {args[0]},
                    [=](Args texts) { return regex.Matches(texts[0], kWhole); });
}

size_t GroupNumber(const NodePtr& node) {
  const Int128 group = node->value().integer();
  if (group < 0 || group > 9) Fail(Fault::kQuery, "the group of a regular expression is 0 to 9");
  return group;
}

NodePtr BindExtract(const Regex& regex, const Nodes& args) {
  return KernelNode(TypeId::kString, {args[0]}, [=, group = GroupNumber(args[2])](Args text) {
    return GroupOrEmpty(text[0], regex.Locate(text[0], group + 1), group);
  });
}

NodePtr BindReplace(const Regex& regex, const Nodes& args) {
  const std::string replacement = args[2]->value().text();
  regex.ReplaceAll(Value::String("").Repeat(1), replacement);  // Checks the replacement.
  const ReplacementSize size(replacement);
  return KernelNode(TypeId::kString, {args[0]}, [=](Args texts) {
    if (regex.is_global()) return regex.ReplaceAll(texts[0], replacement);
    // Arrow's own single replacement loses the context that \b and $ depend on.
    const FirstMatches matches =
        regex.Locate(texts[0], replacement.find('\\') == Text::npos ? 1 : 10);
    auto out = MakeResult(TypeId::kString, texts);
    std::string result;
    for (size_t row = 0; row < out->size(); ++row) {
      const Text text = texts[0].At<StringView>(row).view();
      if (!matches.Found(row)) {
        StoreRow(*out, row, text);
        continue;
      }
      const Text match = matches.Group(row, 0);
      Int128 total = text.size() - match.size() + size.literal_bytes;
      for (size_t group = 0; group < size.group_uses.size(); ++group) {
        const size_t uses = size.group_uses[group];
        if (uses > 0) total += Int128{uses} * matches.Group(row, group).size();
      }
      CheckTextSize(total);
      const size_t start = match.data() - text.data();
      result = text.substr(0, start);
      for (size_t i = 0; i < replacement.size(); ++i) {
        const bool is_escape = replacement[i] == '\\';
        i += is_escape;
        const bool is_group = is_escape && IsDigit(replacement[i]);
        result += is_group ? matches.Group(row, replacement[i] - '0') : Text(&replacement[i], 1);
      }
      StoreRow(*out, row, result += text.substr(start + match.size()));
    }
    return Column(std::move(out));
  });
}

// `pieces` are what lies around the matches and, between each two of those, a group of a match.
using MatchPicker = std::function<void(std::span<const Text> pieces, std::vector<Text>& items)>;

NodePtr MatchListNode(const Regex& regex, const NodePtr& text, size_t group,
                      const MatchPicker& fill) {
  return KernelNode(ListType(TypeId::kString), {text}, [=](Args texts) {
    const Column marked = regex.ReplaceAll(texts[0], Cat(kMark, '\\', group, kMark));
    std::vector<Text> pieces;
    return MakeTextLists(texts, [&](size_t row, std::vector<Text>& items) {
      pieces.clear();
      SplitText(marked.At<StringView>(row).view(), {&kMark, 1}, pieces);
      fill(pieces, items);
    });
  });
}

NodePtr BindExtractAll(const Regex& regex, const Nodes& args) {
  const size_t group = GroupNumber(args[2]);
  if (group > regex.group_count())
    Fail(Fault::kQuery, "the regular expression has no group ", group);
  const bool may_be_empty = regex.MayBeEmpty(group);
  return MatchListNode(regex, args[0], group,
                       [=](std::span<const Text> pieces, std::vector<Text>& items) {
                         for (size_t i = 1; i < pieces.size(); i += 2) {
                           const bool took_part = may_be_empty || !pieces[i].empty();
                           items.push_back(took_part ? pieces[i] : Text());
                         }
                       });
}

NodePtr BindSplit(const Regex& regex, const Nodes& args) {
  return MatchListNode(
      regex, args[0], 0, [](std::span<const Text> pieces, std::vector<Text>& items) {
        // An empty match at either end splits nothing off.
        if (pieces.size() > 2 && pieces[0].empty() && pieces[1].empty()) pieces = pieces.subspan(2);
        if (pieces.size() > 2 && pieces.back().empty() && pieces.last(2)[0].empty()) {
          pieces = pieces.first(pieces.size() - 2);
        }
        for (size_t i = 0; i < pieces.size(); i += 2) items.push_back(pieces[i]);
      });
}

using RegexBinder = NodePtr (*)(const Regex& regex, const Nodes& args);

// `parameters` are the text, the pattern and at most one more. The options may follow them.
void AddRegexFunction(Registry& registry, Text names, std::vector<Type> parameters,
                      const Type& result, RegexBinder bind) {
  const size_t count = parameters.size();
  const auto with_pattern = [=](const Nodes& args) {
    const Regex regex(args[1]->value().text(),
                      args.size() > count
                          ? ConstantText(args[count], "the options of a regular expression")
                          : "");
    return Specialize(result, args, count - 1,
                      [=](const Nodes& fixed) { return bind(regex, fixed); });
  };
  const auto overload = [=](const Nodes& args) {
    return Specialize(result, args, 1, with_pattern);
  };
  registry.Add(names, parameters, overload);
  parameters.emplace_back(TypeId::kString);
  registry.Add(names, std::move(parameters), overload);
}

// A struct with a field for each of the first groups.
NodePtr BindNamedGroups(const Nodes& args) {
  const Type text = TypeId::kString;
  if (!Converts(*args[0], text) || args[2]->type != ListType(text)) return nullptr;
  const Regex regex(
      ConstantText(args[1], "a pattern with named results"),
      args.size() > 3 ? ConstantText(args[3], "the options of a regular expression") : "");
  const std::vector<std::string> names = ConstantTexts(args[2], "the name of a group");
  if (names.empty() || names.size() > regex.group_count()) {
    Fail(Fault::kQuery, "regexp_extract has ", names.size(), " names for ", regex.group_count(),
         " groups");
  }
  std::vector<Field> fields;
  for (const std::string& name : names) fields.push_back({name, text});
  const Type type = StructType(Schema(fields).fields());
  return KernelNode(type, {CastNode(args[0], text)}, [=](Args texts) {
    const FirstMatches matches = regex.Locate(texts[0], fields.size() + 1);
    std::vector<Column> groups;
    while (groups.size() < fields.size())
      groups.push_back(GroupOrEmpty(texts[0], matches, groups.size() + 1));
    return JoinStruct(type, groups, texts);
  });
}

}  // namespace

void AddRegex(Registry& registry) {
  const Type text = TypeId::kString;
  const Type number = TypeId::kInt64;
  AddRegexFunction(registry, "regexp_matches", {text, text}, TypeId::kBool, BindMatch<false>);
  registry.Declare("regexp_matches",
                   {.strictness = ScalarProperties::Strictness::kFirst, .matches_pattern = true});
  AddRegexFunction(registry, "regexp_full_match", {text, text}, TypeId::kBool, BindMatch<true>);
  AddRegexFunction(registry, "regexp_replace", {text, text, text}, text, BindReplace);
  AddRegexFunction(registry, "regexp_split_to_array string_split_regex str_split_regex",
                   {text, text}, ListType(text), BindSplit);
  for (const char* name : {"regexp_extract", "regexp_extract_all"}) {
    const auto whole_match = [=](Nodes args) {
      args.insert(args.begin() + 2, ConstantNode(Value::Integer(number, 0)));
      return CallNode(name, args);
    };
    registry.Add(name, {text, text}, whole_match);
    registry.Add(name, 3, 3, [=](const Nodes& args) {
      return args[2]->type == text ? whole_match(args) : nullptr;
    });
  }
  AddRegexFunction(registry, "regexp_extract", {text, text, number}, text, BindExtract);
  AddRegexFunction(registry, "regexp_extract_all", {text, text, number}, ListType(text),
                   BindExtractAll);
  registry.Add("regexp_extract", 3, 4, BindNamedGroups);
  AddPlain(registry, "regexp_escape", EscapeRegex);
}

}  // namespace tammar::internal

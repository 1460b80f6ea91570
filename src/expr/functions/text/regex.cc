// The SQL functions of regular expressions. expr/regex.h explains how they reach RE2.
#include "expr/regex.h"

#include <numeric>
#include <set>

#include "core/ascii.h"
#include "expr/functions/plain.h"
#include "expr/functions/text/all_matches.h"
#include "expr/list_access.h"
#include "expr/scanner.h"
#include "expr/specialize.h"

namespace tammar::internal {
namespace {

// A text without a match gives itself if `keeps_text`, and otherwise the empty string.
Column GroupOrEmpty(const Column& text, const FirstMatches& matches, size_t group,
                    bool keeps_text) {
  auto out = MakeResult(text.type(), {&text, 1});
  for (size_t row = 0; row < text.size(); ++row) {
    const bool is_kept = keeps_text && !matches.Found(row);
    StoreRow(*out, row, is_kept ? text.At<StringView>(row).view() : matches.Group(row, group));
  }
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
    return GroupOrEmpty(text[0], regex.Locate(text[0], group + 1), group, regex.HasOption('k'));
  });
}

// Arrow's own single replacement loses the text around the match, on which \b and \B depend.
Column ReplaceFirst(const Regex& regex, const std::string& replacement, Args texts) {
  const ReplacementSize size(replacement);
  const bool uses_groups = replacement.find('\\') != Text::npos;
  const FirstMatches matches = regex.Locate(texts[0], uses_groups ? size.group_uses.size() : 1);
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
    AppendReplacement(replacement, [&](size_t group) { return matches.Group(row, group); }, result);
    result += text.substr(start + match.size());
    StoreRow(*out, row, result);
  }
  return Column(std::move(out));
}

NodePtr BindReplace(const Regex& regex, const Nodes& args) {
  const std::string replacement = args[2]->value().text();
  regex.CheckReplacement(replacement);
  return KernelNode(TypeId::kString, {args[0]}, [=](Args texts) {
    if (regex.HasOption('g')) return regex.ReplaceAll(texts[0], replacement);
    return ReplaceFirst(regex, replacement, texts);
  });
}

NodePtr BindExtractAll(const Regex& regex, const Nodes& args) {
  const Type type = ListType(TypeId::kString);
  const Int128 group = args[2]->value().integer();
  const bool is_missing = group > static_cast<Int128>(regex.group_count());
  std::vector<size_t> groups;
  if (group > 0 && !is_missing) groups.push_back(GroupNumber(args[2]));
  const MatchFinder finder(regex, groups);
  const auto kernel = [=](Args texts) {
    AllMatches matches = finder.FindIn(texts[0]);
    return MakeTextLists(texts, [&](size_t row, std::vector<Text>& items) {
      if (group < 0) return;
      const std::span<const Text> found = matches.Of(row);
      if (is_missing && !found.empty()) {
        Fail(Fault::kData, "the regular expression has no group ", static_cast<int64_t>(group));
      }
      for (size_t i = groups.size(); i < found.size(); i += groups.size() + 1)
        items.push_back(found[i]);
    });
  };
  return KernelNode(type, {args[0]}, kernel, is_missing ? Effect::kMayFail : Effect::kNone);
}

// An empty match at the start of a part splits one character off, unless that is the last.
void SplitAtMatches(Text text, std::span<const Text> matches, std::vector<Text>& parts) {
  for (const Text match : matches) {
    if (text.empty()) break;
    const size_t before = match.data() - text.data();
    if (before > 0 || !match.empty()) {
      parts.push_back(text.substr(0, before));
      text.remove_prefix(before + match.size());
    }
    if (!match.empty()) continue;
    if (SkipCharacters(text, 0, 1) == text.size()) break;
    parts.push_back(TakeCharacter(text));
  }
  parts.push_back(text);
}

NodePtr BindSplit(const Regex& regex, const Nodes& args) {
  const bool is_by_character = args[1]->value().text().empty();
  if (is_by_character) return CallNode("string_split", {args[0], args[1]});
  return KernelNode(ListType(TypeId::kString), {args[0]},
                    [finder = MatchFinder(regex, {})](Args texts) {
                      AllMatches matches = finder.FindIn(texts[0]);
                      return MakeTextLists(texts, [&](size_t row, std::vector<Text>& items) {
                        SplitAtMatches(texts[0].At<StringView>(row).view(), matches.Of(row), items);
                      });
                    });
}

// The options are the argument at `position`, if there is one. `own_options` are the
// function-specific options that this function accepts.
Regex RegexOf(const std::string& pattern, const Nodes& args, size_t position, Text own_options) {
  Regex regex(pattern, args.size() > position
                           ? ConstantText(args[position], "the options of a regular expression")
                           : "");
  for (const auto& [letter, owner] : {std::pair{'g', "regexp_replace"}, {'k', "regexp_extract"}}) {
    if (regex.HasOption(letter) && own_options.find(letter) == Text::npos) {
      Fail(Fault::kQuery, "the option '", letter, "' is only for ", owner);
    }
  }
  return regex;
}

using RegexBinder = NodePtr (*)(const Regex& regex, const Nodes& args);

// `parameters` are the text, the pattern and at most one more. The options may follow them.
void AddRegexFunction(Registry& registry, Text names, std::vector<Type> parameters,
                      const Type& result, RegexBinder bind, Text own_options = "") {
  const size_t count = parameters.size();
  const auto with_pattern = [=](const Nodes& args) {
    const Regex regex = RegexOf(args[1]->value().text(), args, count, own_options);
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

Column FirstNamedGroups(const Regex& regex, const Type& type, size_t count, Args texts) {
  const FirstMatches matches = regex.Locate(texts[0], count + 1);
  std::vector<Column> groups;
  for (size_t group = 1; group <= count; ++group) {
    groups.push_back(GroupOrEmpty(texts[0], matches, group, false));
  }
  return JoinStruct(type, groups, texts);
}

Column AllNamedGroups(const MatchFinder& finder, const Type& type, size_t count, Args texts) {
  AllMatches matches = finder.FindIn(texts[0]);
  Lists lists;
  std::vector<Column> groups;
  for (size_t group = 1; group <= count; ++group) {
    lists = SplitLists(MakeTextLists(texts, [&](size_t row, std::vector<Text>& items) {
      const std::span<const Text> found = matches.Of(row);
      for (size_t i = group; i < found.size(); i += count + 1) items.push_back(found[i]);
    }));
    groups.push_back(lists.items);
  }
  lists.items = JoinStruct(type, groups, {});
  return JoinLists(ListType(type), lists, texts);
}

// A struct with a field for each of the first groups, or a list of one for `every_match`.
NodePtr BindNamedGroups(const Nodes& args, bool every_match) {
  const Type text = TypeId::kString;
  if (!Converts(*args[0], text) || args[2]->type != ListType(text)) return nullptr;
  const Regex regex = RegexOf(ConstantText(args[1], "a pattern with named results"), args, 3,
                              every_match ? "" : "k");
  const std::vector<std::string> names = ConstantTexts(args[2], "the name of a group");
  const size_t count = names.size();
  if (count == 0 || count > regex.group_count()) {
    Fail(Fault::kQuery, "there are ", count, " names for ", regex.group_count(), " groups");
  }
  std::vector<Field> fields;
  std::set<std::string> seen;
  for (const std::string& name : names) {
    const bool is_new = seen.insert(AsciiLower(name)).second;
    if (!is_new) Fail(Fault::kQuery, "two groups have the name '", name, '\'');
    fields.push_back({name, text});
  }
  const Type type = StructType(fields);
  const Nodes subject = {CastNode(args[0], text)};
  if (!every_match) {
    return KernelNode(type, subject,
                      [=](Args texts) { return FirstNamedGroups(regex, type, count, texts); });
  }
  std::vector<size_t> groups(count);
  std::iota(groups.begin(), groups.end(), 1);
  return KernelNode(ListType(type), subject, [=, finder = MatchFinder(regex, groups)](Args texts) {
    return AllNamedGroups(finder, type, count, texts);
  });
}

// A null pattern splits nothing.
NodePtr BindSplitOrKeep(const Nodes& args) {
  NodePtr parts = Specialize(ListType(TypeId::kString), args, 1, [](const Nodes& fixed) {
    return BindSplit(RegexOf(fixed[1]->value().text(), fixed, 2, ""), fixed);
  });
  if (args[1]->is_constant() && args[1]->constant.IsValid(0)) return parts;
  const NodePtr whole = CallNode("string_split", {args[0], ConstantNode({})});
  return CallNode("case", {CallNode("is_null", {args[1]}), whole, parts});
}

}  // namespace

void AddRegex(Registry& registry) {
  const Type text = TypeId::kString;
  const Type number = TypeId::kInt64;
  AddRegexFunction(registry, "regexp_matches", {text, text}, TypeId::kBool, BindMatch<false>);
  registry.Declare("regexp_matches",
                   {.strictness = ScalarProperties::Strictness::kFirst, .matches_pattern = true});
  AddRegexFunction(registry, "regexp_full_match", {text, text}, TypeId::kBool, BindMatch<true>);
  AddRegexFunction(registry, "regexp_replace", {text, text, text}, text, BindReplace, "g");
  for (const std::vector<Type>& parameters : {std::vector{text, text}, {text, text, text}}) {
    registry.Add("regexp_split_to_array string_split_regex str_split_regex", parameters,
                 BindSplitOrKeep);
  }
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
  AddRegexFunction(registry, "regexp_extract", {text, text, number}, text, BindExtract, "k");
  AddRegexFunction(registry, "regexp_extract_all", {text, text, number}, ListType(text),
                   BindExtractAll);
  registry.Add("regexp_extract", 3, 4,
               [](const Nodes& args) { return BindNamedGroups(args, false); });
  registry.Add("regexp_extract_all", 3, 4,
               [](const Nodes& args) { return BindNamedGroups(args, true); });
  AddPlain(registry, "regexp_escape", EscapeRegex);
}

}  // namespace tammar::internal

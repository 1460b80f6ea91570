// LIKE and ILIKE, and the tests for a prefix, a suffix or a substring, to which simple patterns
// reduce.
#include "expr/functions/text/families.h"
#include "expr/text_search.h"

namespace tammar::internal {
namespace {

// A pattern, cut at its percent signs into segments. The first must match at the start of the text
// and the last at its end. Each of the others takes its leftmost match, which leaves the most text
// for those after it, so there is no backtracking.
class LikePattern {
 public:
  LikePattern(Text pattern, Text escape) : segments_(1) {
    if (escape.size() > 1) Fail(Fault::kData, "the escape of LIKE must be one ASCII character");
    for (size_t i = 0; i < pattern.size(); ++i) {
      Segment& segment = segments_.back();
      if (escape.starts_with(pattern[i])) {
        ++i;
        if (i == pattern.size()) Fail(Fault::kData, "a LIKE pattern ends with its escape");
        segment.back() += pattern[i];
      } else if (pattern[i] == '%') {
        segments_.emplace_back();
      } else if (pattern[i] == '_') {
        segment.literals.emplace_back();
      } else {
        segment.back() += pattern[i];
      }
    }
  }

  bool Matches(Text text) const {
    if (!segments_.front().TakePrefix(text)) return false;
    if (segments_.size() == 1) return text.empty();
    if (!segments_.back().TakeSuffix(text)) return false;
    for (size_t i = 1; i + 1 < segments_.size(); ++i) {
      if (!segments_[i].TakeThroughFirst(text)) return false;
    }
    return true;
  }

  /// Returns the literals that must be searched for, which are those outside the first and last
  /// segments.
  std::vector<Text> InnerLiterals() const {
    std::vector<Text> literals;
    for (size_t i = 1; i + 1 < segments_.size(); ++i) {
      literals.insert(literals.end(), segments_[i].literals.begin(), segments_[i].literals.end());
    }
    return literals;
  }

 private:
  // The part of a pattern between two percent signs: literals, with an underscore between each two.
  // The methods remove what they match from the text.
  struct Segment {
    std::vector<std::string> literals = {""};

    std::string& back() { return literals.back(); }

    bool TakePrefix(Text& text) const {
      for (const std::string& literal : literals) {
        if (&literal != &literals.front()) {
          if (text.empty()) return false;
          text.remove_prefix(SkipCharacters(text, 0, 1));
        }
        if (literal.empty()) continue;
        if (text.empty() || text[0] != literal[0] || !text.starts_with(literal)) return false;
        text.remove_prefix(literal.size());
      }
      return true;
    }

    bool TakeSuffix(Text& text) const {
      for (size_t left = literals.size(); left > 0; --left) {
        const std::string& literal = literals[left - 1];
        if (!text.ends_with(literal)) return false;
        text.remove_suffix(literal.size());
        if (left == 1) break;
        // An underscore precedes this literal, and takes one character.
        while (!text.empty() && !StartsCharacter(text.back())) text.remove_suffix(1);
        if (text.empty()) return false;
        text.remove_suffix(1);
      }
      return true;
    }

    bool TakeThroughFirst(Text& text) const {
      while (true) {
        const size_t at = FindText(text, literals[0]);
        if (at == Text::npos) return false;
        Text rest = text.substr(literals.size() == 1 ? at + literals[0].size() : at);
        if (literals.size() == 1 || TakePrefix(rest)) {
          text = rest;
          return true;
        }
        if (at == text.size()) return false;
        text.remove_prefix(SkipCharacters(text, at, 1));
      }
    }
  };

  std::vector<Segment> segments_;
};

std::shared_ptr<Vector> ContainsText(const VectorPtr& texts, Text needle) {
  auto out = Vector::Make(TypeId::kBool, texts->size());
  out->ShareValidity(texts);
  FindInEach({texts->values<StringView>(), texts->size()}, needle, out->mutable_values<uint8_t>());
  return out;
}

// Returns the literal that the fewest of the first texts contain, or an empty one if each is in
// most of them.
Text RarestLiteral(const std::vector<Text>& literals, const Vector& texts) {
  std::array<uint8_t, 64> found;
  const size_t sample = std::min(texts.size(), found.size());
  Text rarest;
  size_t fewest = sample / 2;
  for (const Text literal : literals) {
    FindInEach({texts.values<StringView>(), sample}, literal, found.data());
    const size_t count = std::count(found.begin(), found.begin() + sample, 1);
    if (count > fewest) continue;
    fewest = count;
    rarest = literal;
  }
  return rarest;
}

// A search for one rare literal, in one pass over all texts, rules out most of them far faster than
// matching each.
Column MatchAll(const LikePattern& like, const VectorPtr& texts) {
  auto out = ContainsText(texts, RarestLiteral(like.InnerLiterals(), *texts));
  auto* matches = out->mutable_values<uint8_t>();
  const IndicesPtr candidates = Indices::FromMask(matches, texts->size());
  for (const uint32_t row : *candidates)
    matches[row] = like.Matches(texts->values<StringView>()[row].view());
  return Column(std::move(out));
}

Column Contains(Args args) {
  if (args[1].is_constant() && args[1].IsValid(0)) {
    return Column(ContainsText(args[0].Flat(), args[1].At<StringView>(0).view()));
  }
  return MapRows(TypeId::kBool, args,
                 [](Text value, Text part) { return FindText(value, part) != Text::npos; });
}

// The text, the pattern and the escape.
NodePtr BindLike(const Nodes& args) {
  const auto is_known = [](const NodePtr& arg) {
    return arg->is_constant() && arg->constant.IsValid(0);
  };
  if (!is_known(args[1]) || !is_known(args[2])) {
    const auto matches = [](Text text, Text pattern, Text escape) {
      return LikePattern(pattern, escape).Matches(text);
    };
    return RowNode(TypeId::kBool, args, matches, Effect::kMayFail);
  }
  const std::string pattern = args[1]->value().text();
  const std::string escape = args[2]->value().text();
  // One literal with percent signs at its ends has a function of its own.
  const size_t first = pattern.find_first_not_of('%');
  if (first != Text::npos && escape.empty()) {
    const std::string literal = pattern.substr(first, pattern.find_last_not_of('%') + 1 - first);
    if (literal.find_first_of("%_") == Text::npos) {
      const char* function = pattern.ends_with('%') ? (first > 0 ? "contains" : "starts_with")
                                                    : (first > 0 ? "ends_with" : "=");
      return CallNode(function, {args[0], ConstantNode(Value::String(literal))});
    }
  }
  return KernelNode(TypeId::kBool, {args[0]}, [like = LikePattern(pattern, escape)](Args texts) {
    return MatchAll(like, texts[0].Flat());
  });
}

}  // namespace

void AddLike(Registry& registry) {
  const Type text = TypeId::kString;
  registry.Add("like_escape", {text, text, text}, BindLike);
  registry.Add("like", {text, text}, [](const Nodes& args) {
    return BindLike({args[0], args[1], ConstantNode(Value::String(""))});
  });
  registry.Add("ilike_escape", {text, text, text}, [](const Nodes& args) {
    return BindLike(
        {CallNode("lower", {args[0]}), CallNode("lower", {args[1]}), CallNode("lower", {args[2]})});
  });
  registry.Add("ilike", {text, text}, [](const Nodes& args) {
    return CallNode("like", {CallNode("lower", {args[0]}), CallNode("lower", {args[1]})});
  });
  registry.Declare("like ilike glob starts_with prefix ends_with suffix",
                   {.strictness = ScalarProperties::Strictness::kAll, .matches_pattern = true});
  registry.Declare("contains", {.matches_pattern = true});
  for (const char* name : {"like_escape", "ilike_escape"}) {
    registry.Add(Cat("not_", name), {text, text, text},
                 [=](const Nodes& args) { return CallNode("not", {CallNode(name, args)}); });
  }
  AddGlob(registry);
  registry.AddKernel("contains", {text, text}, TypeId::kBool, Contains);
  registry.AddRows(
      "starts_with prefix", {text, text}, TypeId::kBool, [](StringView value, Text prefix) {
        // The first byte is in the view, so most misses do not follow its pointer.
        const auto first = static_cast<char>(value.head() >> 32);
        return prefix.empty() || (first == prefix[0] && value.view().starts_with(prefix));
      });
  registry.AddRows("ends_with suffix", {text, text}, TypeId::kBool,
                   [](Text value, Text suffix) { return value.ends_with(suffix); });
}

}  // namespace tammar::internal

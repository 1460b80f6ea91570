// The standard's functions of text.
#include "substrait/functions/functions.h"

namespace tammar::internal::substrait {
namespace {

ExprPtr AsciiCased(const ExprPtr& text, bool is_upper) {
  const ExprPtr upper = TextLiteral("ABCDEFGHIJKLMNOPQRSTUVWXYZ");
  const ExprPtr lower = TextLiteral("abcdefghijklmnopqrstuvwxyz");
  return Call("translate", {text, is_upper ? lower : upper, is_upper ? upper : lower});
}

ExprPtr Cased(Invocation& call) {
  const std::string name(call.function.name);
  const bool is_ascii = call.Choose("char_set", {"UTF8", "ASCII_ONLY"}) == "ASCII_ONLY";
  const auto cased = [&](const ExprPtr& text, bool is_upper) {
    return is_ascii ? AsciiCased(text, is_upper) : Call(is_upper ? "upper" : "lower", {text});
  };
  if (name != "capitalize") return cased(call[0], name == "upper");
  return Call("||", {cased(Call("left", {call[0], IntLiteral(1)}), true),
                     cased(Call("substring", {call[0], IntLiteral(2)}), false)});
}

// Returns the arguments, with their case folded if the call ignores case.
Exprs Folded(Invocation& call) {
  const std::string_view sensitivity = call.Choose(
      "case_sensitivity", {"CASE_SENSITIVE", "CASE_INSENSITIVE", "CASE_INSENSITIVE_ASCII"});
  if (sensitivity == "CASE_SENSITIVE") return call.args;
  Exprs folded;
  for (const ExprPtr& arg : call.args) {
    folded.push_back(sensitivity == "CASE_INSENSITIVE" ? Call("lower", {arg})
                                                       : AsciiCased(arg, false));
  }
  return folded;
}

ExprPtr CountOfSubstring(Invocation& call) {
  const Exprs args = Folded(call);
  const ExprPtr without = Call("replace", {args[0], args[1], TextLiteral("")});
  const ExprPtr removed = Call("-", {Call("length", {args[0]}), Call("length", {without})});
  return Call("//", {removed, Call("greatest", {Call("length", {args[1]}), IntLiteral(1)})});
}

ExprPtr Concatenation(Invocation& call) {
  const bool ignores_nulls =
      call.Choose("null_handling", {"ACCEPT_NULLS", "IGNORE_NULLS"}) == "IGNORE_NULLS";
  ExprPtr joined = Call("concat", call.args);
  if (ignores_nulls) return joined;
  Exprs known;
  for (const ExprPtr& arg : call.args) known.push_back(Call("is_not_null", {arg}));
  return If(Conjunction(known), joined, NullLiteral());
}

// Ibis writes its own 0-based positions into a plan, so it is unclear which base a plan means.
void RefuseIbisPositions(const Invocation& call) {
  if (call.producer != Producer::kIbis) return;
  call.RefuseWith("the positions of Ibis, which count from 0 where Substrait's count from 1");
}

ExprPtr Substring(Invocation& call) {
  RefuseIbisPositions(call);
  const bool wraps =
      call.Choose("negative_start", {"WRAP_FROM_END", "LEFT_OF_BEGINNING"}) == "WRAP_FROM_END";
  return Call(wraps ? "substring" : "postgres_substring", call.args);
}

ExprPtr Padded(Invocation& call) {
  return Call(std::string(call.function.name),
              {call[0], call.As(call[1], TypeId::kInt32),
               call.args.size() == 3 ? call[2] : TextLiteral(" ")});
}

ExprPtr Centered(Invocation& call) {
  const ExprPtr filler = call.args.size() == 3 ? call[2] : TextLiteral(" ");
  const ExprPtr missing = Call("-", {call[1], Call("length", {call[0]})});
  const ExprPtr less = Call("//", {missing, IntLiteral(2)});
  Exprs sides = {Call("repeat", {filler, less}),
                 Call("repeat", {filler, Call("-", {missing, less})})};
  if (call.Choose("padding", {"RIGHT", "LEFT"}) == "LEFT") std::swap(sides[0], sides[1]);
  return Call("||", {Call("||", {sides[0], call[0]}), sides[1]});
}

ExprPtr WithSliceReplaced(Invocation& call) {
  const ExprPtr& start = call[1];
  const ExprPtr is_inside = Call(
      "and", {Call(">", {start, IntLiteral(0)}), Call("<=", {start, Call("length", {call[0]})}),
              Call(">=", {call[2], IntLiteral(0)})});
  const ExprPtr before = Call("left", {call[0], Call("-", {start, IntLiteral(1)})});
  const ExprPtr after = Call("substring", {call[0], Call("+", {start, call[2]})});
  return If(is_inside, Call("||", {Call("||", {before, call[3]}), after}), NullLiteral());
}

// Returns the pattern in the second argument, with the call's options as inline flags.
ExprPtr PatternOf(Invocation& call) {
  std::string flags;
  if (call.Choose("case_sensitivity", {"CASE_SENSITIVE", "CASE_INSENSITIVE"}) != "CASE_SENSITIVE") {
    flags += 'i';
  }
  if (call.Choose("multiline", {"MULTILINE_DISABLED", "MULTILINE_ENABLED"}).ends_with("ENABLED")) {
    flags += 'm';
  }
  if (call.Choose("dotall", {"DOTALL_DISABLED", "DOTALL_ENABLED"}).ends_with("ENABLED")) {
    flags += 's';
  }
  return flags.empty() ? call[1] : Call("||", {TextLiteral(Cat("(?", flags, ')')), call[1]});
}

// Returns the text to search: the first argument, from the position in the argument `index` if the
// call has that.
ExprPtr Searched(const Invocation& call, size_t index) {
  return index < call.args.size() ? Call("substring", {call[0], call[index]}) : call[0];
}

ExprPtr AllMatches(Invocation& call, const ExprPtr& group) {
  return Call("regexp_extract_all",
              {Searched(call, 2), PatternOf(call), call.As(group, TypeId::kInt32)});
}

ExprPtr WithMatchesReplaced(Invocation& call) {
  const bool has_place = call.args.size() == 5;
  const Int128 occurrence = has_place ? call.ConstantAt(4, TypeId::kInt64).integer() : 0;
  if (occurrence != 0 && occurrence != 1) call.RefuseWith("an occurrence other than 0 or 1");
  // ICU writes a group as $1, and the engine as \1.
  const ExprPtr replacement = Call("regexp_replace", {call[2], TextLiteral(R"(\$(\d))"),
                                                      TextLiteral(R"(\\\1)"), TextLiteral("g")});
  ExprPtr replaced = Call("regexp_replace", {Searched(call, 3), PatternOf(call), replacement,
                                             TextLiteral(occurrence == 0 ? "g" : "")});
  if (!has_place) return replaced;
  return Call("||", {Call("left", {call[0], Call("-", {call[3], IntLiteral(1)})}), replaced});
}

ExprPtr ByteCount(const Invocation& call) {
  return Call(call.TypeAt(0).is(TypeId::kBinary) ? "octet_length" : "strlen", call.args);
}

}  // namespace

std::vector<FunctionMapping> TextMappings() {
  const auto same = [](Invocation& call) {
    return Call(std::string(call.function.name), call.args);
  };
  return {
      {"like starts_with ends_with contains", 2, 2,
       [](Invocation& call) { return Call(std::string(call.function.name), Folded(call)); }},
      {"strpos", 2, 2,
       [](Invocation& call) {
         RefuseIbisPositions(call);
         return Call("strpos", Folded(call));
       }},
      {"count_substring", 2, 2, CountOfSubstring},
      {"concat", 1, FunctionMapping::kAny, Concatenation},
      {"concat_ws", 2, FunctionMapping::kAny, same},
      {"substring", 2, 3, Substring},
      {"lower upper capitalize", 1, 1, Cased},
      {"char_length", 1, 1, SameAs("length")},
      {"octet_length", 1, 1, ByteCount},
      {"bit_length", 1, 1,
       [](Invocation& call) { return Call("*", {ByteCount(call), IntLiteral(8)}); }},
      {"trim ltrim rtrim", 1, 2, same},
      {"left right repeat string_split", 2, 2, same},
      {"reverse", 1, 1, SameAs("postgres_reverse")},
      {"lpad rpad", 2, 3, Padded},
      {"center", 2, 3, Centered},
      {"replace", 3, 3,
       [](Invocation& call) {
         call.Choose("case_sensitivity", {"CASE_SENSITIVE"});
         return Call("replace", call.args);
       }},
      {"replace_slice", 4, 4, WithSliceReplaced},
      {"regexp_match_substring", 2, 2,
       [](Invocation& call) {
         return Call("list_extract", {AllMatches(call, IntLiteral(0)), IntLiteral(1)});
       }},
      {"regexp_match_substring", 5, 5,
       [](Invocation& call) { return Call("list_extract", {AllMatches(call, call[4]), call[3]}); }},
      {"regexp_match_substring_all", 4, 4,
       [](Invocation& call) { return AllMatches(call, call[3]); }},
      {"regexp_count_substring", 2, 3,
       [](Invocation& call) { return Call("len", {AllMatches(call, IntLiteral(0))}); }},
      {"regexp_replace", 3, 3, WithMatchesReplaced},
      {"regexp_replace", 5, 5, WithMatchesReplaced},
      {"regexp_string_split", 2, 2,
       [](Invocation& call) { return Call("string_split_regex", {call[0], PatternOf(call)}); }}};
}

}  // namespace tammar::internal::substrait

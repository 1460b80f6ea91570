// Calls of macros. The arguments are bound where the call stands, so no name in a macro's text can
// capture one of theirs, and each is bound once however often the macro uses it.
#include <algorithm>

#include "core/ascii.h"
#include "expr/cast.h"
#include "sql/expression_binder.h"

namespace tammar::internal::sql {
namespace {

// For each parameter, the position of its argument, or nothing if it takes its default.
using Assignment = std::vector<std::optional<size_t>>;

std::optional<Assignment> Assign(const ast::Macro& macro, const std::vector<std::string>& names) {
  const auto& parameters = macro.parameters;
  Assignment positions(parameters.size());
  for (size_t i = 0; i < names.size(); ++i) {
    const auto is_named = [&](const auto& it) { return AsciiLower(it.name.text) == names[i]; };
    const size_t target =
        names[i].empty() ? i : std::ranges::find_if(parameters, is_named) - parameters.begin();
    if (target >= parameters.size() || positions[target]) return std::nullopt;
    positions[target] = i;
  }
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (!positions[i] && !parameters[i].default_value) return std::nullopt;
  }
  return positions;
}

// How many arguments need a cast, or nothing if one cannot have it.
std::optional<int> CountCasts(const Environment& env, const ast::Macro& macro,
                              const Assignment& positions,
                              const std::function<Type(size_t)>& type_of) {
  int casts = 0;
  for (size_t i = 0; i < positions.size(); ++i) {
    if (!positions[i] || !macro.parameters[i].type) continue;
    const Type given = type_of(*positions[i]);
    const Type wanted = env.Resolve(*macro.parameters[i].type);
    if (given == wanted || given.is(TypeId::kUnknown)) continue;
    if (CommonType(given, wanted) != wanted) return std::nullopt;
    ++casts;
  }
  return casts;
}

// The name of each of the call's `count` values, which is empty for a positional one. The named
// arguments come last, so they are found from the end: a `*COLUMNS` before them gives several
// values.
std::vector<std::string> ArgumentNames(const ast::Expr& call, size_t count) {
  std::vector<std::string> names(count);
  for (size_t i = 1; i <= call.args.size(); ++i) {
    const ast::Expr& arg = *call.args[call.args.size() - i];
    if (!arg.is(ast::Expr::Kind::kNamed)) break;
    names[count - i] = AsciiLower(arg.text);
  }
  return names;
}

}  // namespace

std::pair<const ast::Macro*, Environment> ExpressionBinder::EnterMacro(const MacroEntry& macro,
                                                                       const ast::Expr& call,
                                                                       bool gives_table) {
  constexpr int kMaxCalls = 100'000;
  ++statement().macro_calls;
  if (statement().macro_calls > kMaxCalls) {
    env_.Fail(call.span, "a statement can call macros at most ", kMaxCalls, " times");
  }
  const std::vector<ExprPtr> args = BindAll(call.args);
  const std::vector<std::string> names = ArgumentNames(call, args.size());

  Environment inner = env_.Inside(macro.source, call.span, Cat("the macro '", call.text, "'"));
  const ast::Macro* best = nullptr;
  Assignment positions;
  int fewest_casts = INT32_MAX;
  for (const ast::Macro& overload : macro.overloads) {
    const std::optional<Assignment> assigned = Assign(overload, names);
    if (!assigned || (overload.query != nullptr) != gives_table) continue;
    const std::optional<int> casts =
        CountCasts(inner, overload, *assigned, [&](size_t i) { return TypeIfKnown(args[i]); });
    if (!casts || *casts >= fewest_casts) continue;
    best = &overload;
    positions = *assigned;
    fewest_casts = *casts;
  }
  if (best == nullptr) {
    env_.Fail(call.span, "no form of the macro '", call.text,
              "' takes these arguments and gives a ", gives_table ? "table" : "value");
  }

  std::shared_ptr<const Local> locals;
  for (size_t i = 0; i < positions.size(); ++i) {
    const ast::Macro::Parameter& parameter = best->parameters[i];
    const Scoped inside(env_, inner);
    ExprPtr value = positions[i] ? args[*positions[i]] : Bind(*parameter.default_value);
    if (parameter.type) value = CastTo(value, inner.Resolve(*parameter.type));
    locals = std::make_shared<const Local>(
        Local{AsciiLower(parameter.name.text), value, gives_table ? nullptr : this, locals});
  }
  inner.locals = std::move(locals);
  return {best, inner};
}

ExprPtr ExpressionBinder::BindMacro(const MacroEntry& macro, const ast::Expr& call) {
  if (call.clauses) {
    env_.Fail(call.span, "the macro '", call.text, "' takes no DISTINCT, FILTER, ORDER BY or OVER");
  }
  const auto [overload, inner] = EnterMacro(macro, call, /*gives_table=*/false);
  const Scoped inside(env_, inner);
  return Bind(*overload->value);
}

}  // namespace tammar::internal::sql

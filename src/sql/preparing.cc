// The binder has no notion of an unbound parameter. So each parameter is bound as a null of its
// own, which is then looked for, by its address, among the expressions that the binder made.
#include "sql/preparing.h"

#include <algorithm>

#include "core/ascii.h"
#include "core/interrupt.h"
#include "sql/binder.h"
#include "sql/definitions.h"

namespace tammar::internal::sql {
namespace {

// Lets a statement that writes be bound, and stops it where it would do any work.
class DryRunHost final : public ClientHost {
 public:
  explicit DryRunHost(Host& host) : ClientHost(host, host.rights(), {}) {}

  PlanPtr Store(const PlanPtr& plan) override { return plan; }
  void BeforeLakeWrite() override {}
  Batch Run(const PlanPtr& /*plan*/) override { Stop(); }
  PlanPtr Concatenate(const std::vector<PlanPtr>& /*segments*/) override { Stop(); }
  std::vector<WrittenFile> WriteLake(const PlanPtr& /*rows*/, const LakeTablePtr& /*table*/,
                                     LakeChange /*change*/) override {
    Stop();
  }

 private:
  [[noreturn]] static void Stop() { Fail(Fault::kQuery, "the statement is only being prepared"); }
};

// Runs `step`. Returns false if it throws an error that other values of the parameters might avoid.
template <class Step>
bool TryBind(const Step& step) {
  try {
    step();
    return true;
  } catch (const Error& error) {
    if (error.fault() != Fault::kQuery && error.fault() != Fault::kData) throw;
    return false;
  }
}

std::optional<Type> TypeOfValue(const Statement& statement, const ExprPtr& value) {
  Type type;
  TryBind([&] {
    const bool has_aggregate =
        AnyNode(value, [](const Expr& node) { return node.is(Expr::Kind::kAggregate); });
    const PlanPtr rows = EmptyPlan(MakeSchema(statement.SchemaFor({&value, 1}).fields()));
    type = has_aggregate ? (*AggregatePlan(rows, {}, {{"value", value}})->schema)[0].type
                         : statement.TypeOf(value);
  });
  return type.is(TypeId::kUnknown) || type.is(TypeId::kNull) ? std::nullopt : std::optional(type);
}

using ExprTest = std::function<bool(const ExprPtr&)>;

// The type that suits the arguments of `parent` that are `wanted`. For a cast it is the cast's. For
// a call it is the first that the function takes, of the other arguments' types and the usual ones.
std::optional<Type> TypeForArguments(const Statement& statement, const ExprPtr& parent,
                                     const ExprTest& wanted) {
  if (!parent->is(Expr::Kind::kCall)) return TypeOfValue(statement, parent);
  std::vector<Type> candidates;
  for (const ExprPtr& other : parent->args) {
    const std::optional<Type> type = TypeOfValue(statement, other);
    // A condition of CASE says nothing about its values.
    if (!type || (parent->is_call("case") && type->is(TypeId::kBool))) continue;
    if (std::ranges::count(candidates, *type) == 0) candidates.push_back(*type);
  }
  candidates.insert(candidates.end(), {TypeId::kInt64, TypeId::kString, TypeId::kInt32});
  for (const Type& candidate : candidates) {
    const auto typed = [&](const ExprPtr& arg) {
      return wanted(arg) ? CastTo(arg, candidate) : arg;
    };
    if (TypeOfValue(statement, MapChildren(parent, typed))) return candidate;
  }
  return std::nullopt;
}

// The key is the null that stands for a parameter.
using ParameterTypes = std::unordered_map<ExprPtr, std::optional<Type>>;

void TypeArgumentsOf(const Statement& statement, const ExprPtr& parent, ParameterTypes& types) {
  const ExprTest is_untyped = [&](const ExprPtr& arg) {
    return types.contains(arg) && !types[arg];
  };
  // A call with many arguments, such as a long IN, gets one type for all, which is searched once.
  constexpr size_t kMaxMixedArguments = 8;
  std::optional<Type> common;
  if (parent->args.size() > kMaxMixedArguments && std::ranges::any_of(parent->args, is_untyped)) {
    common = TypeForArguments(statement, parent, is_untyped).value_or(TypeId::kString);
  }
  for (const ExprPtr& arg : parent->args) {
    if (!is_untyped(arg)) continue;
    const ExprTest is_this = [&](const ExprPtr& it) { return it == arg; };
    types[arg] = common ? common : TypeForArguments(statement, parent, is_this);
  }
}

PlanPtr BindResult(Statement& statement, const ast::Statement& written) {
  const Environment env(statement);
  return env.WithErrorPosition(written.span, [&] {
    return BindQuery(env, *std::get<ast::QueryPtr>(written.node)).AsResult();
  });
}

void BindAsFarAsPossible(Statement& statement, const ast::Statement& written) {
  const Environment env(statement);
  TryBind([&] {
    if (std::holds_alternative<ast::QueryPtr>(written.node)) BindResult(statement, written);
    if (const auto* insert = std::get_if<ast::Insert>(&written.node)) {
      BindInsert(env, *insert, written.span);
    }
    if (const auto* change = std::get_if<ast::Change>(&written.node)) {
      BindChange(env, *change, written.span);
    }
  });
}

std::vector<Field> TypedParameters(const Source& source, const Script& script,
                                   const Catalog& catalog, Host& host) {
  const Names names = ParameterNames(script);
  if (names.empty()) return {};
  Parameters nulls;
  for (const std::string& name : names) nulls[name] = Literal(Value());
  DryRunHost dry_run(host);
  Statement statement(source, catalog, &dry_run, nulls);
  BindAsFarAsPossible(statement, script.statements[0]);
  ParameterTypes types;
  for (const auto& [name, null] : nulls) types[null] = std::nullopt;
  for (const auto& [site, value] : statement.noted()) {
    InterruptScope::Check();
    // BETWEEN makes two levels of calls at once.
    for (const ExprPtr& conjunct : Conjuncts(value)) TypeArgumentsOf(statement, conjunct, types);
  }
  std::vector<Field> fields;
  fields.reserve(names.size());
  for (const std::string& name : names) {
    fields.push_back({name, types[nulls[name]].value_or(TypeId::kString)});
  }
  return fields;
}

}  // namespace

Names ParameterNames(const Script& script) {
  Names names;
  NameSet seen;
  for (const ast::ExprPtr& parameter : script.parameters) {
    std::string name = AsciiLower(parameter->text);
    const bool is_new = seen.insert(name).second;
    if (is_new) names.push_back(std::move(name));
  }
  const auto rank = [](const std::string& name) {
    const bool is_number = name.find_first_not_of("0123456789") == std::string::npos;
    return is_number ? std::pair(name.size(), name) : std::pair(SIZE_MAX, std::string());
  };
  std::ranges::stable_sort(names, {}, rank);
  return names;
}

ScriptSignature SignatureOf(const Source& source, const Script& script, const Catalog& catalog,
                            Host& host) {
  ScriptSignature signature{TypedParameters(source, script, catalog, host)};
  const ast::Statement& first = script.statements[0];
  if (script.statements.size() > 1 || !std::holds_alternative<ast::QueryPtr>(first.node)) {
    return signature;
  }
  Parameters nulls;
  for (const auto& [name, type] : signature.parameters) {
    nulls[name] = CastTo(Literal(Value()), type);
  }
  Statement statement(source, catalog, &host, nulls);
  const auto bind = [&] { signature.result = BindResult(statement, first); };
  if (nulls.empty()) {
    bind();
  } else {
    TryBind(bind);
  }
  return signature;
}

}  // namespace tammar::internal::sql

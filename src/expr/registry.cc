#include "expr/registry.h"

#include "expr/functions/dialects/dialect.h"
#include "expr/lambda.h"
#include "expr/list_access.h"

namespace tammar::internal {
namespace {

const ScalarProperties kNoProperties;

std::vector<std::string> SplitNames(std::string_view names) {
  std::vector<std::string> split;
  while (!names.empty()) {
    split.emplace_back(names.substr(0, names.find(' ')));
    names.remove_prefix(std::min(names.size(), split.back().size() + 1));
  }
  return split;
}

// Returns a node of unknown type if an argument has one, and otherwise null.
NodePtr UnknownResult(const Nodes& args) {
  const auto is_unknown = [](const NodePtr& arg) { return arg->type.is(TypeId::kUnknown); };
  if (std::ranges::none_of(args, is_unknown)) return nullptr;
  NodePtr unknown = OpaqueNode(TypeId::kUnknown);
  unknown->can_fail = true;
  return unknown;
}

[[noreturn]] void FailArguments(std::string_view name, const Nodes& args, std::string_view more) {
  std::vector<std::string> types;
  for (const NodePtr& arg : args) {
    constexpr size_t kMaxShown = 8;
    std::string type = arg->type.ToString();
    if (types.size() < kMaxShown || std::ranges::find(types, type) == types.end()) {
      types.push_back(std::move(type));
    }
  }
  const auto is_text_column = [](const NodePtr& arg) {
    return arg->kind == Node::Kind::kInput && arg->type.is(TypeId::kString);
  };
  Fail(Fault::kQuery, "cannot apply '", name, "' to (", JoinText(types), ')', more,
       std::ranges::any_of(args, is_text_column)
           ? "; if a column should not be text, cast it, which names any odd value"
           : "");
}

}  // namespace

const ScalarProperties& PropertiesOf(const Expr& expr) {
  static const ScalarProperties kOfUserCode{.is_volatile = true};
  if (expr.code) return kOfUserCode;
  return expr.is(Expr::Kind::kCall) ? Registry::Get().PropertiesOf(expr.name) : kNoProperties;
}

const Registry& Registry::Get() {
  static const Registry built_in = [] {
    Registry registry;
    for (const auto add : {AddArithmetic,    AddBits,           AddComparisons,
                           AddConcatenation, AddDateArithmetic, AddDateDifferences,
                           AddDateFormats,   AddDateMaking,     AddDateParts,
                           AddDateRounding,  AddDigests,        AddEncodings,
                           AddFormatting,    AddGeneral,        AddJson,
                           AddLike,          AddLists,          AddLogic,
                           AddMath,          AddMembership,     AddRecords,
                           AddRegex,         AddRounding,       AddSplitting,
                           AddStrings}) {
      add(registry);
    }
    AddDialects(registry);
    return registry;
  }();
  return built_in;
}

void Registry::Add(std::string_view names, size_t min_args, size_t max_args,
                   const Overload& overload) {
  for (const std::string& name : SplitNames(names)) {
    functions_[name].push_back({min_args, max_args, overload});
  }
}

void Registry::AddHigherOrder(std::string_view names, const HigherOrder& function) {
  for (const std::string& name : SplitNames(names)) {
    functions_.try_emplace(name);
    higher_order_[name] = function;
  }
}

void Registry::Declare(std::string_view names, const ScalarProperties& properties) {
  for (const std::string& name : SplitNames(names)) properties_[name] = properties;
}

const ScalarProperties& Registry::PropertiesOf(std::string_view name) const {
  const auto found = properties_.find(name);
  return found == properties_.end() ? kNoProperties : found->second;
}

void Registry::Add(std::string_view names, std::vector<Type> parameters, Overload overload) {
  const size_t count = parameters.size();
  Add(names, count, count,
      [parameters = std::move(parameters), overload = std::move(overload)](const Nodes& args) {
        for (size_t i = 0; i < args.size(); ++i) {
          if (!Converts(*args[i], parameters[i])) return NodePtr();
        }
        Nodes converted;
        for (const NodePtr& arg : args) {
          converted.push_back(CastNode(arg, parameters[converted.size()]));
        }
        return overload(converted);
      });
}

void Registry::AddKernel(std::string_view names, std::vector<Type> parameters, const Type& result,
                         Kernel kernel, Effect effect) {
  Add(names, std::move(parameters), [=, kernel = std::move(kernel)](const Nodes& args) {
    return KernelNode(result, args, kernel, effect);
  });
}

NodePtr Registry::Bind(std::string_view name, const Nodes& args) const {
  const auto found = functions_.find(name);
  if (found == functions_.end()) FailUnknown("function", name, names());
  if (higher_order_.contains(name)) Fail(Fault::kQuery, '\'', name, "' needs a lambda");
  if (NodePtr unknown = UnknownResult(args)) return unknown;
  for (const Signature& signature : found->second) {
    if (args.size() < signature.min_args || args.size() > signature.max_args) continue;
    if (NodePtr node = signature.overload(args)) return node;
  }
  FailArguments(name, args, "");
}

NodePtr Registry::Bind(std::string_view name, const Nodes& args,
                       const UnboundLambda& lambda) const {
  if (!functions_.contains(name)) FailUnknown("function", name, names());
  const auto found = higher_order_.find(name);
  if (found == higher_order_.end()) Fail(Fault::kQuery, '\'', name, "' takes no lambda");
  if (NodePtr unknown = UnknownResult(args)) return unknown;
  if (NodePtr node = found->second(args, lambda)) return node;
  FailArguments(name, args, Cat(" and a lambda as argument ", lambda.position + 1));
}

std::vector<std::string> Registry::names() const {
  std::vector<std::string> names;
  for (const auto& function : functions_) names.push_back(function.first);
  return names;
}

std::string ConstantText(const NodePtr& node, std::string_view role) {
  if (!node->is_constant() || !node->type.is(TypeId::kString) || !node->constant.IsValid(0)) {
    Fail(Fault::kQuery, role, " must be a constant string");
  }
  return node->value().text();
}

std::vector<std::string> ConstantTexts(const NodePtr& node, std::string_view role) {
  if (!node->is_constant() || !IsList(node->type)) return {ConstantText(node, role)};
  const Column items = ListReader(node->constant).items();
  std::vector<std::string> texts;
  for (size_t i = 0; i < items.size(); ++i) {
    const bool is_text = items.type().is(TypeId::kString);
    texts.push_back(ConstantText(ConstantNode(is_text ? Value::At(items, i) : Value()), role));
  }
  return texts;
}

}  // namespace tammar::internal

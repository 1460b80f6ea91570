#include "expr/registry.h"

namespace tammar::internal {

const Registry& Registry::Get() {
  static const Registry kBuiltIn = [] {
    Registry registry;
    AddArithmetic(registry);
    AddComparisons(registry);
    AddDateArithmetic(registry);
    AddDateParts(registry);
    AddLike(registry);
    AddLogic(registry);
    AddMembership(registry);
    AddStrings(registry);
    return registry;
  }();
  return kBuiltIn;
}

void Registry::Add(std::string_view names, size_t least, size_t most, const Overload& overload) {
  while (!names.empty()) {
    const std::string_view name = names.substr(0, names.find(' '));
    functions_[std::string(name)].push_back({least, most, overload});
    names.remove_prefix(std::min(names.size(), name.size() + 1));
  }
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
  for (const NodePtr& arg : args) {
    if (!arg->type.is(TypeId::kUnknown)) continue;
    NodePtr unknown = OpaqueNode(TypeId::kUnknown);
    unknown->can_fail = true;
    return unknown;
  }
  for (const Form& form : found->second) {
    if (args.size() < form.least || args.size() > form.most) continue;
    if (NodePtr node = form.overload(args)) return node;
  }
  std::vector<std::string> types;
  for (const NodePtr& arg : args) {
    constexpr size_t kMostShown = 8;
    std::string type = arg->type.ToString();
    if (types.size() < kMostShown || std::ranges::find(types, type) == types.end()) {
      types.push_back(std::move(type));
    }
  }
  Fail(Fault::kQuery, "cannot apply '", name, "' to (", JoinText(types), ')');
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

}  // namespace tammar::internal

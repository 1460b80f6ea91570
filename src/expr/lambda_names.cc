#include "expr/lambda_names.h"

namespace tammar::internal {
namespace {

bool IsParameterNamed(const Expr& node, std::string_view name) {
  return node.is(Expr::Kind::kLambdaParameter) && node.name == name;
}

ExprPtr RenameParameter(const ExprPtr& lambda, const std::string& from, const std::string& to) {
  return RewriteBottomUp(lambda, [&](const ExprPtr& node) {
    return IsParameterNamed(*node, from) ? LambdaParameter(to) : node;
  });
}

}  // namespace

ExprPtr WithParameterNames(ExprPtr lambda, const std::vector<std::string>& names) {
  for (size_t i = 0; i < names.size(); ++i) {
    std::string name = names[i];
    while (AnyNode(lambda, [&](const Expr& node) { return IsParameterNamed(node, name); })) {
      name += '_';
    }
    lambda = RenameParameter(lambda, lambda->args[i]->name, name);
  }
  return lambda;
}

}  // namespace tammar::internal

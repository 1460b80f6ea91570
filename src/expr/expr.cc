#include "expr/expr.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "core/hash.h"
#include "expr/scalar_code.h"

namespace tammar::internal {
namespace {

std::vector<ExprPtr> ChildrenOf(const AggregateCall& call) {
  std::vector<ExprPtr> children = call.args;
  for (const SortKey& key : call.order) children.push_back(key.expr);
  if (call.filter) children.push_back(call.filter);
  return children;
}

bool SameTree(const ExprPtr& a, const ExprPtr& b) { return a == b || (a && b && *a == *b); }

// Walking a shallower tree again costs less than remembering it.
constexpr int kMinRememberedDepth = 4;

bool AnyUnseenNode(const Expr& node, const std::function<bool(const Expr&)>& test,
                   std::unordered_set<const Expr*>& seen) {
  if (node.depth >= kMinRememberedDepth) {
    const bool is_new = seen.insert(&node).second;
    if (!is_new) return false;
  }
  if (test(node)) return true;
  const auto visit = [&](const ExprPtr& child) { return AnyUnseenNode(*child, test, seen); };
  return node.aggregate ? std::ranges::any_of(ChildrenOf(*node.aggregate), visit)
                        : std::ranges::any_of(node.args, visit);
}

// Computes the node's hash and depth, and refuses a tree that is too deep.
ExprPtr Finish(Expr expr) {
  // The number in a private name differs from process to process, and a job's digest must not.
  std::string_view name = expr.name;
  if (name.starts_with('#')) name.remove_prefix(name.find(':') + 1);
  expr.hash = std::hash<std::string_view>()(name) + static_cast<size_t>(expr.kind);
  if (!expr.value.is_null()) {
    const Column value = expr.value.Repeat(1);
    uint64_t hash = 0;
    HashRows({&value, 1}, 1, &hash);
    expr.hash += hash;
  }
  for (const ExprPtr& child : expr.aggregate ? ChildrenOf(*expr.aggregate) : expr.args) {
    expr.depth = std::max(expr.depth, child->depth + 1);
    expr.hash = CombineHashes(expr.hash, child->hash);
  }
  if (expr.depth > Expr::kMaxDepth) {
    Fail(Fault::kQuery, "an expression is nested more than ", Expr::kMaxDepth, " levels deep");
  }
  return std::make_shared<const Expr>(std::move(expr));
}

}  // namespace

bool operator==(const Expr& a, const Expr& b) {
  return a.hash == b.hash && a.kind == b.kind && a.name == b.name && a.value == b.value &&
         a.type == b.type && a.code == b.code && std::ranges::equal(a.args, b.args, SameTree) &&
         (!a.aggregate || *a.aggregate == *b.aggregate);
}

bool operator==(const AggregateCall& a, const AggregateCall& b) {
  const auto same_key = [](const SortKey& x, const SortKey& y) {
    return SameTree(x.expr, y.expr) && x.descending == y.descending &&
           x.nulls_first == y.nulls_first;
  };
  return a.function == b.function && a.code == b.code && a.distinct == b.distinct &&
         SameTree(a.filter, b.filter) && std::ranges::equal(a.args, b.args, SameTree) &&
         std::ranges::equal(a.order, b.order, same_key);
}

AggregateCall AggregateCall::Map(const std::function<ExprPtr(const ExprPtr&)>& change) const {
  AggregateCall call = *this;
  for (ExprPtr& arg : call.args) arg = change(arg);
  for (SortKey& key : call.order) key.expr = change(key.expr);
  if (call.filter) call.filter = change(call.filter);
  return call;
}

ExprPtr ColumnRef(std::string name) { return Finish({Expr::Kind::kColumn, std::move(name)}); }

ExprPtr Literal(Value value) {
  return Finish({.kind = Expr::Kind::kLiteral, .value = std::move(value)});
}

ExprPtr Call(std::string function, std::vector<ExprPtr> args) {
  if (function == "and" || function == "or") {
    std::vector<ExprPtr> flat;
    for (const ExprPtr& arg : args) {
      if (arg->is_call(function)) {
        flat.insert(flat.end(), arg->args.begin(), arg->args.end());
      } else {
        flat.push_back(arg);
      }
    }
    args = std::move(flat);
  }
  return Finish({Expr::Kind::kCall, std::move(function), std::move(args)});
}

ExprPtr UserCall(std::shared_ptr<const ScalarCode> code, std::vector<ExprPtr> args) {
  if (args.empty()) Fail(Fault::kQuery, code->name, " needs an argument");
  return Finish({.kind = Expr::Kind::kCall,
                 .name = kUserFunction,
                 .args = std::move(args),
                 .code = std::move(code)});
}

ExprPtr CastTo(ExprPtr value, Type type) {
  return Finish({.kind = Expr::Kind::kCast, .args = {std::move(value)}, .type = std::move(type)});
}

ExprPtr TryCastTo(ExprPtr value, Type type) {
  return Finish(
      {.kind = Expr::Kind::kTryCast, .args = {std::move(value)}, .type = std::move(type)});
}

ExprPtr AggregateRef(AggregateCall call) {
  Expr expr{Expr::Kind::kAggregate, call.function};
  expr.aggregate = std::make_shared<const AggregateCall>(std::move(call));
  return Finish(std::move(expr));
}

ExprPtr OuterColumnRef(std::string name, Type type) {
  return Finish(
      {.kind = Expr::Kind::kOuterColumn, .name = std::move(name), .type = std::move(type)});
}

ExprPtr Lambda(const std::vector<std::string>& parameters, ExprPtr body) {
  Expr lambda{Expr::Kind::kLambda};
  for (const std::string& name : parameters) lambda.args.push_back(LambdaParameter(name));
  lambda.args.push_back(std::move(body));
  return Finish(std::move(lambda));
}

ExprPtr LambdaParameter(std::string name) {
  return Finish({Expr::Kind::kLambdaParameter, std::move(name)});
}

std::vector<NamedExpr> ColumnRefs(const std::vector<std::string>& names) {
  std::vector<NamedExpr> refs;
  refs.reserve(names.size());
  for (const std::string& name : names) refs.push_back({name, ColumnRef(name)});
  return refs;
}

ExprPtr Conjunction(std::vector<ExprPtr> conjuncts) {
  if (conjuncts.empty()) return Literal(Value::Bool(true));
  return conjuncts.size() == 1 ? conjuncts[0] : Call("and", std::move(conjuncts));
}

std::vector<ExprPtr> Conjuncts(const ExprPtr& predicate) {
  if (!predicate || predicate->value == Value::Bool(true)) return {};
  return predicate->is_call("and") ? predicate->args : std::vector{predicate};
}

ExprPtr MapChildren(const ExprPtr& expr, const std::function<ExprPtr(const ExprPtr&)>& change) {
  if (expr->aggregate) {
    AggregateCall call = expr->aggregate->Map(change);
    return ChildrenOf(call) == ChildrenOf(*expr->aggregate) ? expr : AggregateRef(std::move(call));
  }
  std::vector<ExprPtr> args;
  args.reserve(expr->args.size());
  for (const ExprPtr& arg : expr->args) args.push_back(change(arg));
  if (args == expr->args) return expr;
  if (expr->code) return UserCall(expr->code, std::move(args));
  if (expr->is(Expr::Kind::kCall)) return Call(expr->name, std::move(args));
  return Finish({.kind = expr->kind, .args = std::move(args), .type = expr->type});
}

ExprPtr RewriteBottomUp(const ExprPtr& expr,
                        const std::function<ExprPtr(const ExprPtr&)>& rewrite) {
  std::unordered_map<const Expr*, ExprPtr> done;
  const std::function<ExprPtr(const ExprPtr&)> visit = [&](const ExprPtr& node) {
    if (node->depth == 1) return rewrite(node);
    ExprPtr& result = done[node.get()];
    if (!result) result = rewrite(MapChildren(node, visit));
    return result;
  };
  return visit(expr);
}

ExprPtr Substitute(const ExprPtr& expr, const std::map<std::string, ExprPtr>& replacements) {
  return RewriteBottomUp(expr, [&](const ExprPtr& node) {
    if (!node->is(Expr::Kind::kColumn)) return node;
    const auto found = replacements.find(node->name);
    return found == replacements.end() ? node : found->second;
  });
}

bool AnyNode(const ExprPtr& expr, const std::function<bool(const Expr&)>& test) {
  if (expr->depth == 1) return test(*expr);
  std::unordered_set<const Expr*> seen;
  return AnyUnseenNode(*expr, test, seen);
}

void CollectColumns(const ExprPtr& expr, NameSet& names) {
  AnyNode(expr, [&](const Expr& node) {
    if (node.is(Expr::Kind::kColumn)) names.insert(node.name);
    return false;
  });
}

NameSet ColumnsOf(const ExprPtr& expr) {
  NameSet names;
  CollectColumns(expr, names);
  return names;
}

ExprPtr ExtractAggregates(const ExprPtr& expr, std::vector<NamedAggregate>& aggregates) {
  const auto is_aggregate = [](const Expr& node) { return node.is(Expr::Kind::kAggregate); };
  if (!AnyNode(expr, is_aggregate)) return expr;
  if (!expr->aggregate) {
    return MapChildren(expr,
                       [&](const ExprPtr& arg) { return ExtractAggregates(arg, aggregates); });
  }
  for (const ExprPtr& child : ChildrenOf(*expr->aggregate)) {
    if (AnyNode(child, is_aggregate)) {
      Fail(Fault::kQuery, "the aggregate '", expr->name, "' cannot contain another aggregate");
    }
  }
  const auto known = std::ranges::find(aggregates, *expr->aggregate, &NamedAggregate::call);
  if (known != aggregates.end()) return ColumnRef(known->name);
  aggregates.push_back({Cat('#', expr->name, aggregates.size()), *expr->aggregate});
  return ColumnRef(aggregates.back().name);
}

}  // namespace tammar::internal

#include "expr/evaluator.h"

#include "expr/binder.h"
#include "expr/evaluation_context.h"
#include "expr/print.h"
#include "expr/properties.h"
#include "expr/registry.h"

namespace tammar::internal {

Type TypeOf(const ExprPtr& expr, const Schema& schema) {
  if (expr->is(Expr::Kind::kColumn)) return schema.TypeOf(expr->name);
  return Binder(schema).Bind(expr)->type;
}

std::vector<std::string> FunctionNames() { return Registry::Get().names(); }

bool IsVolatile(const ExprPtr& expr) {
  return AnyNode(expr, [](const Expr& node) { return PropertiesOf(node).is_volatile; });
}

bool CanFail(const ExprPtr& expr, const Schema& schema) {
  return Binder(schema).Bind(expr)->can_fail;
}

Value EvaluateConstant(const ExprPtr& expr) {
  const SchemaPtr none = MakeSchema({});
  return Value::At(Evaluator({expr}, *none).Evaluate({none, {}, 1})[0], 0);
}

struct Evaluator::State {
  Nodes roots;
  std::vector<Type> types;
  size_t slots = 0;
};

Evaluator::Evaluator(const std::vector<ExprPtr>& exprs, const Schema& schema)
    : state_(std::make_unique<State>()) {
  Binder binder(schema);
  for (const ExprPtr& expr : exprs) {
    state_->roots.push_back(binder.Bind(expr));
    state_->types.push_back(state_->roots.back()->type);
  }
  state_->slots = EvaluationContext::AssignSlots(state_->roots);
}

Evaluator::Evaluator(Evaluator&&) noexcept = default;
Evaluator& Evaluator::operator=(Evaluator&&) noexcept = default;
Evaluator::~Evaluator() = default;

const std::vector<Type>& Evaluator::types() const { return state_->types; }

std::vector<Column> Evaluator::Evaluate(const Batch& batch) {
  EvaluationContext context(batch.columns, batch.rows, state_->slots);
  std::vector<Column> columns;
  columns.reserve(state_->roots.size());
  for (const NodePtr& root : state_->roots) columns.push_back(context.Evaluate(*root));
  return columns;
}

struct Predicate::State {
  NodePtr root;
  size_t slots = 0;
};

Predicate::Predicate(const ExprPtr& condition, const Schema& schema)
    : state_(std::make_unique<State>()) {
  const NodePtr root = Binder(schema).Bind(condition);
  if (root->type.layout() != Layout::kByte) {
    Fail(Fault::kQuery, "the condition ", ToSql(condition), " is ", root->type, ", not BOOLEAN");
  }
  state_->root = CastNode(root, TypeId::kBool);
  state_->slots = EvaluationContext::AssignSlots({state_->root});
}

Predicate::Predicate(Predicate&&) noexcept = default;
Predicate& Predicate::operator=(Predicate&&) noexcept = default;
Predicate::~Predicate() = default;

IndicesPtr Predicate::Select(const Batch& batch) {
  IndicesPtr rows =
      EvaluationContext(batch.columns, batch.rows, state_->slots).Select(*state_->root);
  return rows->size() == batch.rows ? nullptr : rows;
}

}  // namespace tammar::internal

#include "sql/syntax/nodes.h"

namespace tammar::internal::sql {

Node MakeNode(NodeKind kind, ast::Span span, std::string_view text, ast::Exprs args) {
  return std::make_shared<ast::Expr>(ast::Expr{kind, span, std::string(text), std::move(args)});
}

Node MakeOperator(std::string_view name, ast::Span span, ast::Exprs args) {
  return MakeNode(NodeKind::kOperator, span, name, std::move(args));
}

Node MakeSyntaxCall(std::string_view function, ast::Span span, ast::Exprs args) {
  Node call = MakeNode(NodeKind::kCall, span, function, std::move(args));
  call->is_syntax = true;
  return call;
}

Node MakeCast(ast::ExprPtr value, ast::TypeName type, ast::Span span) {
  if (type.span.end == 0) type.span = span;
  Node cast = MakeNode(NodeKind::kCast, span, "", {std::move(value)});
  cast->type = std::make_shared<ast::TypeName>(std::move(type));
  return cast;
}

Node MakeLambda(ast::Names parameters, ast::ExprPtr body, ast::Span span) {
  Node lambda = MakeNode(NodeKind::kLambda, span, "", {std::move(body)});
  lambda->path = std::move(parameters);
  return lambda;
}

Node MakeName(ast::Names path) {
  Node name = MakeNode(NodeKind::kName, {path.front().span.begin, path.back().span.end});
  name->path = std::move(path);
  return name;
}

Node MakeQueryNode(NodeKind kind, ast::Span span, ast::QueryPtr query) {
  Node node = MakeNode(kind, span);
  node->query = std::move(query);
  return node;
}

ast::Exprs MembersOf(const ast::ExprPtr& value) {
  return value->is_syntax && value->is_call("row") ? value->args : ast::Exprs{value};
}

TableNode MakeTable(decltype(ast::TableRef::node) node, ast::Span span) {
  return std::make_shared<ast::TableRef>(ast::TableRef{.node = std::move(node), .span = span});
}

QueryNode MakeQuery(decltype(ast::Query::body) body, ast::Span span) {
  return std::make_shared<ast::Query>(ast::Query{.body = std::move(body), .span = span});
}

ast::Item AllColumns(ast::Span span) {
  Node star = MakeNode(NodeKind::kStar, span);
  star->star = std::make_shared<ast::StarClauses>();
  return {star, {}};
}

QueryNode SelectAllFrom(const ast::TableRefPtr& table) {
  return MakeQuery(ast::Select{.items = {AllColumns(table->span)}, .from = table}, table->span);
}

QueryNode WithRoomForClauses(QueryNode query) {
  const bool has_limit = query->limit.count || query->limit.offset;
  if (query->ctes.empty() && query->order.empty() && !has_limit) return query;
  return MakeQuery(query, query->span);
}

}  // namespace tammar::internal::sql

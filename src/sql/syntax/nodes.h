// Makes the nodes of a syntax tree.
#pragma once

#include "sql/ast.h"

namespace tammar::internal::sql {

// The parser builds nodes through these mutable pointers, and hands them out as constants.
using Node = std::shared_ptr<ast::Expr>;
using QueryNode = std::shared_ptr<ast::Query>;
using TableNode = std::shared_ptr<ast::TableRef>;
using NodeKind = ast::Expr::Kind;

Node MakeNode(NodeKind kind, ast::Span span, std::string_view text = {}, ast::Exprs args = {});
Node MakeOperator(std::string_view name, ast::Span span, ast::Exprs args);
/// A call that special syntax stands for.
Node MakeSyntaxCall(std::string_view function, ast::Span span, ast::Exprs args);
Node MakeCast(ast::ExprPtr value, ast::TypeName type, ast::Span span);
Node MakeLambda(ast::Names parameters, ast::ExprPtr body, ast::Span span);
Node MakeName(ast::Names path);
/// A node of a kind that has a query.
Node MakeQueryNode(NodeKind kind, ast::Span span, ast::QueryPtr query);

/// The members of `(a, b)`, or else the value itself.
ast::Exprs MembersOf(const ast::ExprPtr& value);

TableNode MakeTable(decltype(ast::TableRef::node) node, ast::Span span);
QueryNode MakeQuery(decltype(ast::Query::body) body, ast::Span span);
/// `*`, as where a select list is left out.
ast::Item AllColumns(ast::Span span);
/// `SELECT * FROM table`.
QueryNode SelectAllFrom(const ast::TableRefPtr& table);
/// Returns a query that can take WITH, ORDER BY and LIMIT: `query` itself if it has none of them,
/// or else a new one around it.
QueryNode WithRoomForClauses(QueryNode query);

}  // namespace tammar::internal::sql

#include "sql/snippets.h"

#include <algorithm>
#include <iterator>
#include <sstream>

#include "core/ascii.h"
#include "ops/window/functions.h"
#include "plan/row_pattern.h"
#include "sql/expression_binder.h"
#include "sql/parser.h"
#include "sql/windows.h"

namespace tammar::internal::sql {
namespace {

class SnippetBinder : public ExpressionBinder {
 public:
  SnippetBinder(Statement& statement, const SnippetNames& names)
      : ExpressionBinder(Environment(statement)), names_(names) {}

  std::string NameOf(const ast::Item& item) const {
    const ast::Expr& value = *item.value;
    if (item.alias) return item.alias.text;
    if (value.is(ast::Expr::Kind::kName)) {
      return value.path.size() > 1 ? value.path.back().text : ColumnName(value.path[0]);
    }
    std::istringstream text{std::string(env().source.TextOf(value.span))};
    return JoinText(std::vector<std::string>(std::istream_iterator<std::string>(text), {}), " ");
  }

 protected:
  ExprPtr FindColumn(Scope::Path path) override {
    const std::string event = path.size() > 1 ? MatchName(path[0], names_.events) : "";
    if (std::ranges::count(names_.events, event) > 0) {
      return OfVariable(event, WithFields(ColumnRef(ColumnName(path[1])), path.subspan(2)));
    }
    const std::string name = ColumnName(path[0]);
    const bool is_known = names_.columns && std::ranges::count(*names_.columns, name) > 0;
    if (!is_known && path.size() == 1 && BareFunction(path[0])) return nullptr;
    return WithFields(ColumnRef(name), path.subspan(1));
  }

  ExprPtr BindWindow(const ast::Expr& call) override {
    if (!IsAggregate(call) && !IsWindowFunction(call.text)) {
      FailUnknownFunction(call, "window function");
    }
    return BindWindowCall(*this, BindAggregateCall(call), call);
  }

  Type TypeIfKnown(const ExprPtr& value) const override {
    const auto is_call = [](const Expr& node) { return node.aggregate != nullptr; };
    return ColumnsOf(value).empty() && !AnyNode(value, is_call)
               ? ExpressionBinder::TypeIfKnown(value)
               : Type();
  }

 private:
  std::string ColumnName(const ast::Name& name) const {
    return names_.columns ? MatchName(name, *names_.columns) : name.text;
  }

  std::string MatchName(const ast::Name& name, const std::vector<std::string>& known) const {
    if (name.is_quoted || std::ranges::count(known, name.text) > 0) return name.text;
    std::vector<std::string> matches;
    std::ranges::copy_if(known, std::back_inserter(matches), [&](const std::string& it) {
      return AsciiLower(it) == AsciiLower(name.text);
    });
    if (matches.size() > 1) {
      env().Fail(name.span, "the name could mean '", JoinText(matches, "' or '"), "'");
    }
    return matches.empty() ? name.text : matches[0];
  }

  const SnippetNames& names_;
};

Statement SnippetStatement(const std::string& text, const SnippetNames& names) {
  static const Catalog kEmpty;
  static const Parameters kNone;
  return {Source(text), names.catalog ? *names.catalog : kEmpty, nullptr, kNone};
}

}  // namespace

ExprPtr BindSnippet(const std::string& text, const SnippetNames& names) {
  Statement statement = SnippetStatement(text, names);
  return SnippetBinder(statement, names).Bind(*ParseExpression(statement.source));
}

std::vector<NamedExpr> BindSnippetList(const std::string& text, const SnippetNames& names) {
  Statement statement = SnippetStatement(text, names);
  SnippetBinder binder(statement, names);
  std::vector<NamedExpr> outputs;
  for (const ast::Item& item : ParseSelectList(statement.source)) {
    const ast::Expr& value = *item.value;
    if (!value.is(ast::Expr::Kind::kStar) || !names.columns) {
      outputs.push_back({binder.NameOf(item), binder.Bind(value)});
      if (!statement.collations.Of(outputs.back().expr).empty()) {
        binder.env().Fail(value.span,
                          "a stream's column cannot keep a collation; use collation_key");
      }
      continue;
    }
    const bool has_clauses =
        value.star && !(value.star->excluded.empty() && value.star->replaced.empty() &&
                        value.star->renamed.empty());
    if (has_clauses || !value.path.empty() || !value.args.empty()) {
      binder.env().Refuse(value.span, "anything but a plain *");
    }
    std::ranges::move(ColumnRefs(*names.columns), std::back_inserter(outputs));
  }
  return outputs;
}

}  // namespace tammar::internal::sql

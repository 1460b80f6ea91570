#include "sql/select_list.h"

#include <algorithm>

#include "expr/calendar.h"
#include "expr/evaluator.h"
#include "expr/nested.h"
#include "sql/constants.h"
#include "sql/literals.h"
#include "sql/naming.h"

namespace tammar::internal::sql {
namespace {

using Syntax = ast::Expr::Kind;

// What `*` stands for, before its clauses.
struct Starred {
  Attribute column;
  Item item;
};

std::vector<Starred> FieldsOfStruct(QueryBinder& rows, const ast::Expr& star) {
  ast::Expr name{Syntax::kName, star.span};
  name.path = star.path;
  if (star.args.empty() && rows.scope().Find(star.path).columns.empty()) {
    rows.env().Fail(star.span, "unknown table or struct '", PathText(star.path), "'");
  }
  const ExprPtr value = rows.Bind(star.args.empty() ? name : *star.args[0]);
  const Type type = rows.statement().TypeOf(value);
  if (!StructFields(type)) rows.env().Fail(star.span, ".* needs a table or a struct, not ", type);
  std::vector<Starred> fields;
  for (const auto& [field, expr] : Spread(value, type, {.levels = 1})) {
    fields.push_back({{field}, {.name = field, .value = expr}});
  }
  return fields;
}

std::vector<Starred> Members(QueryBinder& rows, const ast::Expr& star) {
  std::vector<Starred> members;
  if (!star.args.empty()) return FieldsOfStruct(rows, star);
  for (const Attribute* column : rows.scope().ColumnsOf(star.path)) {
    members.push_back(
        {*column, {.name = column->name, .value = rows.Reference(*column, star.span)}});
  }
  if (!members.empty()) return members;
  if (star.path.empty()) rows.env().Fail(star.span, "* needs FROM");
  return FieldsOfStruct(rows, star);
}

bool IsQualifiedOnly(const Scope& scope, Scope::Path path) {
  const Scope::Match match = scope.Find(path);
  return match.fields.empty() && match.columns.size() == 1 && match.columns[0]->is_qualified_only;
}

std::vector<Item> StarItems(QueryBinder& rows, const ast::Expr& star) {
  const Environment& env = rows.env();
  std::vector<Starred> members = Members(rows, star);
  std::vector<bool> is_edited(members.size());
  std::vector<bool> is_excluded(members.size());
  const auto named = [&](Scope::Path path) {
    const ast::Name& name = path.back();
    const Scope::Path qualifiers = path.first(path.size() - 1);
    std::vector<size_t> found;
    std::vector<std::string> known;
    for (size_t i = 0; i < members.size(); ++i) {
      known.push_back(members[i].column.name);
      if (AsciiLower(known[i]) != AsciiLower(name.text)) continue;
      if (!qualifiers.empty() && !Qualifies(qualifiers, members[i].column)) continue;
      if (is_edited[i]) env.Fail(name.span, "EXCLUDE, REPLACE and RENAME can name a column once");
      is_edited[i] = true;
      found.push_back(i);
    }
    // A column that USING has merged with another exists, though `*` lacks it.
    const bool is_merged = !qualifiers.empty() && !rows.scope().Find(path).columns.empty();
    if (found.empty() && !is_merged)
      env.FailUnknown(name.span, "column of *", PathText(path), known);
    return found;
  };
  if (star.star) {
    NameSet excluded;
    for (const ast::Names& path : star.star->excluded) {
      const bool is_first = excluded.insert(AsciiLower(path.back().text)).second;
      // The other side of a USING column that is gone already was never among the members.
      if (!is_first && star.path.empty() && IsQualifiedOnly(rows.scope(), path)) continue;
      for (const size_t i : named(path)) is_excluded[i] = true;
    }
    for (const auto& [value, alias] : star.star->replaced) {
      const std::vector<size_t> found = named({&alias, 1});
      if (found.size() > 1)
        env.Fail(alias.span, "the name is ambiguous, since * has it several times");
      members[found[0]].item = {.name = alias.text, .source = value, .is_aliased = true};
    }
    for (const auto& [path, alias] : star.star->renamed) {
      for (const size_t i : named(path)) {
        members[i].item.name = alias.text;
        members[i].item.is_aliased = true;
      }
    }
  }
  std::vector<Item> items;
  for (size_t i = 0; i < members.size(); ++i) {
    if (!is_excluded[i]) items.push_back(std::move(members[i].item));
  }
  return items;
}

ast::ExprPtr StringNode(const std::string& text, ast::Span span) {
  return std::make_shared<const ast::Expr>(ast::Expr{Syntax::kString, span, text});
}

bool IsTrue(const Environment& env, const ast::Expr& test) {
  return Value::At(ConstantColumn(env, test, TypeId::kBool), 0) == Value::Bool(true);
}

// The `*` of `* LIKE 'pattern'` and its kin, or null.
const ast::Expr* FilteredStar(const ast::Expr& node) {
  static const NameSet kMatching = {"like",          "ilike", "like_escape",
                                    "ilike_escape",  "glob",  "regexp_full_match",
                                    "regexp_matches"};
  if (node.is_operator("not")) return FilteredStar(*node.args[0]);
  const bool has_star = (node.is(Syntax::kOperator) || node.is_syntax) &&
                        kMatching.contains(node.text) && node.args[0]->is(Syntax::kStar);
  return has_star ? node.args[0].get() : nullptr;
}

// The test of FilteredStar, for one name.
ast::Expr OfName(ast::Expr test, const std::string& name) {
  test.args[0] = test.is_operator("not")
                     ? std::make_shared<const ast::Expr>(OfName(*test.args[0], name))
                     : StringNode(name, test.span);
  return test;
}

bool HasStar(const ast::Expr& node) {
  return node.is(Syntax::kStar) ||
         std::ranges::any_of(node.args, [](const ast::ExprPtr& it) { return it && HasStar(*it); });
}

// `node` with the list of its columns' names in place of each `*`.
ast::ExprPtr WithNamesForStars(QueryBinder& rows, const ast::ExprPtr& node) {
  if (!node || !HasStar(*node)) return node;
  ast::Expr changed = *node;
  if (node->is(Syntax::kStar)) {
    if (node->star && !node->star->replaced.empty()) {
      rows.env().Fail(node->span, "a * that stands for its columns' names cannot have REPLACE");
    }
    changed = {Syntax::kCall, node->span, "list_value"};
    for (const Item& item : StarItems(rows, *node))
      changed.args.push_back(StringNode(item.name, node->span));
  } else {
    for (ast::ExprPtr& arg : changed.args) arg = WithNamesForStars(rows, arg);
  }
  return std::make_shared<const ast::Expr>(std::move(changed));
}

std::vector<Item> ItemsByName(QueryBinder& rows, std::vector<Item> all,
                              const ast::ExprPtr& picker) {
  const Environment& env = rows.env();
  const OptionValue given = OptionConstant(env, *WithNamesForStars(rows, picker));
  if (const auto* pattern = std::get_if<std::string>(&given)) {
    std::erase_if(all, [&](const Item& item) {
      const ExprPtr test = Call("regexp_matches", {TextLiteral(item.name), TextLiteral(*pattern)});
      return EvaluateConstant(test) != Value::Bool(true);
    });
    return all;
  }
  const auto* names = std::get_if<std::vector<OptionValue>>(&given);
  const auto is_text = [](const OptionValue& it) {
    return std::holds_alternative<std::string>(it);
  };
  if (names == nullptr || !std::ranges::all_of(*names, is_text)) {
    env.Fail(picker->span, "COLUMNS takes *, a pattern, a list of names or a lambda");
  }
  NameSet wanted;
  for (const OptionValue& name : *names) {
    const auto& text = std::get<std::string>(name);
    if (rows.scope().Find(text).empty())
      env.FailUnknown(picker->span, "column", text, rows.relation().names());
    wanted.insert(AsciiLower(text));
  }
  std::erase_if(all, [&](const Item& item) { return !wanted.contains(AsciiLower(item.name)); });
  return all;
}

// The columns that COLUMNS(picker) stands for.
std::vector<Item> Picked(QueryBinder& rows, const ast::ExprPtr& picker) {
  const Environment& env = rows.env();
  std::vector<Item> items;
  if (picker->is(Syntax::kStar)) {
    items = StarItems(rows, *picker);
  } else if (const ast::Expr* star = FilteredStar(*picker)) {
    items = StarItems(rows, *star);
    std::erase_if(items, [&](const Item& it) { return !IsTrue(env, OfName(*picker, it.name)); });
  } else if (picker->is(Syntax::kLambda) && picker->path.size() == 1) {
    items = StarItems(rows, {Syntax::kStar, picker->span});
    std::erase_if(items, [&](const Item& item) {
      Environment inner = env;
      inner.locals = std::make_shared<const Local>(
          Local{AsciiLower(picker->path[0].text), TextLiteral(item.name), nullptr, env.locals});
      return !IsTrue(inner, *picker->args[0]);
    });
  } else {
    items = ItemsByName(rows, StarItems(rows, {Syntax::kStar, picker->span}), picker);
  }
  if (items.empty()) env.Fail(picker->span, "no column matches");
  return items;
}

void CollectColumnsNodes(const ast::Expr& node, std::vector<const ast::Expr*>& found) {
  if (node.is(Syntax::kColumns)) return found.push_back(&node);
  if (node.is(Syntax::kUnpack)) return;
  const auto visit = [&](const ast::ExprPtr& part) {
    if (part) CollectColumnsNodes(*part, found);
  };
  std::ranges::for_each(node.args, visit);
  if (!node.clauses) return;
  visit(node.clauses->filter);
  std::ranges::for_each(node.clauses->order, visit, &ast::OrderKey::value);
  if (!node.clauses->window) return;
  std::ranges::for_each(node.clauses->window->partition, visit);
  std::ranges::for_each(node.clauses->window->order, visit, &ast::OrderKey::value);
}

// In the alias of a COLUMNS, \0 is the column's name, and \1 to \9 are groups of the pattern.
std::string FromTemplate(const std::string& alias, const std::string& name, const ast::Expr& node) {
  std::vector<const ast::Expr*> found;
  CollectColumnsNodes(node, found);
  const bool has_pattern = !found.empty() && found[0]->args[0]->is(Syntax::kString);
  std::string result;
  for (size_t i = 0; i < alias.size(); ++i) {
    if (alias[i] != '\\') {
      result += alias[i];
      continue;
    }
    ++i;
    const char sign = alias[i];
    if (sign == '\\' || sign == '0') {
      result += sign == '0' ? name : "\\";
    } else if (has_pattern && sign >= '1' && sign <= '9') {
      const ExprPtr pattern = TextLiteral(found[0]->args[0]->text);
      result += EvaluateConstant(Call("regexp_extract",
                                      {TextLiteral(name), pattern, IntegerLiteral(sign - '0')}))
                    .text();
    } else {
      Fail(Fault::kQuery,
           "in the alias of COLUMNS, a backslash needs 0 or a group's number after it");
    }
  }
  return result.empty() ? name : result;
}

std::string NameOf(QueryBinder& rows, const ast::Expr& node) {
  if (node.is(Syntax::kPosition)) {
    const std::vector<const Attribute*> columns = rows.scope().ColumnsOf({});
    return columns[*PositionAmong(rows.env(), node, columns.size())]->name;
  }
  if (!node.is(Syntax::kName)) return DefaultName(node, rows.env().source);
  const auto [columns, fields] = rows.scope().Find(node.path);
  return !columns.empty() && fields.empty() ? columns[0]->name : node.path.back().text;
}

}  // namespace

bool HasColumns(const ast::Expr& node) {
  std::vector<const ast::Expr*> found;
  CollectColumnsNodes(node, found);
  return !found.empty();
}

std::vector<Item> WithEachColumn(QueryBinder& rows, const ast::ExprPtr& node) {
  std::vector<const ast::Expr*> found;
  CollectColumnsNodes(*node, found);
  if (found.empty()) return {{.source = node}};
  const Environment& env = rows.env();
  for (const ast::Expr* other : found) {
    if (DefaultName(*other, env.source) == DefaultName(*found[0], env.source)) continue;
    env.Fail(other->span, "each COLUMNS in one expression must be the same");
  }
  std::vector<Item> items;
  for (Item& column : Picked(rows, found[0]->args[0])) {
    items.push_back({.source = node, .column = std::make_shared<const Item>(std::move(column))});
  }
  return items;
}

std::vector<Item> Expanded(QueryBinder& rows, const ast::Item& entry) {
  const auto& [node, alias] = entry;
  std::vector<Item> items;
  if (node->is(Syntax::kStar)) {
    items = StarItems(rows, *node);
  } else if (FilteredStar(*node) != nullptr) {
    items = Picked(rows, node);
  } else {
    items = WithEachColumn(rows, node);
    if (!items[0].column) {
      return {{.name = alias ? alias.text : NameOf(rows, *node),
               .source = node,
               .is_aliased = bool{alias}}};
    }
    for (Item& item : items) item.name = item.column->name;
  }
  if (!alias) return items;
  for (Item& item : items) {
    item.name = FromTemplate(alias.text, item.name, *node);
    item.is_aliased = true;
  }
  return items;
}

std::optional<size_t> PositionAmong(const Environment& env, const ast::Expr& node, size_t count) {
  if (!node.is(Syntax::kNumber) && !node.is(Syntax::kPosition)) return std::nullopt;
  const Value number = NumberValue(node.text);
  if (!number.type().is_integer()) return std::nullopt;
  if (number.integer() < 1 || number.integer() > Int128{count}) {
    env.Fail(node.span, "a position in the select list must be between 1 and ", count);
  }
  return static_cast<size_t>(number.integer() - 1);
}

}  // namespace tammar::internal::sql

#include "sql/select_list.h"

#include <algorithm>

#include "core/ascii.h"
#include "expr/evaluator.h"
#include "expr/nested.h"
#include "sql/constants.h"
#include "sql/literals.h"
#include "sql/naming.h"

namespace tammar::internal::sql {
namespace {

using Syntax = ast::Expr::Kind;

// One of the columns that a `*` stands for.
struct StarMember {
  Attribute column;
  Item item;
  // Whether EXCLUDE, REPLACE or RENAME has named it.
  bool is_claimed = false;
  bool is_excluded = false;
};

std::vector<StarMember> FieldsOfStruct(QueryBinder& rows, const ast::Expr& star) {
  ast::Expr name{Syntax::kName, star.span};
  name.path = star.path;
  if (star.args.empty() && rows.scope().Find(star.path).columns.empty()) {
    rows.env().Fail(star.span, "unknown table or struct '", PathText(star.path), "'");
  }
  const ExprPtr value = rows.Bind(star.args.empty() ? name : *star.args[0]);
  const Type type = rows.statement().TypeOf(value);
  if (!StructFields(type)) rows.env().Fail(star.span, ".* needs a table or a struct, not ", type);
  std::vector<StarMember> fields;
  for (const auto& [field, expr] : ExpandStruct(value, type, {.levels = 1})) {
    fields.push_back({{field}, {.name = field, .value = expr}});
  }
  return fields;
}

std::vector<StarMember> Members(QueryBinder& rows, const ast::Expr& star) {
  std::vector<StarMember> members;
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

// The columns of one `*`, to which it applies EXCLUDE, REPLACE and RENAME.
class StarExpander {
 public:
  StarExpander(QueryBinder& rows, const ast::Expr& star)
      : rows_(rows), star_(star), members_(Members(rows, star)) {}

  std::vector<Item> Expand() && {
    if (star_.star) {
      Exclude(star_.star->excluded);
      for (const ast::Item& replacement : star_.star->replaced) Replace(replacement);
      for (const auto& [path, alias] : star_.star->renamed) Rename(path, alias);
    }
    std::vector<Item> items;
    for (StarMember& member : members_) {
      if (!member.is_excluded) items.push_back(std::move(member.item));
    }
    return items;
  }

 private:
  void Exclude(const std::vector<ast::Names>& paths) {
    NameSet excluded;
    for (const ast::Names& path : paths) {
      const bool is_first = excluded.insert(AsciiLower(path.back().text)).second;
      // The other side of a USING column that is gone already was never among the members.
      if (!is_first && star_.path.empty() && IsQualifiedOnly(rows_.scope(), path)) continue;
      for (StarMember* member : Claim(path)) member->is_excluded = true;
    }
  }

  void Replace(const ast::Item& replacement) {
    const auto& [value, alias] = replacement;
    const std::vector<StarMember*> found = Claim({&alias, 1});
    if (found.size() > 1) {
      rows_.env().Fail(alias.span, "the name is ambiguous, since * has it several times");
    }
    found[0]->item = {.name = alias.text, .source = value, .is_aliased = true};
  }

  void Rename(Scope::Path path, const ast::Name& alias) {
    for (StarMember* member : Claim(path)) {
      member->item.name = alias.text;
      member->item.is_aliased = true;
    }
  }

  // Returns the members that `path` names, which no other clause may then name.
  std::vector<StarMember*> Claim(Scope::Path path) {
    const Environment& env = rows_.env();
    const ast::Name& name = path.back();
    const Scope::Path qualifiers = path.first(path.size() - 1);
    std::vector<StarMember*> found;
    std::vector<std::string> known;
    for (StarMember& member : members_) {
      known.push_back(member.column.name);
      if (AsciiLower(member.column.name) != AsciiLower(name.text)) continue;
      if (!qualifiers.empty() && !Qualifies(qualifiers, member.column)) continue;
      if (member.is_claimed) {
        env.Fail(name.span, "EXCLUDE, REPLACE and RENAME can name a column once");
      }
      member.is_claimed = true;
      found.push_back(&member);
    }
    // A column that USING has merged with another exists, though `*` lacks it.
    const bool is_merged = !qualifiers.empty() && !rows_.scope().Find(path).columns.empty();
    if (found.empty() && !is_merged) {
      env.FailUnknown(name.span, "column of *", PathText(path), known);
    }
    return found;
  }

  QueryBinder& rows_;
  const ast::Expr& star_;
  std::vector<StarMember> members_;
};

std::vector<Item> StarItems(QueryBinder& rows, const ast::Expr& star) {
  return StarExpander(rows, star).Expand();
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
    for (const Item& item : StarItems(rows, *node)) {
      changed.args.push_back(StringNode(item.name, node->span));
    }
  } else {
    for (ast::ExprPtr& arg : changed.args) arg = WithNamesForStars(rows, arg);
  }
  return std::make_shared<const ast::Expr>(std::move(changed));
}

std::vector<Item> ItemsByName(QueryBinder& rows, std::vector<Item> all,
                              const ast::ExprPtr& selector) {
  const Environment& env = rows.env();
  const OptionValue given = OptionConstant(env, *WithNamesForStars(rows, selector));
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
    env.Fail(selector->span, "COLUMNS takes *, a pattern, a list of names or a lambda");
  }
  NameSet wanted;
  for (const OptionValue& name : *names) {
    const auto& text = std::get<std::string>(name);
    if (rows.scope().Find(text).empty()) {
      env.FailUnknown(selector->span, "column", text, rows.relation().names());
    }
    wanted.insert(AsciiLower(text));
  }
  std::erase_if(all, [&](const Item& item) { return !wanted.contains(AsciiLower(item.name)); });
  return all;
}

// The columns that COLUMNS(selector) stands for.
std::vector<Item> SelectColumns(QueryBinder& rows, const ast::ExprPtr& selector) {
  const Environment& env = rows.env();
  std::vector<Item> items;
  if (selector->is(Syntax::kStar)) {
    items = StarItems(rows, *selector);
  } else if (const ast::Expr* star = FilteredStar(*selector)) {
    items = StarItems(rows, *star);
    std::erase_if(items, [&](const Item& it) { return !IsTrue(env, OfName(*selector, it.name)); });
  } else if (selector->is(Syntax::kLambda) && selector->path.size() == 1) {
    items = StarItems(rows, {Syntax::kStar, selector->span});
    std::erase_if(items, [&](const Item& item) {
      Environment inner = env;
      inner.locals = std::make_shared<const Local>(
          Local{AsciiLower(selector->path[0].text), TextLiteral(item.name), nullptr, env.locals});
      return !IsTrue(inner, *selector->args[0]);
    });
  } else {
    items = ItemsByName(rows, StarItems(rows, {Syntax::kStar, selector->span}), selector);
  }
  if (items.empty()) env.Fail(selector->span, "no column matches");
  return items;
}

void CollectColumnsNodes(const ast::Expr& node, std::vector<const ast::Expr*>& found) {
  if (node.is(Syntax::kColumns)) return found.push_back(&node);
  if (node.is(Syntax::kUnpack)) return;
  const auto visit = [&](const ast::ExprPtr& child) {
    if (child) CollectColumnsNodes(*child, found);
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

std::vector<Item> ExpandColumns(QueryBinder& rows, const ast::ExprPtr& node) {
  std::vector<const ast::Expr*> found;
  CollectColumnsNodes(*node, found);
  if (found.empty()) return {{.source = node}};
  const Environment& env = rows.env();
  for (const ast::Expr* other : found) {
    if (DefaultName(*other, env.source) == DefaultName(*found[0], env.source)) continue;
    env.Fail(other->span, "each COLUMNS in one expression must be the same");
  }
  std::vector<Item> items;
  for (Item& column : SelectColumns(rows, found[0]->args[0])) {
    items.push_back({.source = node, .column = std::make_shared<const Item>(std::move(column))});
  }
  return items;
}

std::vector<Item> ExpandItem(QueryBinder& rows, const ast::Item& entry) {
  const auto& [node, alias] = entry;
  std::vector<Item> items;
  if (node->is(Syntax::kStar)) {
    items = StarItems(rows, *node);
  } else if (FilteredStar(*node) != nullptr) {
    items = SelectColumns(rows, node);
  } else {
    items = ExpandColumns(rows, node);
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

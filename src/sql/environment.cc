#include "sql/environment.h"

#include "expr/evaluator.h"
#include "plan/rewrite.h"
#include "sql/literals.h"

namespace tammar::internal::sql {

std::string Statement::NewId(std::string_view name, std::string_view table) {
  // The engine's private names begin with '#'.
  name.remove_prefix(std::min(name.find_first_not_of('#'), name.size()));
  std::string stem(name.empty() ? "column" : name);
  if (!table.empty() && !table.starts_with('#') && uses_.contains(stem)) {
    stem = Cat(table, '.', stem);
  }
  std::string id = stem;
  while (uses_.contains(id)) {
    const int number = ++uses_[stem];
    id = Cat(stem, '_', number);
  }
  uses_[id] = 1;
  return id;
}

std::string Statement::NewColumn(std::string_view name, const Type& type) {
  std::string id = NewId(name);
  Declare(id, type);
  return id;
}

Schema Statement::SchemaFor(std::span<const ExprPtr> values) const {
  NameSet ids;
  for (const ExprPtr& value : values) CollectColumns(value, ids);
  std::vector<Field> fields;
  for (const std::string& id : ids) {
    const auto declared = types_.find(id);
    fields.push_back({id, declared == types_.end() ? Type() : declared->second});
  }
  return Schema(std::move(fields));
}

Type Statement::TypeOf(const ExprPtr& value) const {
  return internal::TypeOf(value, SchemaFor({&value, 1}));
}

const NameSet& Statement::OuterColumns(const PlanPtr& plan) {
  static const NameSet kNone;
  if (!has_outer_columns) return kNone;
  if (const auto known = outer_columns_.find(plan); known != outer_columns_.end()) {
    return known->second;
  }
  NameSet ids;
  for (const PlanPtr& input : plan->inputs) {
    const NameSet& below = OuterColumns(input);
    ids.insert(below.begin(), below.end());
  }
  for (const ExprPtr& value : ExprsOf(plan->node)) {
    AnyNode(value, [&](const Expr& node) {
      if (node.is(Expr::Kind::kOuterColumn)) ids.insert(node.name);
      return false;
    });
  }
  return outer_columns_.emplace(plan, std::move(ids)).first->second;
}

std::optional<ast::Span> Statement::Locate(const Error& error) const {
  for (const auto& [site, value] : noted_) {
    try {
      TypeOf(value);
    } catch (const Error& other) {
      if (std::string_view(other.what()) == error.what()) return site;
    }
  }
  return std::nullopt;
}

Environment Environment::Within(QueryBinder& query) const {
  Environment inner = *this;
  inner.outer = &query;
  return inner;
}

Environment Environment::WithoutOuterQuery() const {
  Environment inner = *this;
  inner.outer = nullptr;
  return inner;
}

Environment Environment::Inside(const Source& definition, ast::Span span, std::string what) const {
  Environment inner = *this;
  inner.source = definition;
  inner.locals = nullptr;
  if (!use) inner.use = std::make_shared<const Use>(Use{span, std::move(what)});
  return inner;
}

Type Environment::Resolve(const ast::TypeName& name) const {
  const auto user_type = [&](const std::string& text) -> std::optional<Type> {
    const auto* entry = catalog().Find(catalog().types, ast::Names{{text}});
    return entry != nullptr ? std::optional(entry->definition) : std::nullopt;
  };
  return ResolveType(name, source, {catalog().time_zone.value_or("UTC"), user_type});
}

ExprPtr Environment::Cast(ExprPtr value, const Type& type, ast::Span span) const {
  ExprPtr cast = CastTo(std::move(value), type);
  statement->Note(Site(span), cast);
  return cast;
}

Relation Environment::Instance(const Relation& relation, const std::string& table) const {
  Relation instance;
  for (const Attribute& column : relation.columns) {
    instance.columns.push_back({.name = column.name,
                                .id = statement->NewId(column.name, table),
                                .table = table,
                                .collation = column.collation});
  }
  instance.plan = relation.Renamed(instance.ids());
  return instance;
}

Relation Environment::Instance(const PlanPtr& plan, const std::string& table) const {
  Relation relation{plan};
  std::vector<NamedExpr> columns;
  for (const auto& [name, type] : plan->schema->fields()) {
    relation.columns.push_back({name, name});
    if (!catalog().time_zone) continue;
    columns.push_back({name, ColumnRef(name)});
    if (type.zone().empty() || type.zone() == *catalog().time_zone) continue;
    columns.back().expr =
        CastTo(ColumnRef(name), Type::Timestamp(type.unit(), *catalog().time_zone));
  }
  if (!columns.empty()) relation.plan = Projected(plan, std::move(columns));
  return Instance(relation, table);
}

Error Environment::ErrorAt(ast::Span span, const std::string& problem) const {
  return statement->source.ErrorAt(Site(span), use ? Cat(problem, ", in ", use->what) : problem);
}

void Environment::FailUnknown(ast::Span span, std::string_view kind, std::string_view name,
                              std::span<const std::string> known) const {
  try {
    internal::FailUnknown(kind, name, known);
  } catch (const Error& error) {
    throw ErrorAt(span, error.what());
  }
}

int Environment::NextDepth(ast::Span span) const {
  constexpr int kMaxLevels = 1100;
  if (statement->depth >= kMaxLevels) Fail(span, "the SQL is nested too deeply");
  return statement->depth + 1;
}

}  // namespace tammar::internal::sql

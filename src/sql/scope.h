// Name resolution: which columns a name in a query can mean.
#pragma once

#include <unordered_map>

#include "plan/plan.h"
#include "sql/ast.h"

namespace tammar::internal::sql {

/// A column as a query sees it.
struct Attribute {
  std::string name;
  /// Its name in the plan, which no other column of the statement has.
  std::string id;
  /// The names that can qualify it, in lower case.
  std::string table;
  std::string schema;
  std::string collation;
  /// What the other operands of a set operation call it, in lower case.
  std::vector<std::string> synonyms;
  /// Whether USING has given the bare name, and the place in `*`, to another column.
  bool is_qualified_only = false;
  /// For the column of a table function that is named after the table's alias, as in `range(3) a`,
  /// the function's name. An expression can use that too.
  std::string function_name;
};

/// A plan and the columns of it that a query can name. The plan of a whole query has exactly those
/// columns, in order; that of a FROM clause may have more.
struct Relation {
  PlanPtr plan;
  std::vector<Attribute> columns;

  std::vector<std::string> names() const;
  std::vector<std::string> ids() const;
  const Type& TypeOf(const Attribute& column) const { return plan->schema->TypeOf(column.id); }
  /// Projects the plan to the visible columns, in order, under the names `new_ids`.
  PlanPtr Renamed(const std::vector<std::string>& new_ids) const;
  /// The same under the columns' SQL names, of which those that repeat are numbered.
  PlanPtr AsResult() const;
};

/// Finds names, in any letter case, among the columns of a relation.
class Scope {
 public:
  using Path = std::span<const ast::Name>;
  struct Match {
    std::vector<const Attribute*> columns;
    /// The rest of the path, which names fields of structs.
    Path fields;
  };

  /// `relation` must outlive it.
  explicit Scope(const Relation& relation) : relation_(relation) {}

  /// The columns that a dotted name could start with.
  Match Find(Path path) const;
  std::vector<const Attribute*> Find(const std::string& name) const;
  /// As Find, but Attribute::function_name wins if it matches more of `path` than any name does.
  Match FindForExpression(Path path) const;
  /// The columns of the table that `path` names.
  std::vector<const Attribute*> ColumnsOf(Path path) const;

 private:
  std::vector<const Attribute*> Named(Path qualifiers, const std::string& name) const;

  const Relation& relation_;
  // By name, in lower case. Filled at the first search.
  mutable std::unordered_map<std::string, std::vector<const Attribute*>> by_name_;
};

/// Whether `qualifiers`, such as a table's name or a schema's and a table's, fit `column`.
bool Qualifies(Scope::Path qualifiers, const Attribute& column);

inline ast::Span SpanOf(Scope::Path path) { return {path[0].span.begin, path.back().span.end}; }

/// The parts with dots between them.
std::string PathText(Scope::Path path);

}  // namespace tammar::internal::sql

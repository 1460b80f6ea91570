// The binder's context. A Statement holds what all of one statement shares. An Environment adds
// what is visible at one place in it: CTEs, parameters of lambdas and macros, and enclosing
// queries. Neither is thread-safe.
#pragma once

#include <unordered_set>

#include "sql/catalog.h"
#include "sql/collations.h"
#include "sql/host.h"
#include "sql/scope.h"

namespace tammar::internal::sql {

class ExpressionBinder;
class QueryBinder;

/// Sets `slot` to a value, and restores the old one when it is destroyed.
template <class T>
class Scoped {
 public:
  Scoped(T& slot, std::type_identity_t<T> value)
      : slot_(slot), old_(std::exchange(slot, std::move(value))) {}
  Scoped(const Scoped&) = delete;
  Scoped& operator=(const Scoped&) = delete;
  ~Scoped() { slot_ = std::move(old_); }

 private:
  T& slot_;
  T old_;
};

/// Hashes and compares expressions by their structure, and not by their addresses.
struct TreeIdentity {
  size_t operator()(const ExprPtr& expr) const { return expr->hash; }
  bool operator()(const ExprPtr& a, const ExprPtr& b) const { return *a == *b; }
};
template <class T>
using ExprMap = std::unordered_map<ExprPtr, T, TreeIdentity, TreeIdentity>;

/// The values of a statement's parameters, by name in lower case or by number. A list is a call of
/// list_value.
using Parameters = std::map<std::string, ExprPtr>;

/// What all parts of one statement share.
class Statement {
 public:
  /// `names`, `services` and `values` must outlive it. A snippet (sql/snippets.h) has no host.
  Statement(Source text, const Catalog& names, Host* services, const Parameters& values)
      : source(std::move(text)), catalog(names), host(services), parameters(values) {}

  /// Returns an unused column id. It stays close to `name`, since users read plans.
  std::string NewId(std::string_view name, std::string_view table = {});
  /// A new id for a column of `type`.
  std::string NewColumn(std::string_view name, const Type& type);
  void Declare(const std::string& id, const Type& type) { types_.insert_or_assign(id, type); }
  /// The declared columns that `values` read. It lets an expression be typed before the plan that
  /// has all its columns exists.
  Schema SchemaFor(std::span<const ExprPtr> values) const;
  Type TypeOf(const ExprPtr& value) const;
  /// The ids that `plan` refers to by OuterColumnRef.
  const NameSet& OuterColumns(const PlanPtr& plan);

  /// Notes where `value` was written, for Locate.
  void Note(ast::Span site, ExprPtr value) { noted_.emplace_back(site, std::move(value)); }
  /// The noted expressions, each after its subexpressions.
  const std::vector<std::pair<ast::Span, ExprPtr>>& noted() const { return noted_; }
  /// Finds where the smallest noted expression was written whose typing raises `error`.
  std::optional<ast::Span> Locate(const Error& error) const;

  const Source source;
  const Catalog& catalog;
  Host* const host;
  const Parameters& parameters;
  Collations collations;
  /// The views met so far, by key. One that is still being bound has no plan.
  std::map<std::string, Relation> views;
  /// The files opened so far, by the call that read them.
  std::map<std::string, PlanPtr> files;
  /// The lake tables opened so far, by key, so that the statement sees one version of each.
  std::map<std::string, LakeTablePtr> lake_tables;
  /// False if the statement is only being explained.
  bool may_write_lakes = true;
  bool has_outer_columns = false;
  /// These count work that has a limit, so that no statement can make the binder run without end.
  int depth = 0;
  int macro_calls = 0;
  int ctes_bound_again = 0;

 private:
  std::unordered_map<std::string, int> uses_;
  std::unordered_map<std::string, Type> types_;
  std::unordered_map<PlanPtr, NameSet> outer_columns_;
  std::vector<std::pair<ast::Span, ExprPtr>> noted_;
};

/// The queries that one WITH has named so far, inside those of the enclosing ones.
struct Ctes {
  /// The key is the name in lower case. A CTE that failed to bind holds its error, which is raised
  /// only if the CTE is used.
  std::unordered_map<std::string, std::variant<Relation, Error>> own;
  std::shared_ptr<const Ctes> enclosing;
};

/// A parameter of a lambda or a macro, in a list of all that are visible, innermost first.
struct Local {
  /// The parameter's name, in lower case.
  std::string name;
  ExprPtr value;
  /// The binder of the query whose columns `value` reads. It may be null.
  ExpressionBinder* owner = nullptr;
  std::shared_ptr<const Local> enclosing;
};

/// What is visible at one place in a statement. It is cheap to copy.
struct Environment {
  /// Where the statement uses a view or a macro, whose own text is elsewhere.
  struct Use {
    ast::Span span;
    /// Such as "the view 'sales'".
    std::string what;
  };

  explicit Environment(Statement& shared) : statement(&shared), source(shared.source) {}

  /// The environment of a subquery, which can refer to the columns of `query`.
  Environment Within(QueryBinder& query) const;
  /// The environment of an expression that cannot refer to any enclosing query.
  Environment WithoutOuterQuery() const;
  /// The environment of the text of a view or a macro that is used at `span`. It sees no Local.
  Environment Inside(const Source& definition, ast::Span span, std::string what) const;

  const Catalog& catalog() const { return own_catalog ? *own_catalog : statement->catalog; }
  bool has_all_rights() const {
    return statement->host == nullptr || statement->host->rights() == Rights::kAll;
  }
  Type Resolve(const ast::TypeName& name) const;
  /// Casts `value` implicitly, and notes `span` as the place to blame if that is impossible.
  ExprPtr Cast(ExprPtr value, const Type& type, ast::Span span) const;
  /// One use of `relation`: its plan is shared, but its columns get new ids.
  Relation Instance(const Relation& relation, const std::string& table = "") const;
  Relation Instance(const PlanPtr& plan, const std::string& table = "") const;

  /// The place in the statement's own text that stands for `span`.
  ast::Span Site(ast::Span span) const { return use ? use->span : span; }
  Error ErrorAt(ast::Span span, const std::string& problem) const;
  template <class... Args>
  [[noreturn, gnu::cold, gnu::noinline]] void Fail(ast::Span span, const Args&... args) const {
    throw ErrorAt(span, Cat(args...));
  }
  [[noreturn]] void Refuse(ast::Span span, std::string_view what) const {
    Fail(span, what, " is not supported");
  }
  [[noreturn]] void FailUnknown(ast::Span span, std::string_view kind, std::string_view name,
                                std::span<const std::string> known) const;

  /// Calls `step`, one level deeper in the recursion. The engine's errors have no position, so a
  /// query error without one gets that of the expression at fault, or else `span`.
  template <class Step>
  auto WithErrorPosition(ast::Span span, const Step& step) const {
    const Scoped deeper(statement->depth, NextDepth(span));
    try {
      return step();
    } catch (const Error& error) {
      if (error.position() || error.fault() != Fault::kQuery) throw;
      throw ErrorAt(statement->Locate(error).value_or(span), error.what());
    }
  }
  /// Returns the next depth of the binder's recursion, or throws if that is too great. Views and
  /// macros can make it deeper than any one text is, so the parser's limit does not suffice.
  int NextDepth(ast::Span span) const;

  Statement* statement;
  /// The text that the spans at hand refer to.
  Source source;
  std::shared_ptr<const Use> use;
  /// If set, it replaces the statement's catalog, as it does inside a stored view.
  std::shared_ptr<const Catalog> own_catalog;
  std::shared_ptr<const Ctes> ctes;
  std::shared_ptr<const Local> locals;
  QueryBinder* outer = nullptr;
};

}  // namespace tammar::internal::sql

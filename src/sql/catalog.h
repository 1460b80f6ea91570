// The catalog: the tables, views, macros, types, functions and SQL settings that a context knows by
// name. A published Catalog is immutable; a change makes a copy, which shares the entries.
#pragma once

#include <atomic>
#include <mutex>

#include "io/lake/lake_table.h"
#include "plan/plan.h"
#include "sql/source.h"

namespace tammar::internal::sql {

/// A lake table that was registered as it was read.
struct RegisteredLake {
  LakeTablePtr table;
  /// Once a statement writes it, its name stands for the newest version and not the one that was
  /// read.
  std::atomic<bool> is_written = false;
};

/// What CREATE TABLE declared for a column, beside its name and type.
struct ColumnConstraints {
  ExprPtr default_value;
  bool is_not_null = false;
  std::string collation;
};

/// A table that was registered, or that CREATE TABLE made.
struct TableEntry {
  /// The table's rows are the union of these plans, which have one schema.
  std::vector<PlanPtr> segments;
  /// One for each column, or null for a registered table. The pointer stays the same as rows
  /// change, so it also tells this table from a later one of the same name.
  std::shared_ptr<const std::vector<ColumnConstraints>> constraints;
  /// Null unless this is a registered lake table.
  std::shared_ptr<RegisteredLake> lake;

  PlanPtr Rows() const;
};

struct Catalog;

/// A view is bound anew at each use, so it sees changes to the tables that it names.
struct ViewEntry {
  Source source;
  ast::QueryPtr query;
  /// The text of the query.
  std::string text;
  ast::Names columns;
  /// The catalog in which a stored view looks up names. Null for a view of the context.
  std::shared_ptr<const Catalog> names;
};

struct MacroEntry {
  Source source;
  std::vector<ast::Macro> overloads;
};

/// A database of lake tables that ATTACH has added.
struct Attachment {
  /// The name that ATTACH gave it, in lower case. A stored view may know the database by another.
  std::string name;
  LakeCatalogPtr tables;
  bool is_read_only = false;
};

/// An object's schema, in lower case, and its name as it was written.
struct QualifiedName {
  /// In an attached database this is "database.schema".
  std::string schema;
  std::string name;

  /// The object's key in Catalog::Entries. Objects of the schema `main` have no prefix.
  std::string Key() const;
};

inline const std::string kMainSchema = "main";
/// The schema that holds the temporary objects of a server's client. Other schemas are in lower
/// case, so none can have this name.
inline const std::string kTemporarySchema = "TEMP";
inline const std::string kDatabaseName = "memory";

struct Catalog {
  template <class Definition>
  struct Entry {
    QualifiedName name;
    Definition definition;
  };
  /// The key is QualifiedName::Key().
  template <class Definition>
  using Entries = std::map<std::string, std::shared_ptr<const Entry<Definition>>>;
  using Relational = std::variant<TableEntry, ViewEntry>;

  Entries<Relational> relations;
  Entries<MacroEntry> macros;
  Entries<Type> types;
  NameSet schemas = {kMainSchema};
  /// These three are by name, in lower case.
  std::map<std::string, Attachment> attachments;
  std::map<std::string, std::shared_ptr<const AggregateCode>> aggregates;
  std::map<std::string, std::shared_ptr<const ScalarCode>> functions;
  std::map<std::string, ExprPtr> variables;

  /// What USE has chosen, in the form of QualifiedName::schema.
  std::string current_schema = kMainSchema;
  /// Unless it is set, each timestamp keeps the zone of its type, and new ones are in UTC.
  std::optional<std::string> time_zone;
  bool sorts_descending = false;
  /// The default place of nulls: element 0 for ascending keys, and 1 for descending ones.
  std::array<bool, 2> sorts_nulls_first = {false, false};

  /// The two halves of `current_schema`, as current_database() and current_schema() give them.
  std::string CurrentDatabase() const;
  std::string CurrentSchemaName() const;

  /// Resolves `path` to where CREATE would put it. The schema need not exist.
  QualifiedName Qualify(std::span<const ast::Name> path) const;

  /// Looks for a bare name in kTemporarySchema, in the current schema, and then in `main`.
  template <class Definition>
  const Entry<Definition>* Find(const Entries<Definition>& entries,
                                std::span<const ast::Name> path) const {
    if (entries.empty()) return nullptr;
    if (path.size() == 1 && schemas.contains(kTemporarySchema)) {
      const auto own = entries.find(QualifiedName{kTemporarySchema, path[0].text}.Key());
      if (own != entries.end()) return own->second.get();
    }
    QualifiedName name = Qualify(path);
    auto found = entries.find(name.Key());
    if (found == entries.end() && path.size() == 1) {
      name.schema = kMainSchema;
      found = entries.find(name.Key());
    }
    return found == entries.end() ? nullptr : found->second.get();
  }

  /// Replaces what has that name.
  template <class Definition>
  static void Put(Entries<Definition>& entries, const QualifiedName& name,
                  std::type_identity_t<Definition> definition) {
    entries[name.Key()] =
        std::make_shared<const Entry<Definition>>(Entry<Definition>{name, std::move(definition)});
  }
};

using CatalogChange = std::function<void(Catalog&)>;
inline void NoChange(Catalog& /*catalog*/) {}

/// A catalog that threads share. A script works on a snapshot, and at its end replays its changes
/// on the newest catalog. So it neither waits for another script nor undoes one's changes.
class CatalogStore {
 public:
  virtual ~CatalogStore() = default;

  virtual std::shared_ptr<const Catalog> Snapshot() const = 0;
  /// Applies all the changes atomically, or none if one throws.
  virtual void Apply(std::span<const CatalogChange> changes) = 0;
};

class SharedCatalog final : public CatalogStore {
 public:
  std::shared_ptr<const Catalog> Snapshot() const override;
  void Apply(std::span<const CatalogChange> changes) override;

 private:
  mutable std::mutex mutex_;
  std::shared_ptr<const Catalog> newest_ = std::make_shared<const Catalog>();
};

}  // namespace tammar::internal::sql

// Finds the lake tables that a statement names: those of attached databases, and registered ones.
#pragma once

#include "sql/environment.h"

namespace tammar::internal::sql {

struct AttachedName {
  const Attachment& database;
  LakeName name;

  /// The canonical name, which is the same under every alias of the database.
  QualifiedName Qualified() const { return {Cat(database.name, '.', name.schema), name.table}; }
};

/// Returns nothing unless the schema's name begins with that of an attached database. Neither the
/// schema nor the table need exist.
std::optional<AttachedName> FindAttached(const Catalog& catalog, const QualifiedName& name);

/// The schemas of the context and of attached databases, in the form of QualifiedName::schema.
Names AllSchemas(const Catalog& catalog);
void CheckSchemaExists(const Environment& env, const std::string& schema, ast::Span span);
/// What `list` finds in each schema of each attached database.
std::vector<QualifiedName> AttachedObjects(const Catalog& catalog,
                                           Names (LakeCatalog::*list)(const std::string&) const);
std::vector<QualifiedName> AttachedTables(const Catalog& catalog);

/// These three open the version that was the newest when the statement first named the table.
/// OpenAttached returns null unless an attached database has the table. LakeTableNamed also finds
/// registered tables, and throws if `path` names no lake table.
LakeTablePtr OpenAttached(const Environment& env, const ast::Names& path);
LakeTablePtr OpenNewestVersion(const Environment& env, const QualifiedName& name,
                               const RegisteredLake& lake);
LakeTablePtr LakeTableNamed(const Environment& env, const ast::Names& path);

/// As LakeTableNamed, for a statement that writes. Null for any other table.
LakeTablePtr LakeTableToWrite(const Environment& env, const ast::Names& path);
/// Throws if the statement may not change lakes, or this `database`, which may be null.
void CheckMayWrite(const Environment& env, const Attachment* database, ast::Span span);
/// Throws as CheckMayWrite does. REQUIRES: `path` is in an attached database.
AttachedName PlaceToWrite(const Environment& env, const ast::Names& path);

/// Opens the version that an AT clause names; see ast::NamedTable.
LakeTablePtr OpenPastVersion(const Environment& env, const ast::Names& path, const ast::Item& at);

PlanPtr LakeRows(const Environment& env, const LakeTablePtr& table);

}  // namespace tammar::internal::sql

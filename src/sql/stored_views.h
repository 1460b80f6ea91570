// The views that attached databases store. If a table and a view have the same name, the table
// wins, so that one commit can turn a view into a table.
#pragma once

#include "sql/lakes.h"
#include "sql/target.h"

namespace tammar::internal::sql {

/// Returns nothing unless an attached database has the view. REQUIRES: no table has that name.
std::optional<RelationalEntry> OpenStoredView(const Environment& env, const ast::Names& path);
std::optional<RelationalEntry> OpenStoredView(const Environment& env, const QualifiedName& name,
                                              ast::Span span);
std::vector<QualifiedName> StoredViews(const Catalog& catalog);

/// The names that the view at `place` sees: those of its own schema, no table of the context, and
/// its database under `database`, the name that it had when the view was made.
std::shared_ptr<const Catalog> CatalogOfView(const Catalog& catalog, const AttachedName& place,
                                             const std::string& database);

/// `check` binds the query. It is not called if nothing is to be done.
void CreateStoredView(const Environment& env, const ast::Create& create,
                      const std::function<void()>& check);
/// These two require that the view exists.
void DropStoredView(const Environment& env, const ast::Names& path);
void RenameStoredView(const Environment& env, const ast::Alter& alter);

}  // namespace tammar::internal::sql

// The statements that change a catalog or a table. Each validates itself against the catalog of
// `env`, runs any query that it needs, and returns the change to make to the catalog. Whatever it
// does to a lake table is already committed when it returns.
#pragma once

#include "sql/target.h"

namespace tammar::internal::sql {

CatalogChange BindCreate(const Environment& env, const ast::Create& create, ast::Span span);
CatalogChange BindDrop(const Environment& env, const ast::Drop& drop);
CatalogChange BindAlter(const Environment& env, const ast::Alter& alter);
ColumnConstraints BindConstraints(const Environment& env, const ast::ColumnDefinition& column);

WriteResult BindInsert(const Environment& env, const ast::Insert& insert, ast::Span span);
WriteResult BindChange(const Environment& env, const ast::Change& change, ast::Span span);
WriteResult BindOptimize(const Environment& env, const ast::Optimize& optimize);
WriteResult BindVacuum(const Environment& env, const ast::Vacuum& vacuum);

}  // namespace tammar::internal::sql

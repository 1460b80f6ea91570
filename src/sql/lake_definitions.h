// ATTACH, DETACH, and CREATE and DROP in an attached database.
#pragma once

#include "sql/lakes.h"

namespace tammar::internal::sql {

CatalogChange BindAttach(const Environment& env, const ast::Attach& attach);
CatalogChange BindDetach(const Environment& env, const ast::Drop& drop, const ast::Name& name);

void CreateLakeSchema(const Environment& env, const ast::Create& create,
                      const AttachedName& schema);
void DropLakeSchema(const Environment& env, const ast::Drop& drop, const AttachedName& schema,
                    ast::Span span);

/// `define` gives the columns, and the plan of the rows. It is not called if nothing is to be done.
void CreateLakeTable(const Environment& env, const ast::Create& create,
                     const std::function<TableEntry()>& define);
/// REQUIRES: the table exists.
void DropLakeTable(const Environment& env, const ast::Names& path);

/// Throws for a default or a collation, which a lake table cannot keep.
void CheckLakeColumn(const Environment& env, const ast::ColumnDefinition& column);

}  // namespace tammar::internal::sql

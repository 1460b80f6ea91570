// The statements that change a catalog. Each checks itself against the catalog of `env`, does what
// work it has, and gives the change, which cannot fail.
#pragma once

#include "sql/environment.h"

namespace tammar::internal::sql {

CatalogChange BindCreate(const Environment& env, const ast::Create& create, ast::Span span);
CatalogChange BindDrop(const Environment& env, const ast::Drop& drop);

struct Inserted {
  CatalogChange change;
  /// The new rows.
  PlanPtr rows;
};
Inserted BindInsert(const Environment& env, const ast::Insert& insert, ast::Span span);

}  // namespace tammar::internal::sql

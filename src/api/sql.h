// Joins the SQL front end to a context.
#pragma once

#include "sql/fragments.h"
#include "tammar/context.h"

namespace tammar::internal {

/// As Context::Sql. Unless `writes`, a COPY is just its query.
DataStream RunSql(const Context& context, const std::string& text, const SqlParameters& parameters,
                  bool writes);

/// Each expression of a select list, under its name.
std::vector<Expression> SelectList(const std::string& text, const sql::FragmentNames& names);

}  // namespace tammar::internal

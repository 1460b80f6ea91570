#include "ops/join/right_columns.h"

#include "core/ascii.h"

namespace tammar::internal {

std::vector<NamedExpr> RightColumns(const Schema& left, const Schema& right, const NameSet& omitted,
                                    const std::string& suffix) {
  NameSet left_names;
  for (const Field& field : left.fields()) left_names.insert(AsciiLower(field.name));
  std::vector<NamedExpr> columns;
  for (const Field& field : right.fields()) {
    if (omitted.contains(field.name)) continue;
    const bool clashes = left_names.contains(AsciiLower(field.name));
    const std::string name = clashes ? field.name + suffix : field.name;
    if (clashes && (left.Find(name) || (right.Find(name) && !omitted.contains(name)))) {
      Fail(Fault::kQuery, "both sides of the join have a column '", field.name, "', and '", name,
           "' is taken too; give another suffix");
    }
    columns.push_back({name, ColumnRef(field.name)});
  }
  return columns;
}

}  // namespace tammar::internal

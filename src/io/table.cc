#include "io/table.h"

#include "expr/print.h"

namespace tammar::internal {

std::string DescribeScan(const Table& table, const ScanRequest& request) {
  std::string text = Cat("Scan ", table.Describe(), " [", JoinText(request.columns), ']');
  if (!request.filters.empty()) text += Cat(" where ", ToSql(Conjunction(request.filters)));
  for (const ScanKeyFilter& filter : request.key_filters) {
    text += Cat("; ", filter.column, " in keys of ", filter.id->description);
  }
  return text;
}

}  // namespace tammar::internal

// Matches the names that users give a DataStream to its columns. Plans know exact names only.
#pragma once

#include <unordered_map>

#include "api/access.h"

namespace tammar::internal {

/// As in SQL, a name matches in any ASCII letter case, but an exact match wins. A name that matches
/// several columns is a query error. A name that matches none is left as it is, so that the plan
/// reports it. Not thread-safe.
class ColumnNames {
 public:
  /// `schema` must outlive it.
  explicit ColumnNames(const Schema& schema) : schema_(schema) {}
  explicit ColumnNames(const DataStream& stream) : ColumnNames(*Access::Get(stream)->schema) {}

  std::optional<size_t> Find(const std::string& name) const;

  /// Each of these returns its argument with the names spelled as the schema spells them.
  std::string Resolve(const std::string& name) const;
  ExprPtr Resolve(const ExprPtr& expr) const;
  Expression Resolve(const Expression& expression) const;
  OrderBy Resolve(OrderBy by) const;
  template <class T>
  std::vector<T> Resolve(std::vector<T> items) const {
    for (T& item : items) item = Resolve(item);
    return items;
  }

 private:
  const Schema& schema_;
  // The lookups that had no exact match. Only such a lookup builds `by_lower_case_`.
  mutable size_t misses_ = 0;
  mutable std::unordered_multimap<std::string, size_t> by_lower_case_;
};

/// Returns `on` with the keys spelled as each side spells them.
JoinOn ResolveKeys(JoinOn on, const DataStream& left, const DataStream& right);

}  // namespace tammar::internal

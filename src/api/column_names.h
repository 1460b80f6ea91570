// Matches the names that users give a DataStream to its columns. Plans know exact names only.
#pragma once

#include <unordered_map>

#include "api/access.h"

namespace tammar::internal {

/// As in SQL, a name matches in any ASCII letter case, unless a column has exactly that name. A
/// name that several columns match is a query error. One that none matches stays as it is, for the
/// plan to refuse. Not thread-safe.
class ColumnNames {
 public:
  /// `schema` must outlive it.
  explicit ColumnNames(const Schema& schema) : schema_(schema) {}
  explicit ColumnNames(const DataStream& stream) : ColumnNames(*Access::Get(stream)->schema) {}

  std::optional<size_t> Find(const std::string& name) const;

  /// Each of these gives its argument with the columns' own spellings.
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
  // Counts the names that had no exact match. The index is filled only for those.
  mutable size_t misses_ = 0;
  mutable std::unordered_multimap<std::string, size_t> by_lower_case_;
};

/// `on` with the keys as each side spells them.
JoinOn ResolveKeys(JoinOn on, const DataStream& left, const DataStream& right);

}  // namespace tammar::internal

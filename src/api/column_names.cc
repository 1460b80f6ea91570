#include "api/column_names.h"

#include <strings.h>

#include <algorithm>

#include "core/ascii.h"

namespace tammar::internal {

std::optional<size_t> ColumnNames::Find(const std::string& name) const {
  if (const std::optional<size_t> exact = schema_.Find(name)) return exact;
  // The name of a new column matches nothing, and a linear search shows that faster than the index
  // is built. So the index is built only after several misses, or when there is a match.
  constexpr size_t kMaxPasses = 8;
  ++misses_;
  const auto is_alike = [&](const Field& field) {
    return field.name.size() == name.size() && strcasecmp(field.name.c_str(), name.c_str()) == 0;
  };
  if (misses_ <= kMaxPasses && std::ranges::none_of(schema_.fields(), is_alike)) {
    return std::nullopt;
  }
  for (size_t i = by_lower_case_.size(); i < schema_.size(); ++i) {
    by_lower_case_.emplace(AsciiLower(schema_[i].name), i);
  }
  const auto [first, end] = by_lower_case_.equal_range(AsciiLower(name));
  if (first == end) return std::nullopt;
  if (std::next(first) == end) return first->second;
  NameSet matches;
  for (auto match = first; match != end; ++match) matches.insert(schema_[match->second].name);
  Fail(Fault::kQuery, "the name '", name, "' could mean '", JoinText(matches, "' or '"), '\'');
}

std::string ColumnNames::Resolve(const std::string& name) const {
  const std::optional<size_t> index = Find(name);
  return index ? schema_[*index].name : name;
}

ExprPtr ColumnNames::Resolve(const ExprPtr& expr) const {
  std::map<std::string, ExprPtr> respelled;
  for (const std::string& name : ColumnsOf(expr)) {
    const std::string own = Resolve(name);
    if (own != name) respelled[name] = ColumnRef(own);
  }
  return respelled.empty() ? expr : Substitute(expr, respelled);
}

Expression ColumnNames::Resolve(const Expression& expression) const {
  return Access::WithTree(expression, Resolve(Access::Get(expression)));
}

OrderBy ColumnNames::Resolve(OrderBy by) const {
  by.key = Resolve(by.key);
  return by;
}

JoinOn ResolveKeys(JoinOn on, const DataStream& left, const DataStream& right) {
  on.right = ColumnNames(right).Resolve(RightKeys(on));
  on.left = ColumnNames(left).Resolve(on.left);
  return on;
}

}  // namespace tammar::internal

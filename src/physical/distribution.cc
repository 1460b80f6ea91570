#include "physical/distribution.h"

#include <algorithm>

namespace tammar::internal {

Distribution Distribution::Hashed(Kind kind, const std::vector<std::string>& keys) {
  Distribution hashed{kind};
  for (const std::string& key : keys) hashed.keys.push_back({key});
  return hashed;
}

std::optional<std::vector<size_t>> Distribution::KeysAmong(
    const std::vector<std::string>& columns) const {
  if (!is_hashed()) return std::nullopt;
  std::vector<size_t> positions;
  for (const NameSet& names : keys) {
    const auto found = std::ranges::find_if(
        columns, [&](const std::string& name) { return names.contains(name); });
    if (found == columns.end()) return std::nullopt;
    positions.push_back(found - columns.begin());
  }
  return positions;
}

Distribution Distribution::After(const std::vector<NamedExpr>& columns) const {
  Distribution after{kind};
  for (const NameSet& before : keys) {
    NameSet& names = after.keys.emplace_back();
    for (const auto& [name, expr] : columns) {
      if (expr->is(Expr::Kind::kColumn) && before.contains(expr->name)) names.insert(name);
    }
    if (names.empty()) return {};
  }
  return after;
}

}  // namespace tammar::internal

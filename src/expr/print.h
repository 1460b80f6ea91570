// Expressions as SQL text, for plans and messages.
#pragma once

#include "expr/expr.h"

namespace tammar::internal {

std::string ToSql(const ExprPtr& expr);
std::string ToSql(const Value& value);
std::string ToSql(const AggregateCall& call);
std::string ToSql(const SortKey& key);
/// `expr AS name`, or the bare name of a column that keeps it.
std::string ToSql(const NamedExpr& named);
std::string ToSql(const NamedAggregate& named);

template <class T>
std::string ToSql(const std::vector<T>& items) {
  std::vector<std::string> texts;
  texts.reserve(items.size());
  for (const T& item : items) texts.push_back(ToSql(item));
  return JoinText(texts);
}

}  // namespace tammar::internal

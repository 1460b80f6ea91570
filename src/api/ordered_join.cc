// DataStream::JoinInOrder. To keep the right side's order, it numbers that side's rows before the
// join, and sorts by the number after it.
#include <algorithm>

#include "api/access.h"
#include "api/column_names.h"
#include "plan/order.h"

namespace tammar::internal {
namespace {

// Returns the right side's sort keys, under the names that they have after the join.
std::vector<SortKey> RightOrderAfterJoin(std::vector<SortKey> keys, const Schema& left,
                                         const Schema& right, const JoinOn& on) {
  const Names joined_on = RightKeys(on);
  for (size_t i = 0; i < keys.size(); ++i) {
    SortKey& key = keys[i];
    const std::string name = key.expr->name;
    const auto found = std::ranges::find(joined_on, name);
    if (found != joined_on.end()) {
      const std::string& left_name = on.left[found - joined_on.begin()];
      if (!SortAlike(left.TypeOf(left_name), right.TypeOf(name))) {
        keys.resize(i);
        break;
      }
      key.expr = ColumnRef(left_name);
    } else if (ColumnNames(left).Find(name)) {
      key.expr = ColumnRef(name + on.suffix.value_or("_2"));
    }
  }
  return keys;
}

}  // namespace
}  // namespace tammar::internal

namespace tammar {

OrderedStream DataStream::JoinInOrder(const DataStream& right, const JoinOn& given,
                                      JoinSide side) const {
  using internal::Fail;
  const JoinOn on = internal::ResolveKeys(given, *this, right);
  const bool is_left = side == JoinSide::kLeft;
  const char* name = is_left ? "left" : "right";
  auto keys = internal::OrderOf(is_left ? *impl_ : *right.impl_);
  if (!keys) Fail(Fault::kQuery, "the ", name, " side of the join has no order to maintain");
  const bool is_in_each_row =
      on.how == JoinType::kInner || on.how == JoinType::kCross ||
      (on.how != JoinType::kFull && (on.how == JoinType::kRight) != is_left);
  if (!is_in_each_row) {
    Fail(Fault::kQuery, "this kind of join emits rows without a ", name,
         " side, so it cannot maintain that side's order");
  }
  if (is_left) return OrderedStream(Join(right, on));
  const std::string number = internal::PrivateName("row");
  const DataStream numbered =
      With(internal::MakePlan(internal::RowNumberNode{number}, {right.impl_}));
  const DataStream joined = Join(numbered, on);
  // The number alone gives the order. The keys before it let later operators know that order.
  keys = internal::RightOrderAfterJoin(std::move(*keys), *impl_->schema, *right.impl_->schema, on);
  keys->push_back({internal::ColumnRef(number)});
  const auto sorted = internal::MakePlan(internal::SortNode{std::move(*keys)}, {joined.impl_});
  return OrderedStream(With(sorted).Drop({number}));
}

}  // namespace tammar

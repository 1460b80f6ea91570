#include "ops/join/channel_join_adapter.h"

#include <algorithm>

namespace tammar::internal {
namespace {

std::string JoinName(const std::string& name, int side) {
  return Cat(side == ChannelJoinAdapter::kLeft ? "left." : "right.", name);
}

ExprPtr JoinColumn(const std::string& name, int side) { return ColumnRef(JoinName(name, side)); }

}  // namespace

std::string ChannelJoinAdapter::Describe(const ChannelJoinOptions& options) {
  return Cat(Name(options.kind), " join on [", JoinText(options.left_on), "] = [",
             JoinText(options.right_on), ']');
}

JoinOptions ChannelJoinAdapter::Options(int probe_side) const {
  JoinOptions join{options_.kind};
  const int build_side = 1 - probe_side;
  for (size_t k = 0; k < keys(kLeft).size(); ++k) {
    join.keys.push_back({JoinColumn(keys(probe_side).at(k), probe_side),
                         JoinColumn(keys(build_side).at(k), build_side)});
  }
  return join;
}

Batch ChannelJoinAdapter::Rename(Batch batch, int side) {
  if (!HasSeen(side)) {
    // The call only checks that the keys exist.
    batch.schema->IndicesOf(keys(side));
    std::vector<Field> fields = batch.schema->fields();
    for (Field& field : fields) field.name = JoinName(field.name, side);
    schemas_.at(side) = batch.schema;
    renamed_.at(side) = MakeSchema(std::move(fields));
  }
  batch.schema = schema(side);
  return batch;
}

Batch ChannelJoinAdapter::Placeholder(int side) const {
  std::vector<Field> fields;
  for (const std::string& key : keys(side)) {
    if (std::ranges::count(fields, key, &Field::name) == 0) fields.push_back({key, TypeId::kNull});
  }
  return Batch::Empty(MakeSchema(std::move(fields)));
}

std::vector<NamedExpr> ChannelJoinAdapter::OutputColumns() const {
  std::vector<NamedExpr> columns;
  for (const Field& field : schemas_[kLeft]->fields()) {
    NamedExpr& column = columns.emplace_back(NamedExpr{field.name, JoinColumn(field.name, kLeft)});
    const auto key = std::ranges::find(keys(kLeft), field.name);
    if (key == keys(kLeft).end()) continue;
    const std::string& right_key = keys(kRight)[key - keys(kLeft).begin()];
    if (options_.keep_right_key_names) column.name = right_key;
    if (KeepsUnmatchedRight(options_.kind)) {
      column.expr = Call("coalesce", {column.expr, JoinColumn(right_key, kRight)});
    }
  }
  if (!OutputsRight(options_.kind)) return columns;
  for (const Field& field : schemas_[kRight]->fields()) {
    if (std::ranges::count(keys(kRight), field.name) > 0) continue;
    const bool clashes = std::ranges::count(columns, field.name, &NamedExpr::name) > 0;
    columns.push_back(
        {field.name + (clashes ? options_.suffix : ""), JoinColumn(field.name, kRight)});
  }
  return columns;
}

Batch ChannelJoinAdapter::Present(const Batch& joined) {
  // A streaming join's columns come in either of two orders, depending on the side that probed.
  if (joined.schema != joined_) {
    joined_ = joined.schema;
    std::vector<ExprPtr> exprs;
    std::vector<Field> fields;
    for (const NamedExpr& column : OutputColumns()) {
      exprs.push_back(column.expr);
      fields.push_back({column.name, TypeOf(column.expr, *joined_)});
    }
    evaluator_.emplace(exprs, *joined_);
    output_ = MakeSchema(std::move(fields));
  }
  return {output_, evaluator_->Evaluate(joined), joined.rows};
}

}  // namespace tammar::internal

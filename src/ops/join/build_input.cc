#include "ops/join/build_input.h"

#include <algorithm>

namespace tammar::internal {

BuildInput::BuildInput(const JoinOptions& options, const Schema& input) {
  NameSet needed = options.residual ? ColumnsOf(options.residual) : NameSet();
  if (OutputsRight(options.kind)) {
    for (const std::string& name : options.columns.value_or(input.names())) needed.insert(name);
  }
  std::vector<Field> fields;
  std::vector<ExprPtr> exprs;
  for (const Field& field : input.fields()) {
    if (!needed.contains(field.name)) continue;
    fields.push_back(field);
    exprs.push_back(ColumnRef(field.name));
  }
  for (const JoinKey& key : options.keys) {
    const auto known =
        std::ranges::find_if(exprs, [&](const ExprPtr& e) { return *e == *key.right; });
    layout_.keys.push_back(known - exprs.begin());
    if (known != exprs.end()) continue;
    fields.push_back({Cat("#key", fields.size()), TypeOf(key.right, input)});
    exprs.push_back(key.right);
  }
  layout_.schema = MakeSchema(std::move(fields));
  evaluator_.emplace(exprs, input);
}

}  // namespace tammar::internal

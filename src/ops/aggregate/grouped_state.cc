#include "ops/aggregate/grouped_state.h"

#include "expr/print.h"

namespace tammar::internal {
namespace {

std::vector<AggregateCall> CallsOf(const AggregateOptions& options) {
  std::vector<AggregateCall> calls;
  for (const NamedAggregate& aggregate : options.aggregates) calls.push_back(aggregate.call);
  return calls;
}

// The names of the state columns hold a hash of the calls, so that one function's state is never
// read as another's.
std::string StatePrefix(const AggregateOptions& options) {
  std::string calls;
  for (const NamedAggregate& aggregate : options.aggregates) calls += ToSql(aggregate.call);
  return Cat("#state", static_cast<uint32_t>(std::hash<std::string>()(calls)), '_');
}

void CheckStateNames(const AggregateOptions& options, const Schema& input) {
  const size_t keys = options.keys.size();
  if (input.size() < keys) FailForeignState();
  const std::string prefix = StatePrefix(options);
  for (size_t i = 0; i < input.size(); ++i) {
    const std::string name = i < keys ? options.keys[i].name : Cat(prefix, i - keys);
    if (input[i].name != name) FailForeignState();
  }
}

template <class NameOf>
SchemaPtr SchemaOf(std::span<const NamedExpr> keys, std::span<const Column> columns,
                   NameOf name_after_keys) {
  std::vector<Field> fields;
  for (size_t i = 0; i < columns.size(); ++i) {
    fields.push_back(
        {i < keys.size() ? keys[i].name : name_after_keys(i - keys.size()), columns[i].type()});
  }
  return MakeSchema(std::move(fields));
}

}  // namespace

GroupedState::GroupedState(const AggregateOptions& options, const Schema& input, bool is_state,
                           const RunContext& run)
    : options_(options), collide_(run.settings.collide_hashes), aggregator_(CallsOf(options), run) {
  const size_t keys = options.keys.size();
  if (is_state) {
    for (const Field& field : input.fields()) key_types_.push_back(field.type);
    CheckStateNames(options, input);
    aggregator_.BindState(std::span(key_types_).subspan(keys));
  } else {
    std::vector<ExprPtr> exprs;
    for (const NamedExpr& key : options.keys) exprs.push_back(key.expr);
    exprs.insert(exprs.end(), aggregator_.inputs().begin(), aggregator_.inputs().end());
    evaluator_.emplace(exprs, input);
    key_types_ = evaluator_->types();
    aggregator_.BindInputs(std::span(key_types_).subspan(keys));
  }
  key_types_.resize(keys);
  Clear();
}

void GroupedState::Clear() {
  if (!key_types_.empty()) table_.emplace(key_types_, collide_);
  aggregator_.Clear();
  drained_keys_.clear();
  drained_ = 0;
}

GroupAssignment GroupedState::Assign(std::span<const Column> keys, size_t rows) {
  if (!table_ && zeros_.size() < rows) zeros_.resize(rows);
  const uint32_t* ids = zeros_.data();
  if (table_) ids = table_->Assign(keys);
  return {{ids, rows}, groups(), true};
}

void GroupedState::Add(const Batch& batch) {
  if (!evaluator_) {
    AddState(batch);
    return;
  }
  const std::vector<Column> evaluated = evaluator_->Evaluate(batch);
  const std::span columns(evaluated);
  const size_t keys = key_types_.size();
  aggregator_.Update(columns.subspan(keys), Assign(columns.first(keys), batch.rows));
}

void GroupedState::AddState(const Batch& state) {
  const std::span columns(state.columns);
  const size_t keys = key_types_.size();
  aggregator_.Merge(columns.subspan(keys), Assign(columns.first(keys), state.rows));
}

Batch GroupedState::Convert(const Batch& batch) {
  if (!evaluator_) return batch;
  std::vector<Column> columns = evaluator_->Evaluate(batch);
  const IndicesPtr ids = Indices::Sequence(0, batch.rows);
  aggregator_.Update(std::span(columns).subspan(key_types_.size()), {*ids, batch.rows, true});
  columns.resize(key_types_.size());
  Batch state = StateBatch(std::move(columns), 0, batch.rows);
  aggregator_.Clear();
  return state;
}

Batch GroupedState::StateBatch(std::vector<Column> keys, size_t first, size_t count) {
  for (Column& column : aggregator_.Export(first, count)) keys.push_back(std::move(column));
  if (!state_schema_) {
    const std::string prefix = StatePrefix(options_);
    state_schema_ = SchemaOf(options_.keys, keys, [&](size_t i) { return Cat(prefix, i); });
  }
  return {state_schema_, std::move(keys), count};
}

Batch GroupedState::Drain(size_t count) {
  if (table_ && drained_ == 0) drained_keys_ = table_->TakeKeys();
  count = std::min(count, groups() - drained_);
  std::vector<Column> keys;
  for (const Column& key : drained_keys_) keys.push_back(key.Slice(drained_, count));
  Batch state = StateBatch(std::move(keys), drained_, count);
  drained_ += count;
  if (drained_ == groups()) Clear();
  return state;
}

Batch GroupedState::Finish(const Batch& state) {
  std::vector<Column> columns = state.columns;
  columns.resize(key_types_.size());
  for (Column& column :
       aggregator_.Finish(std::span(state.columns).subspan(key_types_.size()), state.rows)) {
    columns.push_back(std::move(column));
  }
  if (!result_schema_) {
    result_schema_ =
        SchemaOf(options_.keys, columns, [&](size_t i) { return options_.aggregates[i].name; });
  }
  return {result_schema_, std::move(columns), state.rows};
}

}  // namespace tammar::internal

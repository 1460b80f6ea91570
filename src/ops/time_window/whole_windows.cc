// The time windows that give one row each, when they are complete.
#include <algorithm>

#include "ops/aggregate/live_keys.h"
#include "ops/common/row_order.h"
#include "ops/time_window/panes.h"
#include "ops/time_window/sweeping_operator.h"

namespace tammar::internal {
namespace {

// Aggregates rows into groups, each of which is a session or a pane of one key. Groups are numbered
// in the order of their first rows. A sweep takes out those that no row can join any more.
class WholeWindows final : public SweepingOperator {
 public:
  WholeWindows(const TimeWindowOptions& options, ChannelContext& context, MemoryMeter& meter)
      : SweepingOperator(options.keys, context, meter),
        options_(options),
        is_session_(options.kind == TimeWindowOptions::Kind::kSession),
        aggregator_(options.Calls(), run()),
        pane_merger_(options.Calls(), run()) {}

  std::vector<std::vector<Column>> HeldKeys() const override {
    std::vector<std::vector<Column>> tables = keys().Tables();
    if (!tables.empty() && panes_ && panes_->size() > 0) tables.push_back(panes_->Keys());
    return tables;
  }

 private:
  // A key's latest group, and the last time at which a row can still join it.
  struct Latest {
    int64_t until = 0;
    uint32_t group = kNoRow;
  };

  SchemaPtr Bind(const SchemaPtr& input) override {
    SchemaPtr schema = WithMarkFields(OutputsOf(options_, *input));
    time_column_ = input->IndexOf(options_.time);
    key_columns_ = input->IndicesOf(options_.keys);
    key_values_.emplace(input->Select(options_.keys));
    inputs_.emplace(aggregator_.inputs(), *input);
    aggregator_.BindInputs(inputs_->types());
    pane_merger_.BindInputs(inputs_->types());
    grid_.emplace(options_, (*schema)[0].type);
    if (!is_session_ && !grid_->tumbles()) {
      panes_.emplace(options_.keys, *grid_, pane_merger_, run());
    }

    std::vector<Field> fields = key_values_->schema()->fields();
    for (const Column& state : pane_merger_.Export(0, 0)) {
      fields.push_back({Cat(kPositionColumn, fields.size()), state.type()});
    }
    pane_merger_.Clear();
    state_schema_ = MakeSchema(std::move(fields));
    return schema;
  }

  void Gather(const Batch& batch) override {
    const VectorPtr ticks = TicksOf(batch.columns[time_column_], options_.time);
    const auto* times = ticks->values<int64_t>();
    std::vector<uint32_t> ids;
    keys().Assign(batch, ids);
    latest_.resize(keys().size());
    std::vector<uint32_t> first_rows;
    for (uint32_t row = 0; row < batch.rows; ++row) {
      Latest& latest = latest_[ids[row]];
      if (latest.group == kNoRow || times[row] > latest.until) {
        latest.group = firsts_.size();
        firsts_.push_back(MarkOfRow(batch, row));
        numbers_.push_back(ids[row]);
        first_rows.push_back(row);
      }
      latest.until = grid_->Until(times[row]);
      ids[row] = latest.group;
    }
    key_values_->Append(batch.Project(key_columns_, key_values_->schema()), first_rows);
    aggregator_.Update(inputs_->Evaluate(batch), GroupAssignment(ids, firsts_.size(), true));
  }

  Swept Sweep(Mark frontier, bool is_last) override {
    constexpr size_t kBytesPerUnit = 32;
    WindowStates windows = TakeClosed(frontier.time, is_last);
    Swept swept;
    if (is_session_) {
      swept.bound = firsts_.empty() ? frontier : firsts_.front();
    } else if (panes_) {
      if (windows.rows.rows > 0) panes_->Add(windows);
      const Int128 end = is_last ? Panes::kPastAllWindows : grid_->PaneAt(frontier.time).first;
      windows = panes_->Take(end, chunk_rows());
      swept.has_more = panes_->next() < end;
      if (swept.has_more || !is_last) swept.bound.time = grid_->Bound(panes_->next());
      swept.bytes = panes_->bytes();
    } else {
      for (int64_t& time : windows.times) time = grid_->Label(grid_->PaneAt(time).last);
      swept.bound.time = grid_->Bound(grid_->PaneAt(frontier.time).last);
    }
    if (windows.rows.rows > 0) swept.finished.push_back(Results(windows));
    swept.bytes += aggregator_.bytes() + key_values_->bytes() + firsts_.size() * sizeof(Mark);
    swept.units = swept.bytes / kBytesPerUnit;
    swept.bytes += keys().bytes();
    return swept;
  }

  WindowStates TakeClosed(int64_t now, bool is_last) {
    WindowStates closed;
    std::vector<uint32_t> closed_groups;
    std::vector<uint32_t> open_groups;
    std::vector<int64_t> untils;
    for (uint32_t group = 0; group < firsts_.size(); ++group) {
      const Latest& latest = latest_[numbers_[group]];
      if (!is_last && latest.group == group && latest.until >= now) {
        firsts_[open_groups.size()] = firsts_[group];
        numbers_[open_groups.size()] = numbers_[group];
        open_groups.push_back(group);
        untils.push_back(latest.until);
      } else {
        closed_groups.push_back(group);
        closed.times.push_back(firsts_[group].time);
        closed.positions.push_back(firsts_[group].position);
      }
    }
    if (closed_groups.empty()) return closed;

    Batch all = key_values_->Finish();
    key_values_->Append(all, open_groups);
    const std::vector<Column> state = aggregator_.Export(0, all.rows);
    aggregator_.Clear();
    const size_t open = open_groups.size();
    if (open > 0) {
      aggregator_.Merge(SelectRows(state, Indices::Copy(open_groups)),
                        GroupAssignment(*Indices::Sequence(0, open), open, true));
    }
    all.columns.insert(all.columns.end(), state.begin(), state.end());
    all.schema = state_schema_;
    closed.rows = all.Select(Indices::Copy(closed_groups));

    firsts_.resize(open);
    numbers_.resize(open);
    keys().Retain(numbers_);
    latest_.assign(keys().size(), {});
    for (uint32_t group = 0; group < open; ++group) {
      latest_[numbers_[group]] = {untils[group], group};
    }
    return closed;
  }

  Batch Results(const WindowStates& windows) const {
    const size_t rows = windows.rows.rows;
    const auto column_of = [&](const std::vector<int64_t>& values) {
      return GenerateColumn<int64_t>(TypeId::kInt64, rows, [&](size_t row) { return values[row]; });
    };
    const Column labels = column_of(windows.times);
    Batch batch{output(), {TimesOf(labels.vector(), (*output())[0].type)}, rows};
    std::vector<Column> state;
    for (size_t i = 0; i < windows.rows.columns.size(); ++i) {
      std::vector<Column>& to = i < key_columns_.size() ? batch.columns : state;
      to.emplace_back(windows.rows.columns[i].Flat());
    }
    for (Column& result : aggregator_.Finish(state, rows)) {
      batch.columns.push_back(std::move(result));
    }
    batch.columns.push_back(labels);
    batch.columns.push_back(column_of(windows.positions));
    return batch;
  }

  const TimeWindowOptions& options_;
  bool is_session_;
  size_t time_column_ = 0;
  std::vector<size_t> key_columns_;
  SchemaPtr state_schema_;
  std::optional<Evaluator> inputs_;
  std::optional<WindowGrid> grid_;
  std::vector<Latest> latest_;  // By key.
  // The next four have an entry for each group.
  Aggregator aggregator_;
  std::optional<BatchBuilder> key_values_;
  std::vector<uint32_t> numbers_;
  std::vector<Mark> firsts_;
  // These are used only for windows that overlap or leave gaps.
  Aggregator pane_merger_;
  std::optional<Panes> panes_;
};

}  // namespace

OperatorSpecPtr WholeWindowsSpec(std::string description, const TimeWindowOptions& options) {
  return MakeKeyedSpec<WholeWindows>(std::move(description), options);
}

}  // namespace tammar::internal

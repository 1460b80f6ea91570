#include "storage/acero/plans.h"

#include <arrow/acero/query_context.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>

#include <mutex>
#include <numeric>
#include <set>

#include "core/arrow_kernels.h"
#include "core/arrow_status.h"
#include "storage/arrow_transport.h"

namespace tammar::internal::storage {
namespace {

// The most rows that Acero's nodes take at a time.
constexpr int64_t kPlanBatchRows = 1 << 15;

// Only one task is under way at a time: it reads a batch, hands it on, and schedules the next task.
// Acero's own source node would read as fast as it can while its tasks queue up.
class ReaderNode : public acero::ExecNode {
 public:
  ReaderNode(acero::ExecPlan* plan, const char* kind, ArrowSchema schema, std::vector<int> columns,
             OpenStream<ArrowBatch> open, bool waits)
      : ExecNode(plan, {}, {}, std::move(schema)),
        kind_(kind),
        columns_(std::move(columns)),
        open_(std::move(open)),
        waits_(waits) {}

  const char* kind_name() const override { return kind_; }
  const cp::Ordering& ordering() const override { return cp::Ordering::Implicit(); }
  arrow::Status InputReceived(ExecNode* /*input*/, cp::ExecBatch /*batch*/) override { return {}; }
  arrow::Status InputFinished(ExecNode* /*input*/, int /*batches*/) override { return {}; }

  arrow::Status StartProducing() override {
    Continue();
    return {};
  }

  void PauseProducing(ExecNode* /*output*/, int32_t counter) override { SetPaused(true, counter); }
  void ResumeProducing(ExecNode* /*output*/, int32_t counter) override {
    SetPaused(false, counter);
  }

 protected:
  arrow::Status StopProducingImpl() override {
    {
      const std::scoped_lock lock(mutex_);
      if (reader_) reader_->Cancel();
    }
    SetPaused(false, INT32_MAX);
    return {};
  }

 private:
  acero::QueryContext& context() { return *plan_->query_context(); }

  void SetPaused(bool is_paused, int32_t counter) {
    std::unique_lock lock(mutex_);
    // Pause and resume calls can arrive out of order. The highest counter is the latest.
    if (counter <= counter_) return;
    counter_ = counter;
    is_paused_ = is_paused;
    if (is_paused || !parked_.is_valid()) return;
    arrow::Future<> parked = std::exchange(parked_, {});
    lock.unlock();
    Continue();
    parked.MarkFinished();
  }

  void Continue() {
    {
      const std::scoped_lock lock(mutex_);
      if (stopped_) return;
      if (is_paused_) {
        // Acero ends a plan that has no task, so an external task stands in during the pause.
        parked_ = context().BeginExternalTask("paused").ValueOr(arrow::Future<>());
        return;
      }
    }
    const auto read = [this] { return Read(); };
    if (waits_) {
      context().ScheduleIOTask(read, "read");
    } else {
      context().ScheduleTask(read, "read");
    }
  }

  arrow::Status Read() {
    try {
      if (!reader_) {
        StreamPtr<ArrowBatch> reader = open_();
        const std::scoped_lock lock(mutex_);
        reader_ = std::move(reader);
      }
      if (stopped_) return {};
      if (!batch_ || offset_ >= batch_->num_rows()) {
        batch_ = reader_->Next().value_or(nullptr);
        offset_ = 0;
      }
    } catch (const std::exception&) {
      return stopped_ ? arrow::Status::OK() : StatusOfException();
    }
    if (!waits_) return Emit();
    context().ScheduleTask([this] { return Emit(); }, "emit");
    return {};
  }

  arrow::Status Emit() {
    if (!batch_) return output_->InputFinished(this, emitted_);
    const ArrowBatch rows = batch_->Slice(offset_, kPlanBatchRows);
    offset_ += kPlanBatchRows;
    cp::ExecBatch out({}, rows->num_rows());
    for (const auto& field : output_schema_->fields()) {
      out.values.emplace_back(arrow::MakeNullScalar(field->type()));
    }
    for (size_t i = 0; i < columns_.size(); ++i) out.values[columns_[i]] = rows->column_data(i);
    out.index = emitted_;
    ++emitted_;
    ARROW_RETURN_NOT_OK(output_->InputReceived(this, std::move(out)));
    Continue();
    return {};
  }

  const char* kind_;
  std::vector<int> columns_;
  OpenStream<ArrowBatch> open_;
  bool waits_;
  ArrowBatch batch_;
  int64_t offset_ = 0;
  int emitted_ = 0;

  std::mutex mutex_;
  StreamPtr<ArrowBatch> reader_;
  bool is_paused_ = false;
  int32_t counter_ = INT32_MIN;
  arrow::Future<> parked_;
};

struct ReaderOptions : acero::ExecNodeOptions {
  ArrowSchema schema;
  std::vector<int> columns;
  OpenStream<ArrowBatch> open;
};

constexpr const char* kReaderFactory = "tammar_reader";

arrow::Result<acero::ExecNode*> MakeReaderNode(acero::ExecPlan* plan,
                                               const std::vector<acero::ExecNode*>& /*inputs*/,
                                               const acero::ExecNodeOptions& options) {
  const auto& own = static_cast<const ReaderOptions&>(options);
  return AddReaderNode(*plan, kReaderFactory, own.schema, own.columns, own.open, false);
}

// The columns and filters that the nodes above a node apply to its output.
struct Demand {
  std::optional<std::vector<arrow::FieldRef>> columns;  // Unset if all columns are needed.
  std::vector<cp::Expression> filters;

  void Add(const std::vector<arrow::FieldRef>& more) {
    if (columns) columns->insert(columns->end(), more.begin(), more.end());
  }
};

Demand DemandOnInputs(const acero::Declaration& node, Demand above) {
  Demand own{std::vector<arrow::FieldRef>()};
  if (node.factory_name == "filter") {
    above.filters.push_back(OptionsOf<acero::FilterNodeOptions>(node).filter_expression);
    above.Add(cp::FieldsInExpression(above.filters.back()));
    return above;
  }
  if (node.factory_name == "project") {
    for (const auto& expression : OptionsOf<acero::ProjectNodeOptions>(node).expressions) {
      own.Add(cp::FieldsInExpression(expression));
    }
    return own;
  }
  if (node.factory_name != "aggregate") return {};
  const auto& options = OptionsOf<acero::AggregateNodeOptions>(node);
  own.Add(options.keys);
  own.Add(options.segment_keys);
  for (const cp::Aggregate& aggregate : options.aggregates) own.Add(aggregate.target);
  return own;
}

acero::Declaration WithTablesBound(
    const acero::Declaration& node, const Demand& demand,
    const std::function<OpenStream<ArrowBatch>(const TableUse&)>& bind) {
  if (node.factory_name != "named_table") {
    const Demand below = DemandOnInputs(node, demand);
    acero::Declaration copy(node.factory_name, {}, node.options, node.label);
    for (const acero::Declaration::Input& input : node.inputs) {
      const auto* declared = std::get_if<acero::Declaration>(&input);
      if (declared == nullptr) Fail(Fault::kQuery, "a plan's inputs must be declarations");
      copy.inputs.emplace_back(WithTablesBound(*declared, below, bind));
    }
    return copy;
  }
  const auto& table = OptionsOf<acero::NamedTableNodeOptions>(node);
  if (!table.schema) Fail(Fault::kQuery, "a named table has no schema");
  TableUse use{JoinText(table.names, "."), table.schema, AllColumns(*table.schema), demand.filters};
  if (demand.columns) {
    std::set<int> used;
    for (const arrow::FieldRef& column : *demand.columns) {
      used.insert(Unwrap(column.FindOne(*table.schema), Fault::kQuery)[0]);
    }
    use.columns.assign(used.begin(), used.end());
  }
  return ReaderSource(use.schema, use.columns, bind(use));
}

class SerialPlan : public PlanReader {
 public:
  explicit SerialPlan(std::unique_ptr<arrow::RecordBatchReader> batches)
      : batches_(std::move(batches)) {}
  ~SerialPlan() override { std::ignore = batches_->Close(); }

  ArrowSchema schema() const override { return batches_->schema(); }
  std::optional<ArrowBatch> Next() override {
    ArrowBatch batch;
    Rethrow(batches_->ReadNext(&batch), Fault::kData);
    return batch ? std::optional(batch) : std::nullopt;
  }

 private:
  std::unique_ptr<arrow::RecordBatchReader> batches_;
};

}  // namespace

const acero::Declaration& InputOf(const acero::Declaration& node) {
  if (node.inputs.size() != 1 || !std::holds_alternative<acero::Declaration>(node.inputs[0])) {
    Fail(Fault::kQuery, "the node '", node.factory_name, "' needs one declaration as its input");
  }
  return std::get<acero::Declaration>(node.inputs[0]);
}

acero::ExecNode* AddReaderNode(acero::ExecPlan& plan, const char* kind, ArrowSchema schema,
                               std::vector<int> columns, OpenStream<ArrowBatch> open, bool waits) {
  return plan.EmplaceNode<ReaderNode>(&plan, kind, std::move(schema), std::move(columns),
                                      std::move(open), waits);
}

acero::Declaration ReaderSource(ArrowSchema schema, std::vector<int> columns,
                                OpenStream<ArrowBatch> open) {
  // It fails only if another copy of this library in the process has registered the same.
  [[maybe_unused]] static const bool kIsRegistered =
      acero::default_exec_factory_registry()->AddFactory(kReaderFactory, MakeReaderNode).ok();
  InitializeArrowCompute();
  ReaderOptions options;
  options.schema = std::move(schema);
  options.columns = std::move(columns);
  options.open = std::move(open);
  return {kReaderFactory, std::move(options)};
}

std::vector<int> AllColumns(const arrow::Schema& schema) {
  std::vector<int> columns(schema.num_fields());
  std::iota(columns.begin(), columns.end(), 0);
  return columns;
}

std::vector<std::string> TableUse::names() const {
  std::vector<std::string> used;
  for (const int column : columns) used.push_back(schema->field(column)->name());
  return used;
}

acero::Declaration BindTables(const acero::Declaration& plan,
                              const std::function<OpenStream<ArrowBatch>(const TableUse&)>& bind) {
  return WithTablesBound(plan, {}, bind);
}

ArrowSchema SchemaOf(const acero::Declaration& plan) {
  const auto unread = [](const TableUse& /*use*/) { return OpenStream<ArrowBatch>(); };
  return Unwrap(acero::DeclarationToSchema(BindTables(plan, unread)), Fault::kQuery);
}

std::shared_ptr<PlanReader> RunPlan(acero::Declaration plan, std::vector<std::string> names) {
  acero::QueryOptions options;
  options.use_threads = false;
  options.field_names = std::move(names);
  auto batches =
      Unwrap(acero::DeclarationToReader(std::move(plan), std::move(options)), Fault::kQuery);
  // For a serial plan that it cannot build, Acero gives a reader that has no schema and fails.
  if (!batches->schema()) {
    Rethrow(batches->Next().status(), Fault::kQuery);
    Fail(Fault::kQuery, "the plan has no result");
  }
  return std::make_shared<SerialPlan>(std::move(batches));
}

}  // namespace tammar::internal::storage

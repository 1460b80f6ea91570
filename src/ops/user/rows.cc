#include "ops/user/rows.h"

#include <arrow/array/array_base.h>
#include <arrow/array/builder_base.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>
#include <arrow/table.h>

#include "core/arrow_kernels.h"
#include "core/arrow_status.h"
#include "core/portable_function.h"
#include "graph/user_output.h"

namespace tammar::internal {
namespace {

// Rows of scalars are bulky, so only this many are held at a time.
constexpr size_t kHeldRows = 4096;

ArrowArrayPtr ColumnOfRows(const std::vector<Row>& rows, size_t column, const std::string& code) {
  const auto is_valid = [column](const Row& row) {
    return row.values()[column] && row.values()[column]->is_valid;
  };
  const auto valid = std::ranges::find_if(rows, is_valid);
  const Row::Value& sample = (valid == rows.end() ? rows.front() : *valid).values()[column];
  const auto builder = Unwrap(arrow::MakeBuilder(sample ? sample->type : arrow::null()));
  const std::string subject = Cat("in column '", rows.front().names()[column], "' of ", code);
  for (const Row& row : rows) {
    Check(is_valid(row) ? builder->AppendScalar(*row.values()[column]) : builder->AppendNull(),
          Fault::kData, subject);
  }
  return Unwrap(builder->Finish(), Fault::kData, subject);
}

// Returns null if there are no rows.
ArrowTable TableOfRows(const std::vector<Row>& rows, const std::string& code) {
  if (rows.empty()) return nullptr;
  const Names& names = rows.front().names();
  for (const Row& row : rows) {
    if (&row.names() != &names && row.names() != names) {
      Fail(Fault::kQuery, code, " gave the columns [", JoinText(row.names()), "] after giving [",
           JoinText(names), ']');
    }
    if (row.values().size() != names.size()) {
      Fail(Fault::kQuery, code, " gave a row with ", names.size(), " names and ",
           row.values().size(), " values");
    }
  }
  arrow::FieldVector fields;
  arrow::ArrayVector arrays;
  for (size_t column = 0; column < names.size(); ++column) {
    arrays.push_back(ColumnOfRows(rows, column, code));
    fields.push_back(arrow::field(names[column], arrays.back()->type()));
  }
  return arrow::Table::Make(arrow::schema(std::move(fields)), arrays, std::ssize(rows));
}

class RowAdapter : public Executor {
 public:
  RowAdapter(std::unique_ptr<RowExecutor> executor, std::string code)
      : executor_(std::move(executor)), code_(std::move(code)) {}

  Output Execute(const std::vector<ArrowTable>& batches, int stream, int channel) override {
    TAMMAR_CHECK(batches.size() == 1);
    const ArrowTable& batch = batches.front();
    const auto whole = [&]() -> std::optional<Output> {
      const ColumnarAnswer answer = executor_->ProcessColumnarBatch(batch, stream, channel);
      if (std::holds_alternative<Unsupported>(answer)) return std::nullopt;
      const auto* emitted = std::get_if<Emit>(&answer);
      return emitted != nullptr ? Output(emitted->batch) : Output();
    };
    return TakeOnEitherPath(whole, [&] { return ByRow(batch, stream, channel); });
  }

  Output Done(int channel) override {
    std::vector<Row> rows;
    executor_->Done(channel, rows);
    return TableOfRows(rows, code_);
  }

  std::optional<std::string> Checkpoint() override { return executor_->Checkpoint(); }
  void Restore(const std::string& checkpoint) override { executor_->Restore(checkpoint); }

 private:
  Output ByRow(const ArrowTable& table, int stream, int channel) {
    const auto names = std::make_shared<const Names>(table->ColumnNames());
    return Output([this, table, names, stream, channel, next = int64_t{0}]() mutable {
      std::vector<Row> rows;
      for (; next < table->num_rows() && rows.size() < kHeldRows; ++next) {
        InUserCode::Current()->CheckCancelled();
        std::vector<Row::Value> values;
        values.reserve(names->size());
        for (const auto& column : table->columns()) {
          values.push_back(Unwrap(column->GetScalar(next)));
        }
        executor_->ProcessRow({names, std::move(values)}, stream, channel, rows);
      }
      return TableOfRows(rows, code_);
    });
  }

  std::unique_ptr<RowExecutor> executor_;
  std::string code_;
};

struct MakeRowAdapter {
  std::function<std::unique_ptr<RowExecutor>()> make;
  std::string code;

  std::unique_ptr<Executor> operator()() const {
    std::unique_ptr<RowExecutor> executor = make();
    return executor ? std::make_unique<RowAdapter>(std::move(executor), code) : nullptr;
  }
};

}  // namespace

Output TakeOnEitherPath(const std::function<std::optional<Output>()>& whole,
                        const std::function<Output()>& by_row) {
  // The cast is safe, since no RunContext is created constant and its counters are atomic.
  auto* run = const_cast<RunContext*>(InUserCode::Current());
  TAMMAR_CHECK(run != nullptr);
  std::optional<Output> output = run->settings.columnar ? whole() : std::nullopt;
  auto& counter = output ? run->columnar_batches : run->row_batches;
  ++counter;
  return output ? std::move(*output) : by_row();
}

std::function<std::unique_ptr<Executor>()> AdaptRowExecutors(
    std::function<std::unique_ptr<RowExecutor>()> make, std::string code) {
  return MakePortable(MakeRowAdapter{std::move(make), std::move(code)});
}

}  // namespace tammar::internal

#include "graph/user_output.h"

#include <arrow/table.h>

#include "core/arrow_bridge.h"
#include "core/arrow_status.h"

namespace tammar::internal {
namespace {

thread_local const RunContext* current_run = nullptr;

void CheckWellFormed(const arrow::Table& table, const std::string& code) {
  Check(table.Validate(), Fault::kData, Cat(code, " emitted a malformed table"));
}

}  // namespace

InUserCode::InUserCode(const RunContext& run) : outer_(std::exchange(current_run, &run)) {}
InUserCode::~InUserCode() { current_run = outer_; }
const RunContext* InUserCode::Current() { return current_run; }

Batch ImportUserTable(const arrow::Table& table, const std::string& code) {
  CheckWellFormed(table, code);
  try {
    std::vector<Batch> chunks = ImportTable(table, std::max<int64_t>(table.num_rows(), 1));
    return chunks.size() == 1 ? std::move(chunks.front()) : Concatenate(chunks);
  } catch (const Error& error) {
    Fail(error.fault(), "in the output of ", code, ": ", error.what());
  }
}

void UserOutput::Start(const std::function<Output()>& call) {
  run_.CheckCancelled();
  const InUserCode scope(run_);
  output_ = call();
}

bool UserOutput::Next(Batch& out) {
  while (!table_ || offset_ == table_->num_rows()) {
    run_.CheckCancelled();
    const InUserCode scope(run_);
    offset_ = 0;
    table_ = output_.Next();
    if (!table_) {
      output_ = {};
      return false;
    }
    CheckWellFormed(*table_, code_);
    if (table_->num_rows() == 0 && table_->num_columns() > 0) {
      names_of_empty_ = table_->ColumnNames();
    }
  }
  const int64_t rows = std::min<int64_t>(kUserBatchRows, table_->num_rows() - offset_);
  out = ImportUserTable(*table_->Slice(offset_, rows), code_);
  offset_ += rows;
  had_rows_ = true;
  return true;
}

bool UserOutput::TakeEmpty(Batch& out) {
  const Names names = std::exchange(names_of_empty_, {});
  const bool had_rows = std::exchange(had_rows_, false);
  if (had_rows || names.empty()) return false;
  out = Batch::Empty(MakeSchema(FieldsOfType(names, TypeId::kNull)));
  return true;
}

std::vector<Field> FieldsOfType(const Names& names, const Type& type) {
  std::vector<Field> fields;
  for (const std::string& name : names) fields.push_back({name, type});
  return fields;
}

}  // namespace tammar::internal

// Turns the tables that user code emits into batches.
#pragma once

#include "core/batch.h"
#include "graph/context.h"
#include "tammar/user_code.h"

namespace tammar::internal {

/// While this exists, the current thread is known to be running user code for `run`.
class InUserCode {
 public:
  explicit InUserCode(const RunContext& run);
  InUserCode(const InUserCode&) = delete;
  InUserCode& operator=(const InUserCode&) = delete;
  ~InUserCode();

  /// The run that this thread runs user code for, if any.
  static const RunContext* Current();

 private:
  const RunContext* outer_;
};

/// The whole table as one batch. Throws a data error that names `code` if it is malformed.
Batch ImportUserTable(const arrow::Table& table, const std::string& code);

/// Turns one Output after another into batches: a table is one batch, unless it has more than
/// kUserBatchRows rows.
class UserOutput {
 public:
  /// `code` names the user code. Both arguments must outlive this.
  UserOutput(const std::string& code, const RunContext& run) : code_(code), run_(run) {}

  /// Calls the user code, and keeps its Output. The previous one must have been read to its end.
  void Start(const std::function<Output()>& call);
  /// The next batch with rows, or false at the output's end. Asks for a table only when it must.
  bool Next(Batch& out);
  /// If all tables since the last call were empty, gives a batch that tells their names. Its types
  /// are null, because those of an empty DataFrame are often arbitrary.
  bool TakeEmpty(Batch& out);

 private:
  const std::string& code_;
  const RunContext& run_;
  Output output_;
  ArrowTable table_;
  int64_t offset_ = 0;
  bool had_rows_ = false;
  Names names_of_empty_;
};

/// Columns with these names and one type.
std::vector<Field> FieldsOfType(const Names& names, const Type& type);

}  // namespace tammar::internal

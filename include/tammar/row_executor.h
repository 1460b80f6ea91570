// Executors that are written row by row, and may take whole batches where they can.
#pragma once

#include <algorithm>
#include <optional>
#include <utility>
#include <variant>

#include "tammar/error.h"
#include "tammar/forward.h"

namespace arrow {
struct Scalar;
}

namespace tammar {

/// Named values, each with its exact Arrow type. A null is a scalar that is not valid.
class Row {
 public:
  using Value = std::shared_ptr<arrow::Scalar>;

  /// A row without columns.
  Row() : names_(std::make_shared<Names>()) {}
  /// `values` has one value for each name. Rows that share `names` are the cheapest to make and to
  /// emit.
  Row(std::shared_ptr<const Names> names, std::vector<Value> values)
      : names_(std::move(names)), values_(std::move(values)) {}

  const Names& names() const { return *names_; }
  const std::vector<Value>& values() const { return values_; }

  /// Throws a query error for an unknown name.
  const Value& operator[](const std::string& name) const {
    const size_t index = Find(name);
    if (index == names_->size()) throw Error(Fault::kQuery, "the row has no column '" + name + "'");
    return values_.at(index);
  }

  /// Replaces the value of `name`, or appends it.
  Row& Set(const std::string& name, Value value) {
    const size_t index = Find(name);
    if (index == names_->size()) {
      auto names = std::make_shared<Names>(*names_);
      names->push_back(name);
      names_ = std::move(names);
      values_.emplace_back();
    }
    values_.at(index) = std::move(value);
    return *this;
  }

 private:
  size_t Find(const std::string& name) const {
    return std::ranges::find(*names_, name) - names_->begin();
  }

  std::shared_ptr<const Names> names_;
  std::vector<Value> values_;
};

/// The executor has processed the batch, and emits these rows.
struct Emit {
  ArrowTable batch;
};
/// The executor has processed the batch, and emits nothing.
struct Consumed {};
/// The executor has declined the batch, and has changed no state. The batch's rows go to
/// ProcessRow.
struct Unsupported {};
using ColumnarAnswer = std::variant<Unsupported, Consumed, Emit>;

/// An executor that works row by row. Each channel has its own copy, whose calls never overlap. All
/// rows that it emits must have the same names, and all values of a column the same type, except
/// that a null may have any type.
class RowExecutor {
 public:
  virtual ~RowExecutor() = default;

  /// Appends the output for `row` to `out`. A value must not change once it is emitted.
  virtual void ProcessRow(const Row& row, int stream, int channel, std::vector<Row>& out) = 0;
  /// Each batch is offered to this first, unless the setting `columnar` is off. It must have the
  /// same effect as ProcessRow would have on the batch's rows.
  virtual ColumnarAnswer ProcessColumnarBatch(const ArrowTable& /*batch*/, int /*stream*/,
                                              int /*channel*/) {
    return Unsupported{};
  }
  /// Called once, after all inputs have ended, even if they were empty.
  virtual void Done(int /*channel*/, std::vector<Row>& /*out*/) {}

  /// See Executor::Checkpoint.
  virtual std::optional<std::string> Checkpoint() { return std::nullopt; }
  virtual void Restore(const std::string& /*checkpoint*/) {}
};

}  // namespace tammar

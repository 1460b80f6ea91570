// Helpers for writing kernels, the functions that compute a column from other columns. MapRows
// turns a lambda over single values into one, and MapPairs is the vectorized form for two operands.
#pragma once

#include <functional>
#include <optional>
#include <span>

#include "core/column.h"
#include "core/cpu.h"

namespace tammar::internal {

using Args = std::span<const Column>;

/// Computes a column from one or more others. They all have the same size, which is not 0.
using Kernel = std::function<Column(Args)>;

/// Makes a vector of uninitialised values that is null wherever an argument is. It keeps string
/// arguments alive, so its strings may point into them.
std::shared_ptr<Vector> MakeResult(const Type& type, Args args);

/// Returns the same values as another type of the same layout, without copying them.
Column Reinterpret(const Column& column, const Type& type);

/// Flattens an indexed column, and returns a flat or constant one as it is.
Column WithoutIndices(const Column& column);

/// Returns a byte for each row of a boolean column: 1 if it is true, and 0 if it is false or null.
VectorPtr TruthOf(const Column& column);

/// Some rows of a result: values[i] belongs in row rows[i].
struct ResultSubset {
  IndicesPtr rows;
  Column values;
};

/// Scatters the subsets into one column. Together they must hold each of the `size` rows exactly
/// once.
Column Assemble(const Type& type, size_t size, std::span<const ResultSubset> subsets);

/// Reads the rows of a column of any encoding. The column must outlive it.
template <class T>
class RowReader {
 public:
  explicit RowReader(const Column& column)
      : values_(column.vector()->values<Stored>()),
        positions_(column.indices() ? column.indices()->data() : nullptr),
        mask_(column.is_constant() ? 0 : ~size_t{0}) {}

  T operator[](size_t row) const {
    const Stored& value = values_[positions_ != nullptr ? positions_[row] : row & mask_];
    if constexpr (std::is_same_v<T, std::string_view>) {
      return value.view();
    } else {
      return value;
    }
  }

 private:
  using Stored = std::conditional_t<std::is_same_v<T, std::string_view>, StringView, T>;

  const Stored* values_;
  const uint32_t* positions_;
  size_t mask_;
};

/// These store one result. A std::string is copied, a view is not, and nullopt makes the row null.
template <class T>
void StoreRow(Vector& out, size_t row, const T& value) {
  out.mutable_values<T>()[row] = value;
}
inline void StoreRow(Vector& out, size_t row, std::string_view value) {
  StoreRow(out, row, StringView(value));
}
inline void StoreRow(Vector& out, size_t row, const std::string& value) {
  StoreRow(out, row, out.heap().Copy(value));
}
template <class T>
void StoreRow(Vector& out, size_t row, const std::optional<T>& value) {
  if (value) {
    StoreRow(out, row, *value);
  } else {
    StoreRow(out, row, T{});
    out.mutable_validity()[row] = 0;
  }
}

template <class Function, class Result, class... Parameters, size_t... kIndex>
void MapRowsInto(Vector& out, Args args, const Function& function,
                 Result (Function::*)(Parameters...) const, std::index_sequence<kIndex...>) {
  [&](const RowReader<Parameters>... readers) {
    const uint8_t* valid = out.validity();
    for (size_t row = 0, size = out.size(); row < size; ++row) {
      StoreRow(out, row, valid == nullptr || valid[row] ? function(readers[row]...) : Result{});
    }
  }(RowReader<Parameters>(args[kIndex])...);
}

template <class Function, class Result, class... Parameters>
constexpr auto ParameterIndices(Result (Function::*)(Parameters...) const) {
  return std::index_sequence_for<Parameters...>();
}

/// Calls the lambda `function` for each row in which no argument is null; other rows are null.
/// It takes and returns its layouts' C++ types, or bool, Interval or std::string_view. A returned
/// view must point into an argument or at static text; a std::string is copied; an empty
/// std::optional is a null.
template <class Function>
Column MapRows(const Type& type, Args args, const Function& function) {
  auto out = MakeResult(type, args);
  MapRowsInto(*out, args, function, &Function::operator(), ParameterIndices(&Function::operator()));
  return Column(std::move(out));
}

template <class Function>
Kernel RowKernel(const Type& type, Function function) {
  return
      [type, function = std::move(function)](Args args) { return MapRows(type, args, function); };
}

/// Acts as an array whose values are all the same, so that one loop serves columns and constants.
template <class T>
struct Repeated {
  T value;
  const T& operator[](size_t) const { return value; }
};

/// Calls `loop(x, y)` with the values of two columns without indices, as arrays or as Repeated.
template <class T, class Loop>
auto VisitOperands(const Column& a, const Column& b, Loop loop) {
  const T* x = a.vector()->values<T>();
  const T* y = b.vector()->values<T>();
  if (a.is_constant() && b.is_constant()) return loop(a.Flat()->values<T>(), Repeated<T>{*y});
  if (b.is_constant()) return loop(x, Repeated<T>{*y});
  return a.is_constant() ? loop(Repeated<T>{*x}, y) : loop(x, y);
}

/// out[i] = operation(a[i], b[i]) with vector instructions, for nulls too.
template <class T, class Result, class Operation>
void MapPairs(const Column& a, const Column& b, Result* out, Operation operation) {
  VisitOperands<T>(a, b, [=, size = a.size()](auto x, auto y) {
    Vectorized([=] {
      Result* __restrict to = out;
      for (size_t i = 0; i < size; ++i) to[i] = operation(x[i], y[i]);
    });
  });
}

}  // namespace tammar::internal

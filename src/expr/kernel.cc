#include "expr/kernel.h"

#include "core/builder.h"

namespace tammar::internal {
namespace {

template <class T>
void Scatter(const T* values, const Column& column, const Indices& rows, T* __restrict out) {
  const uint32_t* to = rows.data();
  const size_t size = rows.size();
  if (column.is_constant()) {
    for (size_t i = 0; i < size; ++i) out[to[i]] = values[0];
  } else if (column.is_flat()) {
    for (size_t i = 0; i < size; ++i) out[to[i]] = values[i];
  } else {
    const uint32_t* from = column.indices()->data();
    for (size_t i = 0; i < size; ++i) out[to[i]] = values[from[i]];
  }
}

void AndInto(uint8_t* __restrict out, const uint8_t* in, size_t size) {
  for (size_t i = 0; i < size; ++i) out[i] &= in[i];
}

Column AssembleNested(const Type& type, size_t size, std::span<const ResultSubset> subsets) {
  ColumnBuilder all(type);
  auto positions = Indices::Make(size);
  for (const ResultSubset& subset : subsets) {
    uint32_t next = all.size();
    for (const uint32_t row : *subset.rows) {
      positions->data()[row] = next;
      ++next;
    }
    all.Append(subset.values);
  }
  return {all.Finish(), positions};
}

}  // namespace

std::shared_ptr<Vector> MakeResult(const Type& type, Args args) {
  const size_t size = args[0].size();
  auto out = Vector::Make(type, size);
  for (const Column& arg : args) {
    const VectorPtr& vector = arg.vector();
    if (type.layout() == Layout::kString && arg.type().layout() == Layout::kString) {
      out->Retain(vector);
    }
    const uint8_t* valid = vector->validity();
    if (valid == nullptr) continue;
    if (arg.is_constant()) {
      if (valid[0] == 0) std::memset(out->mutable_validity(), 0, size);
    } else if (arg.is_flat()) {
      AndInto(out->mutable_validity(), valid, size);
    } else {
      Buffer gathered(size);
      GatherValues(Layout::kByte, valid, arg.indices()->data(), size, gathered.as());
      if (std::memchr(gathered.as(), 0, size) != nullptr) {
        AndInto(out->mutable_validity(), gathered.as<uint8_t>(), size);
      }
    }
  }
  return out;
}

Column Reinterpret(const Column& column, const Type& type) {
  const VectorPtr& source = column.vector();
  auto vector =
      Vector::Borrow(type, source->size(), source->values<void>(), source->validity(), source);
  if (column.is_constant()) return Column::Constant(std::move(vector), column.size());
  // The result is not a dictionary even if the source is, because no other batch shares the new
  // vector.
  return column.indices() ? Column(std::move(vector), column.indices()) : Column(std::move(vector));
}

Column WithoutIndices(const Column& column) {
  return column.indices() ? Column(column.Flat()) : column;
}

VectorPtr TruthOf(const Column& column) {
  VectorPtr flat = column.Flat();
  if (flat->validity() == nullptr) return flat;
  auto truth = Vector::Make(TypeId::kBool, flat->size());
  std::memcpy(truth->mutable_values<uint8_t>(), flat->values<uint8_t>(), flat->size());
  AndInto(truth->mutable_values<uint8_t>(), flat->validity(), flat->size());
  return truth;
}

Column Assemble(const Type& type, size_t size, std::span<const ResultSubset> subsets) {
  if (type.layout() == Layout::kArrow) return AssembleNested(type, size, subsets);
  auto out = Vector::Make(type, size);
  for (const auto& [rows, column] : subsets) {
    const VectorPtr& vector = column.vector();
    VisitLayout(type.layout(), [&]<class T>() {
      Scatter(vector->values<T>(), column, *rows, out->mutable_values<T>());
    });
    if (vector->validity() != nullptr) {
      Scatter(vector->validity(), column, *rows, out->mutable_validity());
    }
    if (type.layout() == Layout::kString) out->Retain(vector);
  }
  return Column(std::move(out));
}

}  // namespace tammar::internal

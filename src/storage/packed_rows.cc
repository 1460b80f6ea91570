// A packed batch is its number of rows, and then for each column a ColumnEncoding and its data:
//
//   kFlat        a vector
//   kConstant    a vector of one value
//   kDictionary  the number of entries, a vector of them, and each row's code
//
// A vector starts with a flag that says whether it has nulls. If it has, a 0 or 1 for each value
// follows. Then come the values that are not null. A nested vector is an Arrow IPC stream instead.
#include "storage/packed_rows.h"

#include <arrow/array/array_base.h>
#include <arrow/buffer.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <numeric>

#include "core/categories.h"
#include "storage/arrow_transport.h"

namespace tammar::internal::storage {
namespace {

enum class ColumnEncoding : uint8_t { kFlat, kConstant, kDictionary };

constexpr size_t kMaxPackedRows = size_t{1} << 24;

void PackValues(std::span<const double> values, Packer& out) {
  out.PutRaw(values.data(), values.size_bytes());
}

template <std::integral T>
  requires(sizeof(T) <= 8)
void PackValues(std::span<const T> values, Packer& out) {
  out.PutIntegers(values);
}

// Packs the low halves as signed numbers, and then the rest, which is 0 for most sums and decimals.
void PackValues(std::span<const Int128> values, Packer& out) {
  std::vector<int64_t> halves(values.size());
  std::ranges::transform(values, halves.begin(), [](Int128 v) { return static_cast<int64_t>(v); });
  out.PutIntegers<int64_t>(halves);
  for (size_t i = 0; i < values.size(); ++i) {
    halves[i] = static_cast<int64_t>((static_cast<UInt128>(values[i]) - halves[i]) >> 64);
  }
  out.PutIntegers<int64_t>(halves);
}

void PackValues(std::span<const StringView> values, Packer& out) {
  std::vector<uint32_t> lengths(values.size());
  std::ranges::transform(values, lengths.begin(), &StringView::size);
  out.PutIntegers<uint32_t>(lengths);
  Buffer text(std::reduce(lengths.begin(), lengths.end(), size_t{0}));
  char* next = text.as();
  for (const StringView& value : values) next = std::copy_n(value.data(), value.size(), next);
  out.PutCompressed({text.as(), text.size()});
}

void PackVector(VectorPtr vector, Packer& out) {
  const Type type = vector->type();
  if (type.layout() == Layout::kArrow) {
    const ArrowSchema schema = arrow::schema({arrow::field("", type.ToArrow())});
    const ArrowBatch rows =
        arrow::RecordBatch::Make(schema, std::ssize(*vector), {vector->array()});
    out.PutCompressed(EncodeBatches(schema, {rows}));
    return;
  }
  out.PutNumber(vector->validity() != nullptr ? 1 : 0);
  if (vector->validity() != nullptr) {
    out.PutIntegers<uint8_t>({vector->validity(), vector->size()});
    const IndicesPtr valid = Indices::FromMask(vector->validity(), vector->size());
    vector = Gather(vector, valid->data(), valid->size());
  }
  VisitLayout(type.layout(),
              [&]<class T>() { PackValues(std::span(vector->values<T>(), vector->size()), out); });
}

void PackColumn(const Column& column, Packer& out) {
  const bool keeps_dictionary = column.is_dictionary() &&
                                column.type().layout() == Layout::kString &&
                                2 * column.vector()->size() <= column.size();
  if (column.is_constant()) {
    out.PutNumber(static_cast<int>(ColumnEncoding::kConstant));
    PackVector(column.Slice(0, 1).Flat(), out);
  } else if (keeps_dictionary) {
    out.PutNumber(static_cast<int>(ColumnEncoding::kDictionary));
    out.PutNumber(column.vector()->size());
    PackVector(column.vector(), out);
    out.PutIntegers<uint32_t>({column.indices()->data(), column.size()});
  } else {
    out.PutNumber(static_cast<int>(ColumnEncoding::kFlat));
    PackVector(column.Flat(), out);
  }
}

void UnpackValues(Unpacker& in, Vector& /*owner*/, std::span<double> values) {
  in.TakeRaw(values.size_bytes()).copy(reinterpret_cast<char*>(values.data()), values.size_bytes());
}

// Kernels use bools and codes as positions, so these must be in range.
template <std::integral T>
  requires(sizeof(T) <= 8)
void UnpackValues(Unpacker& in, Vector& owner, std::span<T> values) {
  in.TakeIntegers(values);
  const Type& type = owner.type();
  if (!type.is(TypeId::kBool) && !type.is(TypeId::kEnum)) return;
  const size_t count = type.is(TypeId::kBool) ? 2 : type.categories().names().size();
  Unpacker::Require(
      std::ranges::all_of(values, [&](T v) { return static_cast<size_t>(v) < count; }));
}

void UnpackValues(Unpacker& in, Vector& /*owner*/, std::span<Int128> values) {
  std::vector<int64_t> halves(values.size());
  in.TakeIntegers<int64_t>(halves);
  std::ranges::copy(halves, values.begin());
  in.TakeIntegers<int64_t>(halves);
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] = static_cast<Int128>(values[i] + (static_cast<UInt128>(halves[i]) << 64));
  }
}

void UnpackValues(Unpacker& in, Vector& owner, std::span<StringView> values) {
  std::vector<uint32_t> lengths(values.size());
  in.TakeIntegers<uint32_t>(lengths);
  const auto text = std::make_shared<const Buffer>(in.TakeCompressed());
  Unpacker::Require(std::reduce(lengths.begin(), lengths.end(), size_t{0}) == text->size());
  const char* next = text->as();
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] = StringView(next, lengths[i]);
    next += lengths[i];
  }
  owner.Retain(text);
}

// Moves the first `count` values to the valid positions. It works backwards, so that no value is
// overwritten before it has moved.
template <class T>
void SpreadOverValid(std::span<T> values, const uint8_t* validity, size_t count) {
  for (size_t i = values.size(); i-- > 0;) {
    count -= validity[i];
    values[i] = validity[i] != 0 ? values[count] : T{};
  }
}

VectorPtr UnpackNested(Unpacker& in, const Type& type, size_t size) {
  const Buffer bytes = in.TakeCompressed();
  const std::vector<ArrowBatch> rows = DecodeBatches({bytes.as(), bytes.size()}, "a nested column");
  Unpacker::Require(rows.size() == 1 && rows[0]->num_columns() == 1 &&
                    std::cmp_equal(rows[0]->num_rows(), size) &&
                    rows[0]->column(0)->type()->Equals(type.ToArrow()));
  return Vector::Wrap(type, rows[0]->column(0));
}

VectorPtr UnpackVector(Unpacker& in, const Type& type, size_t size) {
  if (type.layout() == Layout::kArrow) return UnpackNested(in, type, size);
  const auto vector = Vector::Make(type, size);
  size_t valid = size;
  if (in.TakeNumber() != 0) {
    const std::span validity(vector->mutable_validity(), size);
    in.TakeIntegers(validity);
    for (uint8_t& is_valid : validity) is_valid &= 1;
    valid = std::reduce(validity.begin(), validity.end(), size_t{0});
  }
  VisitLayout(type.layout(), [&]<class T>() {
    const std::span values(vector->mutable_values<T>(), size);
    UnpackValues(in, *vector, values.first(valid));
    if (valid < size) SpreadOverValid(values, vector->validity(), valid);
  });
  return vector;
}

Column UnpackColumn(Unpacker& in, const Type& type, size_t rows) {
  const auto encoding = static_cast<ColumnEncoding>(in.TakeNumber());
  if (encoding == ColumnEncoding::kFlat) return Column(UnpackVector(in, type, rows));
  if (encoding == ColumnEncoding::kConstant) {
    return Column::Constant(UnpackVector(in, type, 1), rows);
  }
  const size_t count = in.TakeNumber();
  Unpacker::Require(encoding == ColumnEncoding::kDictionary && count <= rows);
  const auto entries = std::const_pointer_cast<Vector>(UnpackVector(in, type, count));
  entries->MarkDictionary();
  const auto codes = Indices::Make(rows);
  in.TakeIntegers<uint32_t>({codes->data(), rows});
  Unpacker::Require(std::ranges::max(*codes) < count);
  return {entries, codes};
}

}  // namespace

void PackBatch(const Batch& batch, Packer& out) {
  if (batch.rows == 0) return;
  out.PutNumber(batch.rows);
  for (const Column& column : batch.columns) PackColumn(column, out);
}

StreamPtr<Packet> Packed(StreamPtr<Batch> batches) {
  constexpr size_t kPacketBytes = size_t{256} << 10;
  return Generated<Packet>([batches = std::move(batches)]() mutable -> std::optional<Packet> {
    Packer packer;
    while (batches && packer.size() < kPacketBytes) {
      if (const std::optional<Batch> batch = batches->Next()) {
        PackBatch(*batch, packer);
      } else {
        batches.reset();
      }
    }
    return packer.size() > 0 ? std::optional(packer.Finish()) : std::nullopt;
  });
}

StreamPtr<Batch> Unpacked(Packet packet, SchemaPtr schema) {
  Unpacker in{std::string_view(*packet)};
  return Generated<Batch>([packet = std::move(packet), schema = std::move(schema),
                           in]() mutable -> std::optional<Batch> {
    if (in.is_at_end()) return std::nullopt;
    Batch batch{schema, {}, in.TakeNumber()};
    Unpacker::Require(batch.rows > 0 && batch.rows <= kMaxPackedRows);
    for (const Field& field : schema->fields()) {
      batch.columns.push_back(UnpackColumn(in, field.type, batch.rows));
    }
    return batch;
  });
}

}  // namespace tammar::internal::storage

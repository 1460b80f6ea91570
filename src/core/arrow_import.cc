#include <arrow/array.h>
#include <arrow/compute/api_vector.h>
#include <arrow/datum.h>
#include <arrow/extension_type.h>
#include <arrow/record_batch.h>
#include <arrow/table.h>

#include "core/arrow_bridge.h"
#include "core/arrow_status.h"
#include "core/bitmap.h"
#include "core/builder.h"
#include "core/categories.h"
#include "core/time_units.h"

namespace tammar::internal {
namespace {

template <class From, class To>
std::shared_ptr<Vector> ImportFixed(const ArrowArrayPtr& array, const Type& type) {
  const size_t size = array->length();
  const uint8_t* data = array->data()->buffers[1]->data() + array->offset() * sizeof(From);
  if (std::is_same_v<From, To> && std::bit_cast<uintptr_t>(data) % alignof(To) == 0) {
    return Vector::Borrow(type, size, data, nullptr, array);
  }
  auto vector = Vector::Make(type, size);
  To* out = vector->mutable_values<To>();
  // NOLINTNEXTLINE(bugprone-signed-char-misuse): int8 values are numbers.
  for (size_t i = 0; i < size; ++i) out[i] = static_cast<To>(Load<From>(data + i * sizeof(From)));
  return vector;
}

template <class ArrayType>
std::shared_ptr<Vector> ImportStrings(const ArrowArrayPtr& array, const Type& type) {
  const auto& strings = static_cast<const ArrayType&>(*array);
  std::shared_ptr<Vector> vector = Vector::Make(type, strings.length());
  auto* out = vector->mutable_values<StringView>();
  const bool has_nulls = strings.null_count() > 0;
  for (int64_t i = 0; i < strings.length(); ++i) {
    const std::string_view text = has_nulls && strings.IsNull(i) ? "" : strings.GetView(i);
    if (text.size() > StringHeap::kMaxStringBytes) {
      Fail(Fault::kResources, "a string of ", text.size(), " bytes is past the limit of 2 GiB");
    }
    out[i] = StringView(text);
  }
  vector->Retain(array);
  return vector;
}

// `interval_at` is not called for nulls.
template <class IntervalAt>
std::shared_ptr<Vector> GenerateIntervals(const arrow::Array& array, IntervalAt interval_at) {
  auto vector = Vector::Make(TypeId::kInterval, array.length());
  for (int64_t i = 0; i < array.length(); ++i) {
    const Interval interval = array.IsValid(i) ? interval_at(i) : Interval{};
    vector->mutable_values<Int128>()[i] = std::bit_cast<Int128>(interval);
  }
  return vector;
}

std::shared_ptr<Vector> ImportIntervals(const ArrowArrayPtr& array) {
  constexpr int64_t kNanosPerMilli = 1'000'000;
  const arrow::ArrayData& data = *array->data();
  switch (array->type_id()) {
    case arrow::Type::INTERVAL_MONTHS:
      return GenerateIntervals(
          *array, [&](int64_t i) { return Interval{data.GetValues<int32_t>(1)[i], 0, 0}; });
    case arrow::Type::INTERVAL_DAY_TIME:
      return GenerateIntervals(*array, [&](int64_t i) {
        const auto span = static_cast<const arrow::DayTimeIntervalArray&>(*array).GetValue(i);
        return Interval{0, span.days, span.milliseconds * kNanosPerMilli};
      });
    case arrow::Type::DURATION: {
      // Whole days count as days, as in the difference of two timestamps.
      const int digits = 3 * static_cast<int>(Type::FromArrow(array->type()).unit());
      const auto nanos_per_tick = static_cast<int64_t>(PowerOfTen(9 - digits));
      const int64_t ticks_per_day = kNanosPerDay / nanos_per_tick;
      return GenerateIntervals(*array, [&](int64_t i) {
        const int64_t ticks = data.GetValues<int64_t>(1)[i];
        return Interval{0, static_cast<int32_t>(ticks / ticks_per_day),
                        ticks % ticks_per_day * nanos_per_tick};
      });
    }
    case arrow::Type::FIXED_SIZE_BINARY:
      // Parquet's INTERVAL: months, days and milliseconds, in four bytes each.
      TAMMAR_CHECK(array->type()->byte_width() == 12);
      return GenerateIntervals(*array, [&](int64_t i) {
        const uint8_t* bytes = static_cast<const arrow::FixedSizeBinaryArray&>(*array).GetValue(i);
        return Interval{Load<int32_t>(bytes), Load<int32_t>(bytes + 4),
                        Load<uint32_t>(bytes + 8) * kNanosPerMilli};
      });
    default:
      return ImportFixed<Int128, Int128>(array, TypeId::kInterval);
  }
}

// `array` holds either the codes or the names of the categories.
std::shared_ptr<Vector> ImportEnums(const ArrowArrayPtr& array, const Type& type) {
  const Categories& categories = type.categories();
  const Column given = ImportArray(array);
  const bool has_codes = given.type().is(TypeId::kInt32);
  auto vector = Vector::Make(type, given.size());
  auto* codes = vector->mutable_values<int32_t>();
  for (size_t i = 0; i < given.size(); ++i) {
    codes[i] = 0;
    if (!given.IsValid(i)) continue;
    codes[i] = has_codes ? given.At<int32_t>(i)
                         : categories.CodeOf(given.At<StringView>(i).view()).value_or(-1);
    if (codes[i] < 0 || codes[i] >= std::ssize(categories.names())) {
      Fail(Fault::kData, "a value is not among the categories of ", type);
    }
  }
  return vector;
}

// Returns null if the array must first be cast to type.ToArrow(). The caller sets the validity.
std::shared_ptr<Vector> ImportValues(const ArrowArrayPtr& array, const Type& type) {
  if (type.is(TypeId::kInterval)) return ImportIntervals(array);
  if (type.is(TypeId::kEnum)) return ImportEnums(array, type);
  if (type.is(TypeId::kHugeInt)) return ImportFixed<Int128, Int128>(array, type);
  if (type.is(TypeId::kBool) && array->type_id() != arrow::Type::BOOL) return nullptr;
  // The cast checks that the bytes are UTF-8.
  if (type.is(TypeId::kString) && array->type_id() == arrow::Type::BINARY) return nullptr;
  switch (array->type_id()) {
    case arrow::Type::BOOL: {
      auto vector = Vector::Make(type, array->length());
      UnpackBits(array->data()->buffers[1]->data(), array->offset(), vector->size(),
                 vector->mutable_values<uint8_t>());
      return vector;
    }
    case arrow::Type::INT8:
      return ImportFixed<int8_t, int32_t>(array, type);
    case arrow::Type::INT16:
      return ImportFixed<int16_t, int32_t>(array, type);
    case arrow::Type::UINT8:
      return ImportFixed<uint8_t, int32_t>(array, type);
    case arrow::Type::UINT16:
      return ImportFixed<uint16_t, int32_t>(array, type);
    case arrow::Type::UINT32:
      return ImportFixed<uint32_t, int64_t>(array, type);
    case arrow::Type::UINT64:
      return ImportFixed<uint64_t, Int128>(array, type);
    case arrow::Type::INT32:
    case arrow::Type::DATE32:
      return ImportFixed<int32_t, int32_t>(array, type);
    case arrow::Type::INT64:
    case arrow::Type::TIME64:
    case arrow::Type::TIMESTAMP:
    case arrow::Type::DURATION:
    case arrow::Type::DECIMAL64:
      return ImportFixed<int64_t, int64_t>(array, type);
    case arrow::Type::FLOAT:
      return ImportFixed<float, double>(array, type);
    case arrow::Type::DOUBLE:
      return ImportFixed<double, double>(array, type);
    case arrow::Type::DECIMAL128:
      return type.layout() == Layout::kInt64 ? ImportFixed<Int128, int64_t>(array, type)
                                             : ImportFixed<Int128, Int128>(array, type);
    case arrow::Type::STRING:
    case arrow::Type::BINARY:
      return ImportStrings<arrow::BinaryArray>(array, type);
    case arrow::Type::LARGE_STRING:
    case arrow::Type::LARGE_BINARY:
      return ImportStrings<arrow::LargeBinaryArray>(array, type);
    case arrow::Type::STRING_VIEW:
    case arrow::Type::BINARY_VIEW:
      return ImportStrings<arrow::BinaryViewArray>(array, type);
    case arrow::Type::FIXED_SIZE_BINARY:
      return ImportStrings<arrow::FixedSizeBinaryArray>(array, type);
    default:
      return nullptr;
  }
}

// Imports only the entries that the rows use, as a flat column.
Column ImportUsedEntries(const arrow::DictionaryArray& array, const Type& type) {
  if (type.layout() != Layout::kString) {
    return ImportArray(Unwrap(arrow::compute::Take(*array.dictionary(), *array.indices())), type);
  }
  ColumnBuilder values(type);
  for (int64_t i = 0; i < array.length(); ++i) {
    values.Append(array.IsNull(i)
                      ? Column::Nulls(type, 1)
                      : ImportArray(array.dictionary()->Slice(array.GetValueIndex(i), 1), type));
  }
  return Column(values.Finish());
}

Column ImportDictionary(const arrow::DictionaryArray& array, const Type& type) {
  // A slice of a long column shares its whole dictionary, which is not worth importing each time.
  constexpr int64_t kMaxEntriesPerRow = 4;
  if (array.dictionary()->length() > kMaxEntriesPerRow * array.length())
    return ImportUsedEntries(array, type);
  auto codes = Indices::Make(array.length());
  ColumnBuilder entries(type);
  entries.Append(ImportArray(array.dictionary(), type));
  const auto null_code = static_cast<int64_t>(entries.size());
  if (array.null_count() > 0) entries.AppendNulls(1);
  for (int64_t i = 0; i < array.length(); ++i) {
    codes->data()[i] = array.IsNull(i) ? null_code : array.GetValueIndex(i);
  }
  return {entries.Finish(), std::move(codes)};
}

// Whether Arrow's casts would fail on `type`, or would change what its values mean.
bool NeedsOwnImport(const arrow::DataType& type) {
  if (type.id() == arrow::Type::SPARSE_UNION) return true;
  return type.id() == arrow::Type::EXTENSION || arrow::is_interval(type.id()) ||
         arrow::is_list_view(type.id()) ||
         std::ranges::any_of(type.fields(),
                             [](const auto& field) { return NeedsOwnImport(*field->type()); });
}

// Converts large lists or list views. Arrow's cast cannot do the latter: it mistakes the offsets of
// a view for those of a list.
ArrowArrayPtr AsPlainLists(ArrowArrayPtr array) {
  arrow::MemoryPool* pool = arrow::default_memory_pool();
  if (array->type_id() == arrow::Type::LIST_VIEW) {
    return Unwrap(arrow::ListArray::FromListView(static_cast<arrow::ListViewArray&>(*array), pool));
  }
  if (array->type_id() == arrow::Type::LARGE_LIST_VIEW) {
    const auto& views = static_cast<arrow::LargeListViewArray&>(*array);
    array = Unwrap(arrow::LargeListArray::FromListView(views, pool));
  }
  return ArrowCast(array, arrow::list(array->type()->field(0)));
}

ArrowArrayPtr ImportNested(ArrowArrayPtr array, const std::shared_ptr<arrow::DataType>& type) {
  if (array->type()->Equals(*type, /*check_metadata=*/true)) return array;
  if (!NeedsOwnImport(*type) && !NeedsOwnImport(*array->type())) return ArrowCast(array, type);
  if (type->id() == arrow::Type::EXTENSION) return arrow::ExtensionType::WrapArray(type, array);
  if (!HasMembers(*type)) return array;
  if (array->type_id() != type->id()) array = AsPlainLists(array);
  return ConvertChildren(array, type, [&](const ArrowArrayPtr& child, int index) {
    const std::shared_ptr<arrow::DataType>& wanted = type->field(index)->type();
    // The entries of a map keep the names and the strictness that the map gives them.
    if (type->id() == arrow::Type::MAP) return ImportNested(child, wanted);
    return ExportColumn(ImportArray(child, Type::FromArrow(wanted)));
  });
}

}  // namespace

Column ImportArray(const ArrowArrayPtr& array) {
  return ImportArray(array, Type::FromArrow(array->type()));
}

Column ImportArray(const ArrowArrayPtr& array, const Type& type) {
  if (array->length() == 0 || array->type_id() == arrow::Type::NA) {
    return Column(Vector::Nulls(type, array->length()));
  }
  switch (array->type_id()) {
    case arrow::Type::DICTIONARY:
      return ImportDictionary(static_cast<const arrow::DictionaryArray&>(*array), type);
    case arrow::Type::EXTENSION:
      if (type.is(TypeId::kNested) && array->type()->Equals(type.ToArrow())) break;
      return ImportArray(static_cast<const arrow::ExtensionArray&>(*array).storage(), type);
    case arrow::Type::RUN_END_ENCODED:
      InitializeArrowCompute();
      return ImportArray(Unwrap(arrow::compute::RunEndDecode(array)).make_array(), type);
    default:
      break;
  }
  if (type.layout() == Layout::kArrow) {
    return Column(Vector::Wrap(type, ImportNested(array, type.ToArrow())));
  }
  const std::shared_ptr<Vector> vector = ImportValues(array, type);
  if (!vector) return ImportArray(ArrowCast(array, type.ToArrow()));
  if (array->null_count() > 0) {
    UnpackBits(array->null_bitmap_data(), array->offset(), vector->size(),
               vector->mutable_validity());
  }
  return Column(vector);
}

Batch ImportBatch(const arrow::RecordBatch& batch, SchemaPtr schema) {
  Batch imported{std::move(schema), {}, static_cast<size_t>(batch.num_rows())};
  for (int i = 0; i < batch.num_columns(); ++i) {
    imported.columns.push_back(ImportArray(batch.column(i), (*imported.schema)[i].type));
  }
  return imported;
}

std::vector<Batch> ImportTable(const arrow::Table& table, size_t max_rows) {
  const SchemaPtr schema = ImportSchema(table);
  arrow::TableBatchReader reader(table);
  reader.set_chunksize(static_cast<int64_t>(max_rows));
  std::vector<Batch> batches;
  while (const auto batch = Unwrap(reader.Next())) batches.push_back(ImportBatch(*batch, schema));
  if (batches.empty()) batches.push_back(Batch::Empty(schema));
  return batches;
}

}  // namespace tammar::internal

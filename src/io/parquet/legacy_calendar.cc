#include "io/parquet/legacy_calendar.h"

#include <arrow/array/array_base.h>
#include <arrow/array/util.h>
#include <arrow/buffer.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/metadata.h>
#include <parquet/schema.h>

#include <algorithm>
#include <array>

#include "core/arrow_bridge.h"
#include "core/arrow_status.h"
#include "expr/calendar.h"

namespace tammar::internal::pq {
namespace {

constexpr int64_t kFirstGregorianDay = -141'427;  // 1582-10-15
constexpr int64_t kFirstDayOf1900 = -25'567;

// What becomes of the early values of one of Parquet's columns.
enum class Rebase : uint8_t { kNone, kByDays, kRefused };

std::string SparkProperty(const parquet::FileMetaData& file, const std::string& name) {
  return file.key_value_metadata()->Get("org.apache.spark." + name).ValueOr("");
}

bool HasSparkProperty(const parquet::FileMetaData& file, const std::string& name) {
  return file.key_value_metadata()->Contains("org.apache.spark." + name);
}

// Spark changed the calendar in 3.0, and that of INT96 in 3.1. Early versions do not state their
// number, and are known by the schema that they leave in the footer.
bool HasLegacyCalendar(const parquet::FileMetaData& file, bool is_int96) {
  if (!file.key_value_metadata()) return false;
  if (HasSparkProperty(file, is_int96 ? "legacyINT96" : "legacyDateTime")) return true;
  const std::string version = SparkProperty(file, "version");
  if (version.empty()) {
    return HasSparkProperty(file, "sql.parquet.row.metadata") &&
           file.created_by().starts_with("parquet-mr");
  }
  return version.starts_with("1.") || version.starts_with("2.") ||
         (is_int96 && version.starts_with("3.0."));
}

Rebase RebaseOf(const parquet::FileMetaData& file, int leaf) {
  constexpr std::array<std::string_view, 6> kUtc = {"UTC",     "Etc/UTC", "GMT",
                                                    "Etc/GMT", "Z",       "+00:00"};
  const parquet::ColumnDescriptor& column = *file.schema()->Column(leaf);
  const parquet::LogicalType& type = *column.logical_type();
  const bool is_int96 = column.physical_type() == parquet::Type::INT96;
  // Timestamps without a zone came to Spark after the change, and always have the new calendar.
  const bool is_instant =
      is_int96 || (type.is_timestamp() &&
                   static_cast<const parquet::TimestampLogicalType&>(type).is_adjusted_to_utc());
  if ((!type.is_date() && !is_instant) || !HasLegacyCalendar(file, is_int96)) return Rebase::kNone;
  const bool is_in_utc = std::ranges::count(kUtc, SparkProperty(file, "timeZone")) > 0;
  return is_instant && !is_in_utc ? Rebase::kRefused : Rebase::kByDays;
}

int64_t FirstUnaffectedDay(Rebase rebase) {
  return rebase == Rebase::kRefused ? kFirstDayOf1900 : kFirstGregorianDay;
}

// Returns the Gregorian day with the year, month and day that `day` has in the Julian calendar. A
// 29 February that only the Julian calendar has becomes 1 March, as in Spark.
int64_t ToGregorianDay(int64_t day) {
  constexpr int64_t kJulianMarchOfYear0 = -719'470;
  constexpr int64_t kDaysPerFourYears = 1461;
  // Years begin on 1 March here, so that a leap day ends its year.
  const int64_t since = day - kJulianMarchOfYear0;
  const int64_t year = FloorDivide(4 * since + 3, kDaysPerFourYears);
  const int64_t in_year = since - FloorDivide(year * kDaysPerFourYears, 4);
  return ToDays({year, 3, 1}) + in_year;
}

template <class Ticks>
void RebaseValues(arrow::ArrayData& data, Rebase rebase, int64_t ticks_per_day) {
  const Ticks* const stored = data.GetValues<Ticks>(1);
  const Int128 first_unaffected = Int128{FirstUnaffectedDay(rebase)} * ticks_per_day;
  Ticks* rebased = nullptr;
  const std::shared_ptr<arrow::Buffer> original = data.buffers[1];
  for (int64_t row = 0; row < data.length; ++row) {
    if (stored[row] >= first_unaffected || data.IsNull(row)) continue;
    if (rebase == Rebase::kRefused) {
      Fail(Fault::kData,
           "it has a timestamp before 1900 in Spark's legacy calendar, whose meaning ",
           "depends on the writer's time zone; have Spark write it again with ",
           "spark.sql.parquet.datetimeRebaseModeInWrite and int96RebaseModeInWrite CORRECTED");
    }
    if (rebased == nullptr) {
      data.buffers[1] = Unwrap(original->CopySlice(0, original->size()));
      rebased = data.GetMutableValues<Ticks>(1);
    }
    const int64_t day = FloorDivide(int64_t{stored[row]}, ticks_per_day);
    rebased[row] =
        static_cast<Ticks>(stored[row] + Int128{ToGregorianDay(day) - day} * ticks_per_day);
  }
}

// Rebases an array of any nesting. Each array without children takes the next entry off `leaves`,
// which are in Parquet's order.
std::shared_ptr<arrow::ArrayData> Rebased(const arrow::ArrayData& stored,
                                          std::span<const Rebase>& leaves) {
  const std::shared_ptr<arrow::ArrayData> data = stored.Copy();
  for (auto& child : data->child_data) child = Rebased(*child, leaves);
  if (!data->child_data.empty()) return data;
  TAMMAR_CHECK(!leaves.empty());
  const Rebase rebase = leaves[0];
  leaves = leaves.subspan(1);
  if (rebase == Rebase::kNone) return data;
  const Type type = Type::FromArrow(data->type);
  if (data->type->id() == arrow::Type::DATE32) {
    RebaseValues<int32_t>(*data, rebase, 1);
  } else if (data->type->id() == arrow::Type::TIMESTAMP) {
    RebaseValues<int64_t>(*data, rebase, TicksPerSecond(type.unit()) * kSecondsPerDay);
  } else {
    Fail(Fault::kData, "a ", data->type->ToString(), " cannot have Spark's legacy calendar");
  }
  return data;
}

class RebasingReader : public ColumnReader {
 public:
  RebasingReader(std::unique_ptr<ColumnReader> stored, std::vector<Rebase> leaves)
      : stored_(std::move(stored)), leaves_(std::move(leaves)) {}

  Column Read(const Selection& rows) override {
    std::span<const Rebase> leaves = leaves_;
    const ArrowArrayPtr stored = ExportColumn(stored_->Read(rows));
    return ImportArray(arrow::MakeArray(Rebased(*stored->data(), leaves)));
  }

 private:
  std::unique_ptr<ColumnReader> stored_;
  std::vector<Rebase> leaves_;
};

}  // namespace

std::unique_ptr<ColumnReader> WithLegacyCalendar(std::unique_ptr<ColumnReader> reader,
                                                 const OpenGroup& group, const FileColumn& column) {
  const ParquetFile& file = group.file;
  std::vector<Rebase> leaves;
  for (const int leaf : column.leaves) leaves.push_back(RebaseOf(*file.metadata(), leaf));
  if (std::ranges::count(leaves, Rebase::kNone) == std::ssize(leaves)) return reader;
  const Value least = file.Statistics(group.index, column).min;
  if (!least.is_null() && IsPastLegacyCalendar(file, column, least)) return reader;
  return std::make_unique<RebasingReader>(std::move(reader), std::move(leaves));
}

bool IsPastLegacyCalendar(const ParquetFile& file, const FileColumn& column, const Value& value) {
  const Rebase rebase = RebaseOf(*file.metadata(), column.leaves[0]);
  if (rebase == Rebase::kNone) return true;
  const Type& type = value.type();
  const int64_t ticks_per_day =
      type.is(TypeId::kDate) ? 1 : TicksPerSecond(type.unit()) * kSecondsPerDay;
  return value.integer() >= Int128{FirstUnaffectedDay(rebase)} * ticks_per_day;
}

std::shared_ptr<arrow::ArrayData> WithGregorianDates(const arrow::ArrayData& stored) {
  std::shared_ptr<arrow::ArrayData> data = stored.Copy();
  for (auto& child : data->child_data) child = WithGregorianDates(*child);
  if (data->type->id() == arrow::Type::DATE32) RebaseValues<int32_t>(*data, Rebase::kByDays, 1);
  return data;
}

}  // namespace tammar::internal::pq

#include "io/parquet/table_reader.h"

#include "expr/cast.h"
#include "expr/nested.h"
#include "io/parquet/legacy_calendar.h"

namespace tammar::internal::pq {
namespace {

using ReaderPtr = std::unique_ptr<ColumnReader>;
using Conversion = std::function<Column(const Column&)>;

class AbsentReader : public ColumnReader {
 public:
  explicit AbsentReader(const Value& value) : single_(value.Repeat(1).vector()) {}
  Column Read(const Selection& rows) override { return Column::Constant(single_, rows.size); }

 private:
  VectorPtr single_;
};

class RowIdReader : public ColumnReader {
 public:
  explicit RowIdReader(int64_t first) : first_(first) {}
  Column Read(const Selection& rows) override {
    const auto ids = Vector::Make(TypeId::kInt64, rows.size);
    for (size_t i = 0; i < rows.size; ++i) {
      ids->mutable_values<int64_t>()[i] = first_ + static_cast<int64_t>(rows[i]);
    }
    return Column(ids);
  }

 private:
  int64_t first_;
};

class ConvertingReader : public ColumnReader {
 public:
  ConvertingReader(ReaderPtr stored, Conversion convert)
      : stored_(std::move(stored)), convert_(std::move(convert)) {}
  Column Read(const Selection& rows) override { return convert_(stored_->Read(rows)); }

 private:
  ReaderPtr stored_;
  Conversion convert_;
};

ReaderPtr Converting(ReaderPtr stored, Conversion convert) {
  return std::make_unique<ConvertingReader>(std::move(stored), std::move(convert));
}

}  // namespace

Column Materialize(Column column) {
  constexpr size_t kMaxCodedNumbers = size_t{1} << 14;
  const bool stays_coded = column.is_dictionary() && (column.type().layout() == Layout::kString ||
                                                      column.vector()->size() <= kMaxCodedNumbers);
  return column.indices() && !stays_coded ? Column(column.Flat()) : std::move(column);
}

ReaderPtr OpenTableColumn(const FileSet& files, const OpenGroup& group, size_t column) {
  const ParquetFile& file = group.file;
  if (const std::optional<int64_t> first = files.FirstRowId(file, group.index, column)) {
    return std::make_unique<RowIdReader>(*first);
  }
  const FileSet::Stored stored = files.Locate(file, column);
  if (stored.column == nullptr) {
    return std::make_unique<AbsentReader>(files.AbsentValue(file, column));
  }
  const auto& [name, type] = (*files.fields().schema())[column];
  ReaderPtr reader;
  if (stored.is_exact) reader = OpenFlatReader(group, *stored.column);
  if (stored.is_exact && !reader) reader = OpenNestedReader(group, *stored.column);
  if (const auto origin = files.fields().OriginOf(column); origin && !reader) {
    return Converting(
        OpenTableColumn(files, group, origin->parent),
        [position = origin->position](const Column& all) { return StructField(all, position); });
  }
  if (!reader) reader = OpenArrowReader(group, file.schema().IndexOf(name));
  reader = WithLegacyCalendar(std::move(reader), group, *stored.column);
  const auto shape = file.view().shapes.find(name);
  if (shape != file.view().shapes.end()) return Converting(std::move(reader), shape->second);
  if (stored.column->type == type) return reader;
  return Converting(std::move(reader), [to = type](const Column& values) {
    return Cast(Column(values.Flat()), to, CastMode::kLossless);
  });
}

}  // namespace tammar::internal::pq

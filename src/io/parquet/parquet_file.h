// One file's footer, in the engine's terms.
#pragma once

#include <functional>
#include <map>
#include <optional>

#include "core/schema.h"
#include "core/value.h"
#include "io/files.h"
#include "io/parquet/plain_decoder.h"

namespace arrow::io {
struct ReadRange;
}

namespace parquet {
class ArrowReaderProperties;
class FileMetaData;
}  // namespace parquet

namespace tammar::internal::pq {

/// What the footer says of one column in one row group.
struct ChunkStatistics {
  /// Bounds of the values other than null and NaN. Both are null if unknown.
  Value min;
  Value max;
  std::optional<size_t> nulls;
  /// An estimate, which only a chunk with a dictionary has.
  std::optional<double> distinct;
  /// The uncompressed size of the chunk.
  double bytes = 0;
  /// Whether the bounds are the values of actual rows. Writers truncate those of long texts.
  bool are_bounds_exact = false;
};

/// A column of a file, or a member of one at any depth.
///
/// Parquet stores only the leaves. Each entry of a leaf has a *definition level*, which tells how
/// far down the path to the leaf nothing is null or empty, and a *repetition level*, which tells in
/// which of the lists on that path it starts a new item. Level 0 starts a row.
struct FileColumn {
  Type type;
  /// The numbers of its leaf columns in the Parquet schema. There is one unless it is nested.
  std::vector<int> leaves;
  /// Set for a leaf that the engine can decode itself.
  std::optional<Storage> storage;
  /// The items of a list or a map, or the fields of a struct. Empty for other nested types.
  std::vector<FileColumn> members;

  /// An entry with at least this definition level stands for a value of this column, if only for a
  /// null. Below it, an enclosing list is null or empty.
  int present_level = 0;
  /// From this definition level on, the value is not null. For a list, it has an item too.
  int defined_level = 0;
  /// The repetition level of the innermost list that is this column or contains it.
  int repetition_level = 0;
};

/// How a lake table sees one of its files.
struct FileView {
  /// The table's name for each of the file's columns.
  std::vector<std::string> names;
  /// By name, the conversions of nested columns whose fields differ from the table's.
  std::map<std::string, std::function<Column(const Column&)>> shapes;
  /// The values of the table's columns that the file lacks, by their positions in the table.
  std::map<size_t, Value> defaults;
  /// The positions of deleted rows in the whole file, ascending from 0. May be null.
  std::shared_ptr<const std::vector<int64_t>> deleted_rows;
  /// If set, the table's last column numbers the file's rows from this on.
  std::optional<int64_t> first_row_id;
};

/// The parsed footer of one file. It is immutable once it is shared, and thread-safe.
class ParquetFile {
 public:
  /// Throws an error that names the file if its footer cannot be read. `neighbour` may be null. If
  /// it has the same columns, the two share their description, which is much of a small file's
  /// cost.
  ParquetFile(DataFile location, const ParquetFile* neighbour);
  /// For a file on the storage side, whose bytes `fetched` reads. `footer` is the serialized Thrift
  /// footer. If `columns` is not null it becomes schema(); it must have been read from the whole
  /// file.
  ParquetFile(DataFile location, std::shared_ptr<arrow::io::RandomAccessFile> fetched,
              std::string_view footer, const SchemaPtr& columns);

  /// See OpenFile.
  std::shared_ptr<arrow::io::RandomAccessFile> Open() const;
  /// Whether a small read costs little, so that indexes are worth reading.
  bool is_local() const { return !location_.cloud && !fetched_; }

  /// Renames the columns of schema().
  void SetView(FileView view);
  const FileView& view() const { return view_; }
  bool has_deleted_rows() const { return view_.deleted_rows && !view_.deleted_rows->empty(); }
  /// Returns the number of rows in the row groups before `group`.
  int64_t RowsBefore(int group) const;
  /// Returns which of the `count` rows from `first` on in a row group are not deleted, counted from
  /// `first`. Returns null if none is deleted.
  IndicesPtr LiveRows(int group, size_t first, size_t count) const;

  const DataFile& location() const { return location_; }
  const Schema& schema() const { return *schema_; }
  const std::shared_ptr<parquet::FileMetaData>& metadata() const { return metadata_; }
  /// The rows of each row group.
  const std::vector<size_t>& group_rows() const { return group_rows_; }

  /// `position` is the column's position in schema().
  const FileColumn& column(size_t position) const { return (*columns_)[position]; }
  /// Here and below, `column` is not inside a list.
  ChunkStatistics Statistics(int group, const FileColumn& column) const;
  /// Sets the bounds of `out` from those that a footer or a page index has encoded, if they can be
  /// trusted. `column` has a storage. Throws for bytes that are no value of its type.
  void DecodeBounds(const FileColumn& column, std::string min, std::string max,
                    ChunkStatistics& out) const;
  /// These two return the uncompressed size of a whole row group, and of one column in it.
  size_t GroupBytes(int group) const;
  size_t ChunkBytes(int group, const FileColumn& column) const;
  /// Where the pages of a leaf lie. Throws if that is outside the file.
  arrow::io::ReadRange ChunkRange(int group, int leaf) const;

  /// Call while handling an exception: throws it as an Error that names the file, and the column
  /// if there is one.
  [[noreturn]] void Rethrow(std::string_view column = {}) const;

 private:
  void ReadColumns(const std::shared_ptr<arrow::io::RandomAccessFile>& input,
                   const SchemaPtr& known);
  void ReadGroupRows();

  DataFile location_;
  std::shared_ptr<arrow::io::RandomAccessFile> fetched_;
  FileView view_;
  std::shared_ptr<parquet::FileMetaData> metadata_;
  SchemaPtr schema_;
  std::shared_ptr<const std::vector<FileColumn>> columns_;
  bool has_types_from_pages_ = false;  // An ENUM's categories are not in the footer.
  std::vector<size_t> group_rows_;
};

/// How Arrow maps Parquet's types, for the schema and for the columns that it decodes.
parquet::ArrowReaderProperties ArrowProperties();

}  // namespace tammar::internal::pq

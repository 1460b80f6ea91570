// Unifies the schemas of a table's files by column name.
#pragma once

#include <unordered_map>

#include "io/file_table.h"

namespace arrow {
class RecordBatch;
}

namespace tammar::internal {

/// Remembers how each name was first spelled. Names that differ only in ASCII case are one name.
class Spellings {
 public:
  /// Returns the first spelling of `name`, which is `name` itself if it is new. The result lives as
  /// long as this object.
  const std::string& First(const std::string& name);

 private:
  std::unordered_map<std::string, std::string> by_lower_case_;
};

/// Matches the typed columns of several files by name, and widens their types. Large integers may
/// still lose digits as doubles, so a scan must cast losslessly.
class ColumnUnion {
 public:
  /// `files` must outlive this object. If `settled` is not null it fixes the columns, and Add only
  /// checks files against it.
  ColumnUnion(const TableFiles& files, const SchemaPtr& settled);

  /// Throws a data error if a column's types have no common one, if settled ones would change, or
  /// if an earlier file has a column under another letter case.
  void Add(const DataFile& file, const Schema& schema);

  /// The columns in the order of their first appearance, without the partition columns.
  const std::vector<Field>& fields() const { return fields_; }
  /// The types of the files' own columns that are hidden by partition columns of the same names.
  const TypesByName& hidden_types() const { return hidden_types_; }

 private:
  const TableFiles& files_;
  bool is_settled_;
  std::vector<Field> fields_;
  std::unordered_map<std::string, size_t> positions_;
  Spellings spellings_;
  TypesByName hidden_types_;
};

/// Converts `batch`, which was read from `file`, to the table's `columns`. `stored` is the file's
/// schema. Columns that the file lacks become null, and the others are cast losslessly. Errors name
/// the file and its `format`.
Batch ToTableBatch(const arrow::RecordBatch& batch, const Schema& stored, const SchemaPtr& columns,
                   std::string_view format, const DataFile& file);

/// Returns a type that holds the values of both, or nothing if they are of different kinds, as a
/// number and text are.
std::optional<Type> WiderType(const Type& a, const Type& b);

}  // namespace tammar::internal

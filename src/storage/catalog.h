// What the storage side says about its tables, and what clients ask of it.
#pragma once

#include <map>
#include <optional>

#include "core/batch.h"
#include "core/value.h"
#include "storage/reader.h"

namespace tammar::internal::storage {

/// Of requests, replies and catalog entries, and so of a pool's layout.
inline constexpr int kProtocolVersion = 1;

/// Throws an I/O error that names `peer` unless `version` is ours.
void CheckVersion(int64_t version, std::string_view peer);

/// Throws a query error unless `seconds` lies between one and a day.
void CheckTimeout(int seconds);

/// Some of a table's rows: an object, a row group, or a stretch of a file.
struct Part {
  /// Negative if it is not known.
  int64_t rows = -1;
  /// For each column, bounds that every value obeys; null where there are none.
  std::vector<Value> mins;
  std::vector<Value> maxes;

  /// Leaves out bounds that a catalog does not keep.
  void AddBounds(const Type& type, const Value& min, const Value& max);
};

struct TableInfo {
  std::string name;
  /// Changes whenever the rows do.
  std::string id;
  SchemaPtr schema;
  std::vector<Part> parts;
  /// A guess if some part's rows are not known.
  int64_t rows = 0;

  /// Over all parts, if each has them.
  std::optional<std::pair<Value, Value>> Bounds(size_t column) const;
};

using TableInfoPtr = std::shared_ptr<const TableInfo>;
using Catalog = std::map<std::string, TableInfoPtr, std::less<>>;

/// Throws a query error that suggests the nearest name.
const TableInfoPtr& FindTable(const Catalog& catalog, std::string_view name);

std::string EncodeTable(const TableInfo& table);
/// Throws an error that names `subject` for damage or another version.
TableInfoPtr DecodeTable(std::string_view bytes, const std::string& subject);

/// Asks for some parts of one table: what a plan makes of them, or else plain columns.
struct Request {
  std::string table;
  std::string table_id;
  std::vector<int64_t> parts;
  /// Substrait, over that table alone.
  std::string plan;
  std::vector<std::string> columns;
  /// The rows of the result that earlier replies held.
  int64_t skip = 0;
};

std::string EncodeRequest(const Request& request);
/// Nothing for bytes of another kind. No Substrait plan begins like a request.
std::optional<Request> DecodeRequest(std::string_view bytes);

/// The storage side runs no more plans just now. It still serves plain reads.
class Busy : public Error {
 public:
  Busy() : Error(Fault::kResources, "the storage side is busy") {}
};

}  // namespace tammar::internal::storage

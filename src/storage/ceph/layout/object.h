// A part of a table as one object: a Parquet file that also holds its name and the layout's
// version.
#pragma once

#include "storage/catalog.h"

namespace tammar::internal::storage {

inline constexpr const char* kObjectClass = "tammar";
/// Takes nothing, and gives the protocol's version as text.
inline constexpr const char* kVersionMethod = "version";
/// Takes a request for one object. Gives a ReplyKind, and then its content.
inline constexpr const char* kRunMethod = "run";

enum class ReplyKind : char {
  kLastRows = 'L',  ///< An Arrow IPC stream.
  kMoreRows = 'M',  ///< The same; ask again, and skip the rows so far.
  kBusy = 'B',
  kError = 'E',  ///< A Fault, and then the message.
};

std::string ObjectName(const std::string& table_id, int64_t part);

/// The types that the columns have once they are stored. Throws a query error for one that cannot
/// be.
SchemaPtr StorableSchema(const Schema& schema);

/// `rows` has a storable schema.
std::string EncodeObject(const std::string& name, const Batch& rows);

struct ObjectBytes {
  std::string name;
  int64_t size = 0;
  /// Returns how many bytes there were, or throws.
  std::function<int64_t(int64_t offset, int64_t size, char* out)> read;
};

/// Reads only the columns that are asked for. Damage is a data error that names the object.
class OpenObject {
 public:
  explicit OpenObject(ObjectBytes bytes);

  ArrowSchema schema() const;
  /// The reader does not need this object to stay.
  ReaderPtr Read(const std::vector<std::string>& columns) const;

 private:
  struct File;
  class Rows;
  std::shared_ptr<File> file_;
};

}  // namespace tammar::internal::storage

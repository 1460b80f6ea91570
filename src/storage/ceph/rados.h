// Reads, writes and calls the objects of one Ceph pool, through librados.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "storage/fetched_file.h"
#include "tammar/storage.h"

namespace tammar::internal::storage {

struct Librados;

/// A compare-and-swap of one key of an object's key-value map. An empty value stands for no key.
struct KeyChange {
  std::string key;
  std::string expected;
  std::string value;
};

/// An open pool. Thread-safe. Failures are I/O errors, unless a method says otherwise. librados
/// sends an operation again when its OSD restarts, until the settings' timeout.
class Rados {
 public:
  explicit Rados(const StorageSettings& settings);

  /// Returns a negative number if the object does not exist.
  int64_t SizeOf(const std::string& object) const;
  /// Reads all ranges in one operation. Throws a data error if the object ends before one does.
  std::vector<Packet> Read(const std::string& object, const Ranges& ranges) const;
  void Write(const std::string& object, std::string_view bytes) const;
  /// Returns whether that succeeded.
  bool Remove(const std::string& object) const;

  /// Calls a method of Tammar's object class. Returns 0, or a negative errno.
  int Call(const std::string& object, const char* method, std::string_view input,
           std::string& output) const;

  /// Returns the object's keys that begin with `prefix`, without the prefix, and their values. An
  /// object that does not exist has none.
  std::map<std::string, std::string> Entries(const std::string& object,
                                             const std::string& prefix) const;
  /// Makes all changes in one atomic step if each key has the expected value, or else none.
  bool Exchange(const std::string& object, const std::vector<KeyChange>& changes) const;
  /// Returns whether that succeeded.
  bool RemoveEntry(const std::string& object, const std::string& key) const;

  /// Throws unless `code`, a result of librados, is 0 or more.
  void Check(int64_t code, std::string_view doing) const;

 private:
  const Librados& api_;
  std::string location_;
  std::shared_ptr<void> cluster_;
  std::shared_ptr<void> pool_;
};

}  // namespace tammar::internal::storage

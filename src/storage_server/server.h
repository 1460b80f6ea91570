// The storage server: Arrow Flight over local files. docs/storage.md describes its calls.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "tammar/cluster.h"

namespace tammar::internal::storage {

/// Each table's locations, by its name.
using TableLocations = std::map<std::string, std::vector<std::string>>;

/// Serves until it is destroyed, which ends all calls.
class Server {
 public:
  /// Opens the tables first. Port 0 picks a free one. While `max_plans` plans run, it answers
  /// further ones with "busy". It drops a client that has been silent for `timeout` seconds.
  Server(const TableLocations& tables, const std::string& host, int port,
         const Credentials& credentials, int max_plans, int timeout = 60);
  ~Server();

  /// The location for a client's StorageSettings, such as grpc://127.0.0.1:7410.
  const std::string& location() const { return location_; }

 private:
  class Service;
  std::unique_ptr<Service> service_;
  std::string location_;
};

}  // namespace tammar::internal::storage

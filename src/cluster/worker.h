#pragma once

#include <memory>
#include <string>

#include "tammar/cluster.h"

namespace tammar::internal {

/// Differs between builds whose messages may differ.
std::string BuildName();

/// Runs the parts of queries that drivers give it. A process has at most one. What a driver asked
/// for is dropped when its stream ends.
class Worker {
 public:
  struct Options {
    std::string host = "127.0.0.1";
    Credentials credentials;
    /// What it offers to drivers as defaults for the settings.
    int threads = 1;
    size_t memory_limit = 0;
  };

  /// Listens when it returns.
  explicit Worker(const Options& options);
  ~Worker();

  const std::string& address() const { return address_; }

 private:
  class State;
  std::shared_ptr<State> state_;
  std::string address_;
};

}  // namespace tammar::internal

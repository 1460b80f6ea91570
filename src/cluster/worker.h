#pragma once

#include <memory>
#include <string>

#include "tammar/cluster.h"

namespace tammar::internal {

/// Identifies this build. A driver and its workers must have the same, since messages have no
/// versions.
std::string BuildName();

/// The server in a worker process: it runs the fragments that drivers give it, and serves their
/// outputs to other workers. A process has at most one. When a driver's stream ends, the worker
/// drops that driver's queries and datasets.
class Worker {
 public:
  struct Options {
    std::string host = "127.0.0.1";
    Credentials credentials;
    /// The worker offers these two to drivers, as defaults for the settings.
    int threads = 1;
    size_t memory_limit = 0;
  };

  /// The worker is listening by the time this returns.
  explicit Worker(const Options& options);
  ~Worker();

  const std::string& address() const { return address_; }

 private:
  class State;
  std::shared_ptr<State> state_;
  std::string address_;
};

}  // namespace tammar::internal

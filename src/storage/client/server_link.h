// Detects a storage server that has gone silent.
#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "storage/flight_access.h"

namespace tammar::internal::storage {

/// A Flight client whose calls fail once the server has been silent for `timeout`, however long
/// they take otherwise. Thread-safe.
///
/// gRPC's keepalive pings detect the silence. But a server hangs up on a client that keeps pinging
/// while no data flows, and Flight has no option to allow that. So the link also makes a trivial
/// call, more often than gRPC would ping. Its answer counts as data, and only a server that really
/// is silent gets pinged.
class ServerLink {
 public:
  ServerLink(const std::string& address, const Credentials& credentials,
             std::chrono::milliseconds timeout);
  ~ServerLink();

  /// Returns the client for one call. Keep the result, and this link, until the call has ended.
  std::shared_ptr<arrow::flight::FlightClient> Use();
  /// The options for each call, which carry the token.
  const arrow::flight::FlightCallOptions& options() const { return options_; }

 private:
  void SendHeartbeats(std::chrono::milliseconds interval);

  std::shared_ptr<arrow::flight::FlightClient> client_;
  arrow::flight::FlightCallOptions options_;
  std::atomic<int> calls_ = 0;
  std::mutex mutex_;
  std::condition_variable closed_;
  bool is_closed_ = false;
  std::thread heartbeat_;
};

}  // namespace tammar::internal::storage

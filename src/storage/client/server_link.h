#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "storage/flight_access.h"

namespace tammar::internal::storage {

/// A Flight client whose calls fail once the server has been silent for `timeout`, however long
/// they take otherwise. Thread-safe.
///
/// gRPC's keepalive pings do that, but a server hangs up on a client that keeps pinging while no
/// data flows, and Flight has no option to allow it. So a trivial call goes out more often than the
/// pings would, which leaves only a silent server to be pinged.
class ServerLink {
 public:
  ServerLink(const std::string& address, const Credentials& credentials,
             std::chrono::milliseconds timeout);
  ~ServerLink();

  /// Hold the result, and this link, for as long as a call lasts.
  std::shared_ptr<arrow::flight::FlightClient> Use();
  /// With the token.
  const arrow::flight::FlightCallOptions& options() const { return options_; }

 private:
  void Beat(std::chrono::milliseconds interval);

  std::shared_ptr<arrow::flight::FlightClient> client_;
  arrow::flight::FlightCallOptions options_;
  std::atomic<int> calls_ = 0;
  std::mutex mutex_;
  std::condition_variable closed_;
  bool is_closed_ = false;
  std::thread heart_;
};

}  // namespace tammar::internal::storage

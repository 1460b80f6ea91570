#include "storage/client/server_link.h"

namespace tammar::internal::storage {

ServerLink::ServerLink(const std::string& address, const Credentials& credentials,
                       std::chrono::milliseconds timeout) {
  const auto half = static_cast<int>(timeout.count() / 2);
  auto transport = arrow::flight::FlightClientOptions::Defaults();
  // The last of these options also limits the time that connecting may take.
  for (const char* wait : {"grpc.keepalive_time_ms", "grpc.keepalive_timeout_ms",
                           "grpc.http2.ping_timeout_ms", "grpc.min_reconnect_backoff_ms"}) {
    transport.generic_options.emplace_back(wait, half);
  }
  transport.generic_options.emplace_back("grpc.http2.max_pings_without_data", 0);  // No limit.
  client_ = MakeFlightClient(address, credentials, std::move(transport));
  options_.headers.push_back(TokenHeader(credentials));
  heartbeat_ = std::thread([this, timeout] { SendHeartbeats(timeout / 4); });
}

ServerLink::~ServerLink() {
  {
    const std::scoped_lock lock(mutex_);
    is_closed_ = true;
  }
  closed_.notify_all();
  heartbeat_.join();
}

std::shared_ptr<arrow::flight::FlightClient> ServerLink::Use() {
  ++calls_;
  return {client_.get(), [this](const void* /*client*/) { --calls_; }};
}

void ServerLink::SendHeartbeats(std::chrono::milliseconds interval) {
  arrow::flight::FlightCallOptions options = options_;
  // The destructor waits for this call, so it must be short. A late answer still counts as data.
  options.timeout = std::chrono::seconds(1);
  std::unique_lock lock(mutex_);
  while (!closed_.wait_for(lock, interval, [this] { return is_closed_; })) {
    if (calls_ == 0) continue;
    lock.unlock();
    std::ignore = client_->ListActions(options);
    lock.lock();
  }
}

}  // namespace tammar::internal::storage

#include "cluster/link.h"

#include <arrow/buffer.h>

#include <map>
#include <mutex>

#include "core/flight_access.h"

namespace tammar::internal {
namespace {

namespace flight = arrow::flight;

bool SendOn(flight::MetadataRecordBatchWriter& writer, std::string message) {
  return writer.WriteMetadata(arrow::Buffer::FromString(std::move(message))).ok();
}

std::optional<Received> ReceiveOn(flight::MetadataRecordBatchReader& reader, std::string& failure) {
  const arrow::Result<flight::FlightStreamChunk> chunk = reader.Next();
  if (chunk.ok() && chunk->app_metadata) {
    return Received{std::string_view(*chunk->app_metadata), chunk->app_metadata};
  }
  failure = chunk.ok() ? "the other side ended the stream" : chunk.status().message();
  return std::nullopt;
}

class ClientLink : public OutgoingLink {
 public:
  ClientLink(std::shared_ptr<flight::FlightClient> client, flight::FlightClient::DoExchangeResult s)
      : client_(std::move(client)), stream_(std::move(s)) {}
  ~ClientLink() override {
    stream_.reader->Cancel();
    std::ignore = stream_.writer->Close();
  }

  bool Send(std::string message) override { return SendOn(*stream_.writer, std::move(message)); }
  std::optional<Received> Receive() override { return ReceiveOn(*stream_.reader, failure_); }
  void Cancel() override { stream_.reader->Cancel(); }
  std::string failure() const override { return failure_; }

 private:
  std::shared_ptr<flight::FlightClient> client_;
  flight::FlightClient::DoExchangeResult stream_;
  std::string failure_;
};

class ServerLink : public Link {
 public:
  ServerLink(flight::FlightMessageReader& reader, flight::FlightMessageWriter& writer)
      : reader_(reader), writer_(writer) {}

  bool Send(std::string message) override { return SendOn(writer_, std::move(message)); }
  std::optional<Received> Receive() override { return ReceiveOn(reader_, failure_); }

 private:
  flight::FlightMessageReader& reader_;
  flight::FlightMessageWriter& writer_;
  std::string failure_;
};

}  // namespace

struct Dialer::State {
  Credentials credentials;
  std::mutex mutex;
  std::map<std::string, std::shared_ptr<flight::FlightClient>> clients;

  std::shared_ptr<flight::FlightClient> ClientFor(const std::string& address) {
    const std::scoped_lock lock(mutex);
    std::shared_ptr<flight::FlightClient>& client = clients[address];
    if (!client) client = MakeFlightClient(address, credentials);
    return client;
  }
};

Dialer::Dialer(Credentials credentials) : state_(std::make_unique<State>()) {
  state_->credentials = std::move(credentials);
}

Dialer::~Dialer() = default;

std::shared_ptr<OutgoingLink> Dialer::Dial(const std::string& address, double seconds) {
  const std::shared_ptr<flight::FlightClient> client = state_->ClientFor(address);
  flight::FlightCallOptions options;
  options.timeout = flight::TimeoutDuration(seconds);
  options.headers.push_back(TokenHeader(state_->credentials));
  auto stream = client->DoExchange(options, flight::FlightDescriptor::Command("tammar"));
  if (!stream.ok()) {
    // A connection that has failed waits ever longer before it tries again.
    const std::scoped_lock lock(state_->mutex);
    state_->clients.erase(address);
  }
  return std::make_shared<ClientLink>(
      client, Unwrap(std::move(stream), Fault::kIo, "cannot reach the worker at " + address));
}

class Listener::Server : public flight::FlightServerBase {
 public:
  explicit Server(std::function<void(Link&)> serve) : serve_(std::move(serve)) {}

  arrow::Status DoExchange(const flight::ServerCallContext& /*context*/,
                           std::unique_ptr<flight::FlightMessageReader> reader,
                           std::unique_ptr<flight::FlightMessageWriter> writer) override {
    try {
      ServerLink link(*reader, *writer);
      serve_(link);
      return {};
    } catch (const std::exception& error) {
      return arrow::Status::Invalid(error.what());
    }
  }

 private:
  std::function<void(Link&)> serve_;
};

Listener::Listener(const std::string& host, int port, const Credentials& credentials,
                   std::function<void(Link&)> serve)
    : server_(std::make_unique<Server>(std::move(serve))) {
  if (credentials.token.empty()) Fail(Fault::kQuery, "a worker needs a token");
  address_ = StartFlightServer(*server_, host, port, credentials);
}

Listener::~Listener() {
  const auto now = std::chrono::system_clock::now();
  std::ignore = server_->Shutdown(&now);
}

}  // namespace tammar::internal

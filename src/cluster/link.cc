#include "cluster/link.h"

#include <arrow/buffer.h>
#include <arrow/flight/client.h>
#include <arrow/flight/server.h>
#include <arrow/flight/server_middleware.h>

#include <map>
#include <mutex>

#include "core/arrow_status.h"

namespace tammar::internal {
namespace {

namespace flight = arrow::flight;

constexpr const char* kTokenHeader = "authorization";

std::string TokenHeaderValue(const Credentials& credentials) {
  return "Bearer " + credentials.token;
}

flight::Location LocationOf(const std::string& address, const Credentials& credentials) {
  const char* scheme = credentials.certificate.empty() ? "grpc+tcp://" : "grpc+tls://";
  return Unwrap(flight::Location::Parse(scheme + address), Fault::kIo, address);
}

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

class TokenCheck : public flight::ServerMiddlewareFactory {
 public:
  explicit TokenCheck(std::string expected) : expected_(std::move(expected)) {}

  arrow::Status StartCall(const flight::CallInfo& /*info*/,
                          const flight::ServerCallContext& context,
                          std::shared_ptr<flight::ServerMiddleware>* /*middleware*/) override {
    const auto header = context.incoming_headers().find(kTokenHeader);
    if (header != context.incoming_headers().end() && Matches(header->second)) return {};
    return flight::MakeFlightError(flight::FlightStatusCode::Unauthenticated,
                                   "the token is missing or wrong");
  }

 private:
  // The time taken must not tell how much of a guess was right.
  bool Matches(std::string_view given) const {
    if (given.size() != expected_.size()) return false;
    int differences = 0;
    for (size_t i = 0; i < given.size(); ++i) differences |= given[i] ^ expected_[i];
    return differences == 0;
  }

  std::string expected_;
};

}  // namespace

struct Dialer::State {
  Credentials credentials;
  std::mutex mutex;
  std::map<std::string, std::shared_ptr<flight::FlightClient>> clients;

  std::shared_ptr<flight::FlightClient> ClientFor(const std::string& address) {
    const std::scoped_lock lock(mutex);
    std::shared_ptr<flight::FlightClient>& client = clients[address];
    if (client) return client;
    flight::FlightClientOptions options = flight::FlightClientOptions::Defaults();
    // Workers are reached directly, whatever proxy the environment names for the web.
    options.generic_options.emplace_back("grpc.enable_http_proxy", 0);
    options.tls_root_certs = credentials.certificate;
    if (!credentials.certificate.empty()) options.override_hostname = "tammar";
    return client = Unwrap(flight::FlightClient::Connect(LocationOf(address, credentials), options),
                           Fault::kIo, address);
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
  options.headers.emplace_back(kTokenHeader, TokenHeaderValue(state_->credentials));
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
  const std::string prefix = host.find(':') == std::string::npos ? host : Cat('[', host, ']');
  flight::FlightServerOptions options(LocationOf(Cat(prefix, ':', port), credentials));
  options.middleware.emplace_back("token",
                                  std::make_shared<TokenCheck>(TokenHeaderValue(credentials)));
  if (!credentials.certificate.empty()) {
    options.tls_certificates.push_back({credentials.certificate, credentials.private_key});
  }
  Check(server_->Init(options), Fault::kIo, Cat("cannot listen on ", host));
  address_ = Cat(prefix, ':', server_->port());
}

Listener::~Listener() {
  const auto now = std::chrono::system_clock::now();
  std::ignore = server_->Shutdown(&now);
}

}  // namespace tammar::internal

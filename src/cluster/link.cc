#include "cluster/link.h"

#include <arrow/buffer.h>

#include "core/flight_access.h"

namespace tammar::internal {
namespace {

namespace flight = arrow::flight;

// gRPC may use the bytes after the write has returned.
class MessageBuffer : public arrow::Buffer {
 public:
  explicit MessageBuffer(LinkMessage message)
      : arrow::Buffer(*message), message_(std::move(message)) {}

 private:
  LinkMessage message_;
};

bool SendOn(flight::MetadataRecordBatchWriter& writer, const LinkMessage& message) {
  return writer.WriteMetadata(std::make_shared<MessageBuffer>(message)).ok();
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

  bool Send(const LinkMessage& message) override { return SendOn(*stream_.writer, message); }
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

  bool Send(const LinkMessage& message) override { return SendOn(writer_, message); }
  std::optional<Received> Receive() override { return ReceiveOn(reader_, failure_); }

 private:
  flight::FlightMessageReader& reader_;
  flight::FlightMessageWriter& writer_;
  std::string failure_;
};

}  // namespace

std::shared_ptr<OutgoingLink> Dial(const std::string& address, const Credentials& credentials) {
  const std::shared_ptr<flight::FlightClient> client = MakeFlightClient(address, credentials);
  flight::FlightCallOptions options;
  options.headers.push_back(TokenHeader(credentials));
  auto stream = client->DoExchange(options, flight::FlightDescriptor::Command("tammar"));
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
  address_ = StartFlightServer(*server_, host, port, credentials);
}

Listener::~Listener() {
  const auto now = std::chrono::system_clock::now();
  std::ignore = server_->Shutdown(&now);
}

}  // namespace tammar::internal

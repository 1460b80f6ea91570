#include <arrow/record_batch.h>
#include <arrow/util/align_util.h>
#include <arrow/util/byte_size.h>

#include <algorithm>
#include <cstdlib>

#include "storage/client/connection.h"
#include "storage/client/server_link.h"
#include "storage/server/server.h"

namespace tammar::internal::storage {
namespace {

namespace flight = arrow::flight;

using LinkPtr = std::shared_ptr<ServerLink>;

class ServerConnection : public Connection {
 public:
  ServerConnection(const StorageSettings& settings, std::string address)
      : Connection(settings),
        address_(std::move(address)),
        credentials_{settings.token, settings.certificate} {}

  int64_t rows_per_request() const override { return 1 << 20; }

  ReaderPtr RunWhole(const std::string& plan) override {
    try {
      return Get(plan, std::make_shared<std::atomic<size_t>>());
    } catch (const Busy&) {
      return nullptr;
    }
  }

  ReaderPtr Send(const TableInfoPtr& /*table*/, const Request& request,
                 const ByteCount& bytes) override {
    return Get(EncodeRequest(request), bytes);
  }

 protected:
  Catalog FetchCatalog() override {
    const LinkPtr link = Link();
    const auto client = link->Use();
    // Nothing can interrupt this call.
    flight::FlightCallOptions options = link->options();
    options.timeout = std::chrono::seconds(settings().timeout);
    const auto results = Received(client->DoAction(options, {kCatalogAction, nullptr}));
    const auto version = Received(results->Next());
    const std::string peer = "the server at " + settings().location;
    CheckVersion(version ? std::strtoll(version->body->ToString().c_str(), nullptr, 10) : 0, peer);
    Catalog catalog;
    while (const auto entry = Received(results->Next())) {
      const TableInfoPtr table =
          DecodeTable(std::string_view(*entry->body), "the catalog of " + peer);
      catalog[table->name] = table;
    }
    return catalog;
  }

 private:
  class Stream : public Reader {
   public:
    Stream(std::shared_ptr<ServerConnection> connection, const std::string& ticket, ByteCount bytes)
        : connection_(std::move(connection)),
          link_(connection_->Link()),
          client_(link_->Use()),
          batches_(connection_->Received(client_->DoGet(link_->options(), {ticket}))),
          bytes_(std::move(bytes)) {
      connection_->Received(batches_->GetSchema());
    }
    ~Stream() override { batches_->Cancel(); }

    ArrowBatch Next() override {
      const ArrowBatch batch = connection_->Received(batches_->Next()).data;
      if (!batch) return nullptr;
      Check(batch->Validate(), Fault::kData, connection_->settings().location);
      *bytes_ += arrow::util::TotalBufferSize(*batch);
      // gRPC's buffers begin anywhere.
      return Unwrap(arrow::util::EnsureAlignment(batch, arrow::util::kValueAlignment,
                                                 arrow::default_memory_pool()));
    }
    void Cancel() override { batches_->Cancel(); }

   private:
    std::shared_ptr<ServerConnection> connection_;
    LinkPtr link_;
    std::shared_ptr<flight::FlightClient> client_;
    std::unique_ptr<flight::FlightStreamReader> batches_;
    ByteCount bytes_;
  };

  ReaderPtr Get(const std::string& ticket, const ByteCount& bytes) {
    return std::make_shared<Stream>(std::static_pointer_cast<ServerConnection>(shared_from_this()),
                                    ticket, bytes);
  }

  LinkPtr Link() {
    const std::scoped_lock lock(mutex_);
    if (!link_) {
      link_ = std::make_shared<ServerLink>(address_, credentials_,
                                           std::chrono::seconds(settings().timeout));
    }
    return link_;
  }

  template <class T>
  T Received(arrow::Result<T> result) {
    if (!result.ok()) FailCall(result.status());
    return std::move(result).ValueUnsafe();
  }

  [[noreturn]] void FailCall(const arrow::Status& status) {
    const auto detail = flight::FlightStatusDetail::UnwrapStatus(status);
    if (detail && detail->extra_info() == kBusyMark) throw Busy();
    const std::string& location = settings().location;
    if (status.IsNotImplemented()) Fail(Fault::kIo, location, " is not a Tammar storage server");
    if (detail && detail->code() == flight::FlightStatusCode::Unavailable) {
      // A connection that has failed waits ever longer before it tries again.
      const std::scoped_lock lock(mutex_);
      link_.reset();
    }
    const std::string& message = status.message();
    Fail(FaultOf(status), location, ": ", message.substr(0, message.find(". gRPC client debug")));
  }

  std::string address_;
  Credentials credentials_;
  std::mutex mutex_;
  LinkPtr link_;
};

}  // namespace

ConnectionPtr ConnectToServer(StorageSettings settings) {
  const std::string& location = settings.location;
  const bool is_secure = location.starts_with("grpc+tls://");
  const bool is_plain = location.starts_with("grpc://") || location.starts_with("grpc+tcp://");
  const std::string address = is_secure || is_plain ? location.substr(location.find("//") + 2) : "";
  if (address.find(':') == std::string::npos) {
    Fail(Fault::kQuery, "'", location,
         "' is none of grpc://HOST:PORT, grpc+tls://HOST:PORT and ceph://POOL");
  }
  if (is_secure == settings.certificate.empty()) {
    Fail(Fault::kQuery, "grpc+tls:// needs a certificate, and grpc:// takes none");
  }
  CheckTimeout(settings.timeout);
  const char* variable = std::getenv("TAMMAR_TOKEN");
  if (settings.token.empty() && variable != nullptr) settings.token = variable;
  if (settings.token.empty()) Fail(Fault::kQuery, "give the server's token, or set TAMMAR_TOKEN");
  if (!std::ranges::all_of(settings.token, [](char c) { return c >= ' ' && c <= '~'; })) {
    Fail(Fault::kQuery, "a token may hold only printable ASCII characters");
  }
  return std::make_shared<ServerConnection>(settings, address);
}

}  // namespace tammar::internal::storage

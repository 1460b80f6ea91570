// The Connection to a storage server, over Arrow Flight.
#include <arrow/array/data.h>
#include <arrow/record_batch.h>
#include <arrow/util/align_util.h>

#include <algorithm>
#include <cstdlib>

#include "storage/arrow_transport.h"
#include "storage/client/connection.h"
#include "storage/client/server_link.h"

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

  bool is_server() const override { return true; }

  StreamPtr<FetchedRows> Fetch(const TableInfo& table, const std::vector<int64_t>& fragments,
                               const SchemaPtr& columns) override {
    const Request request{Request::Kind::kPlain, table.name, table.id, fragments, columns->names()};
    return GetPackets<FetchedRows>(
        request, [columns](const Packet& packet) { return DecodePlainPacket(packet, columns); });
  }

  StreamPtr<Packet> Run(const Request& request) override {
    return GetPackets<Packet>(request, std::identity());
  }

  StreamPtr<ArrowBatch> RunWhole(const std::string& plan) override {
    const auto aligned = [](const ArrowBatch& batch) -> std::optional<ArrowBatch> {
      if (!batch) return std::nullopt;
      // gRPC's buffers have no alignment, which Acero needs.
      return Unwrap(arrow::util::EnsureAlignment(batch, arrow::util::kValueAlignment,
                                                 arrow::default_memory_pool()));
    };
    try {
      return std::make_shared<Call<ArrowBatch>>(self(), plan, aligned);
    } catch (const Declined&) {
      return nullptr;
    }
  }

 protected:
  FetchedCatalog FetchCatalog() override {
    const LinkPtr link = Link();
    const auto client = link->Use();
    // Nothing can interrupt this call.
    flight::FlightCallOptions options = link->options();
    options.timeout = std::chrono::seconds(settings().timeout);
    const auto results = Received(client->DoAction(options, {kCatalogAction, nullptr}));
    const auto identity = Received(results->Next());
    const std::string peer = "the server at " + settings().location;
    FetchedCatalog catalog{.identity = identity ? identity->body->ToString() : "0"};
    CheckProtocol(catalog.identity, peer);
    while (const auto entry = Received(results->Next())) {
      const TableInfoPtr table =
          DecodeTable(std::string_view(*entry->body), "the catalog of " + peer);
      catalog.tables[table->name] = table;
    }
    return catalog;
  }

 private:
  // One DoGet. `convert` gets each of its batches, and null at the end.
  template <class Item>
  class Call final : public Stream<Item> {
   public:
    using Convert = std::function<std::optional<Item>(const ArrowBatch&)>;

    Call(std::shared_ptr<ServerConnection> connection, const std::string& ticket, Convert convert)
        : connection_(std::move(connection)),
          link_(connection_->Link()),
          client_(link_->Use()),
          batches_(connection_->Received(client_->DoGet(link_->options(), {ticket}))),
          convert_(std::move(convert)) {
      connection_->Received(batches_->GetSchema());
    }
    ~Call() override { batches_->Cancel(); }

    std::optional<Item> Next() override {
      const ArrowBatch batch = connection_->Received(batches_->Next()).data;
      if (batch) Check(batch->Validate(), Fault::kData, connection_->settings().location);
      return convert_(batch);
    }
    void Cancel() override { batches_->Cancel(); }

   private:
    std::shared_ptr<ServerConnection> connection_;
    LinkPtr link_;
    std::shared_ptr<flight::FlightClient> client_;
    std::unique_ptr<flight::FlightStreamReader> batches_;
    Convert convert_;
  };

  std::shared_ptr<ServerConnection> self() {
    return std::static_pointer_cast<ServerConnection>(shared_from_this());
  }

  template <class Item>
  StreamPtr<Item> GetPackets(const Request& request,
                             const std::function<Item(const Packet&)>& decode) {
    const auto convert = [this, decode](const ArrowBatch& batch) -> std::optional<Item> {
      if (!batch) throw ServerGone(settings().location + ": the server has stopped");
      if (batch->num_columns() != 1 || batch->column_data(0)->type->id() != arrow::Type::UINT8) {
        Fail(Fault::kData, settings().location, " has sent something other than packets");
      }
      if (batch->num_rows() == 0) return std::nullopt;
      return decode(arrow::SliceBuffer(batch->column_data(0)->buffers[1], 0, batch->num_rows()));
    };
    return std::make_shared<Call<Item>>(self(), EncodeRequest(request), convert);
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
    if (detail && detail->extra_info() == kBusyDetail) throw Declined();
    const std::string& location = settings().location;
    if (status.IsNotImplemented()) Fail(Fault::kIo, location, " is not a Tammar storage server");
    const std::string& said = status.message();
    const std::string message =
        Cat(location, ": ", said.substr(0, said.find(". gRPC client debug")));
    using enum flight::FlightStatusCode;
    const flight::FlightStatusCode code = detail ? detail->code() : Failed;
    if (code == Unavailable) {
      // gRPC backs off ever longer on a connection that has failed, so the retry gets a new one.
      const std::scoped_lock lock(mutex_);
      link_.reset();
    }
    if (code == Unavailable || code == Cancelled || status.IsCancelled()) throw ServerGone(message);
    Fail(FaultOf(status), message);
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

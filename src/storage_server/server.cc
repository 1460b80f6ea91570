#include "storage_server/server.h"

#include <arrow/record_batch.h>

#include "core/arrow_bridge.h"
#include "core/interrupt.h"
#include "net/accepted_connection.h"
#include "storage/arrow_transport.h"
#include "storage/flight_access.h"
#include "storage_server/replies.h"

namespace tammar::internal::storage {
namespace {

namespace flight = arrow::flight;

// Runs `body`, and converts what it throws to the status that the client gets.
template <class Body>
arrow::Status StatusOf(const Body& body) {
  try {
    body();
    return {};
  } catch (const Declined& busy) {
    return flight::MakeFlightError(flight::FlightStatusCode::Unavailable, busy.what(), kBusyDetail);
  } catch (const std::exception&) {
    // A status travels in headers, whose size gRPC limits.
    constexpr size_t kLongestMessage = 600;
    const arrow::Status status = StatusOfException();
    return {status.code(), status.message().substr(0, kLongestMessage)};
  }
}

// Flight pulls a batch when the client has room for it.
class ReplyReader : public arrow::RecordBatchReader {
 public:
  ReplyReader(Reply reply, const flight::ServerCallContext& call)
      : slot_(std::move(reply.slot)), reply_(std::move(reply)), call_(call) {}

  ArrowSchema schema() const override { return reply_.schema; }
  arrow::Status ReadNext(ArrowBatch* batch) override {
    // This ends a plan whose client has gone, even if it has had nothing to send so far.
    const InterruptScope interrupts([this] {
      if (call_.is_cancelled()) Fail(Fault::kIo, "the call was cancelled");
    });
    return StatusOf([&] { *batch = reply_.batches->Next().value_or(nullptr); });
  }

 private:
  std::shared_ptr<void> slot_;  // It comes first so that it is released last.
  Reply reply_;
  const flight::ServerCallContext& call_;
};

}  // namespace

class Server::Service : public flight::FlightServerBase {
 public:
  Service(TableLocations locations, int max_plans)
      : tables_(std::move(locations)), slots_(max_plans) {}

  arrow::Status ListActions(const flight::ServerCallContext& /*call*/,
                            std::vector<flight::ActionType>* actions) override {
    *actions = {{kCatalogAction, "the protocol's version, and each table's fragments"}};
    return {};
  }

  arrow::Status DoAction(const flight::ServerCallContext& /*call*/, const flight::Action& action,
                         std::unique_ptr<flight::ResultStream>* result) override {
    return StatusOf([&] {
      if (action.type != kCatalogAction) Fail(Fault::kQuery, "unknown action '", action.type, "'");
      std::vector<flight::Result> entries;
      entries.emplace_back(arrow::Buffer::FromString(OwnIdentity()));
      for (const StoredFilesPtr& files : tables_.Refresh()) {
        entries.emplace_back(arrow::Buffer::FromString(EncodeTable(files->info())));
      }
      *result = std::make_unique<flight::SimpleResultStream>(std::move(entries));
    });
  }

  arrow::Status ListFlights(const flight::ServerCallContext& /*call*/,
                            const flight::Criteria* /*any*/,
                            std::unique_ptr<flight::FlightListing>* listing) override {
    return StatusOf([&] {
      std::vector<flight::FlightInfo> flights;
      for (const StoredFilesPtr& files : tables_.Refresh()) {
        flights.push_back(WholeTable(files->info()));
      }
      *listing = std::make_unique<flight::SimpleFlightListing>(std::move(flights));
    });
  }

  arrow::Status GetFlightInfo(const flight::ServerCallContext& /*call*/,
                              const flight::FlightDescriptor& descriptor,
                              std::unique_ptr<flight::FlightInfo>* info) override {
    return StatusOf([&] {
      const bool is_table = descriptor.type == flight::FlightDescriptor::PATH;
      *info = std::make_unique<flight::FlightInfo>(
          is_table
              ? WholeTable(tables_.Find(JoinText(descriptor.path, "."))->info())
              : FlightInfoFor(*SchemaOfPlan(descriptor.cmd, tables_), descriptor, descriptor.cmd));
    });
  }

  arrow::Status DoGet(const flight::ServerCallContext& call, const flight::Ticket& ticket,
                      std::unique_ptr<flight::FlightDataStream>* stream) override {
    return StatusOf([&] {
      *stream = std::make_unique<flight::RecordBatchStream>(
          std::make_shared<ReplyReader>(ReplyTo(ticket.ticket, tables_, slots_), call));
    });
  }

 private:
  static flight::FlightInfo FlightInfoFor(const arrow::Schema& schema,
                                          const flight::FlightDescriptor& what,
                                          std::string ticket) {
    flight::FlightEndpoint here;
    here.ticket.ticket = std::move(ticket);
    return Unwrap(flight::FlightInfo::Make(schema, what, {here}, -1, -1));
  }

  static flight::FlightInfo WholeTable(const TableInfo& table) {
    return FlightInfoFor(*ExportSchema(*table.schema), flight::FlightDescriptor::Path({table.name}),
                         EncodeRequest({Request::Kind::kArrow, table.name, table.id}));
  }

  ServedTables tables_;
  PlanSlots slots_;
};

Server::Server(const TableLocations& tables, const std::string& host, int port,
               const Credentials& credentials, int max_plans, int timeout) {
  CheckTimeout(timeout);
  if (credentials.token.empty()) {
    Fail(Fault::kQuery, "a storage server needs a token in TAMMAR_TOKEN");
  }
  service_ = std::make_unique<Service>(tables, max_plans);
  location_ = (credentials.certificate.empty() ? "grpc://" : "grpc+tls://") +
              StartFlightServer(*service_, host, port, credentials);
  DropSilentPeers(service_->port(), timeout);
}

Server::~Server() {
  const auto now = std::chrono::system_clock::now();
  std::ignore = service_->Shutdown(&now);
}

}  // namespace tammar::internal::storage

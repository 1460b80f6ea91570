// A Flight server whose answers come from a Python object: see python/tammar/_flight_sql. PyArrow's
// own server sends Python's traceback with each error, and cannot stop while a client does not
// read.
#include <arrow/array/util.h>
#include <arrow/flight/server_auth.h>
#include <arrow/ipc/options.h>
#include <arrow/table.h>
#include <arrow/util/align_util.h>
#include <arrow/util/byte_size.h>

#include <deque>

#include "bindings/convert.h"
#include "net/accepted_connection.h"
#include "storage/flight_access.h"

namespace tammar::bindings {
namespace {

namespace flight = arrow::flight;

using FlightCall = flight::ServerCallContext;
using RecordBatchPtr = std::shared_ptr<arrow::RecordBatch>;

// `code` is one of gRPC's names.
arrow::Status FlightStatus(const std::string& code, const std::string& message) {
  using enum flight::FlightStatusCode;
  if (code == "INVALID_ARGUMENT") return arrow::Status::Invalid(message);
  if (code == "NOT_FOUND") return arrow::Status::KeyError(message);
  if (code == "UNIMPLEMENTED") return arrow::Status::NotImplemented(message);
  static const std::map<std::string, flight::FlightStatusCode> kCodes = {
      {"CANCELLED", Cancelled},     {"DEADLINE_EXCEEDED", TimedOut},
      {"INTERNAL", Internal},       {"UNAUTHENTICATED", Unauthenticated},
      {"UNAVAILABLE", Unavailable}, {"UNKNOWN", Failed}};
  return flight::MakeFlightError(kCodes.at(code), message);
}

// Wraps the Python object. A FlightCall that is passed to it lives until that call's reply has
// ended.
class FlightHandler {
 public:
  FlightHandler() = default;
  explicit FlightHandler(nb::handle handler) : handler_(nb::borrow(handler)) {}

  // The caller holds the GIL.
  template <class... Args>
  nb::object Call(const char* method, const FlightCall& call, const Args&... args) const {
    return handler_.attr(method)(nb::cast(&call, nb::rv_policy::reference), args...);
  }

  // Runs `body` with the GIL. The handler's `status_of` turns a Python exception into the client's
  // error.
  template <class Body>
  arrow::Status Answer(const Body& body) const try {
    const WithGil gil;
    try {
      body();
      return {};
    } catch (const nb::python_error& error) {
      const auto [code, message] =
          nb::cast<std::pair<std::string, std::string>>(handler_.attr("status_of")(error.value()));
      return FlightStatus(code, message);
    }
  } catch (const std::exception&) {
    return FlightStatus("INTERNAL", "the server could not answer");
  }

 private:
  nb::object handler_;
};

// Flight asks this to authenticate each call, before the call's own method runs.
class FlightAuthenticator : public flight::ServerAuthHandler {
 public:
  explicit FlightAuthenticator(const FlightHandler& handler) : handler_(handler) {}

  arrow::Status Authenticate(const FlightCall& call, flight::ServerAuthSender* /*outgoing*/,
                             flight::ServerAuthReader* /*incoming*/) override {
    return handler_.Answer([&] {
      call.AddHeader(kHeader, nb::cast<std::string>(handler_.Call("handshake", call, Of(call))));
    });
  }

  arrow::Status IsValid(const FlightCall& call, const std::string& /*token*/,
                        std::string* identity) override {
    return handler_.Answer(
        [&] { *identity = nb::cast<std::string>(handler_.Call("identify", call, Of(call))); });
  }

 private:
  static constexpr const char* kHeader = "authorization";

  static nb::bytes Of(const FlightCall& call) {
    const auto header = call.incoming_headers().find(kHeader);
    return ToPythonBytes(header == call.incoming_headers().end() ? "" : header->second);
  }

  const FlightHandler& handler_;
};

// Reads a Python generator of at least one table. Flight asks when the client has room for more.
class FlightRows : public arrow::RecordBatchReader {
 public:
  // The caller holds the GIL.
  FlightRows(const FlightHandler& handler, nb::object tables)
      : handler_(handler), tables_(std::move(tables)) {
    schema_ = Fetch()->schema();
  }
  FlightRows(const FlightRows&) = delete;
  FlightRows& operator=(const FlightRows&) = delete;
  ~FlightRows() override {
    std::ignore = handler_.Answer([&] { nb::steal(tables_.release()).attr("close")(); });
  }

  std::shared_ptr<arrow::Schema> schema() const override { return schema_; }

  arrow::Status ReadNext(RecordBatchPtr* batch) override {
    while (waiting_.empty() && !has_ended_) {
      ARROW_RETURN_NOT_OK(handler_.Answer([&] { has_ended_ = Fetch() == nullptr; }));
    }
    *batch = nullptr;
    if (waiting_.empty()) return {};
    // By default, gRPC's clients refuse a message of more than 4 MiB.
    constexpr int64_t kMessageBytes = 2 << 20;
    *batch = std::move(waiting_.front());
    waiting_.pop_front();
    while ((*batch)->num_rows() > 1 &&
           arrow::util::ReferencedBufferSize(**batch).ValueOr(0) > kMessageBytes) {
      const int64_t half = (*batch)->num_rows() / 2;
      waiting_.push_front((*batch)->Slice(half));
      *batch = (*batch)->Slice(0, half);
    }
    return {};
  }

 private:
  // Queues the batches of the generator's next table, and returns that table, or null at the end.
  ArrowTable Fetch() {
    const nb::object next = nb::module_::import_("builtins").attr("next");
    auto table = nb::cast<ArrowTable>(next(tables_, nb::none()));
    if (!table) return nullptr;
    for (RecordBatchPtr& batch :
         internal::Unwrap(arrow::TableBatchReader(table).ToRecordBatches())) {
      waiting_.push_back(std::move(batch));
    }
    return table;
  }

  const FlightHandler& handler_;
  nb::object tables_;
  std::shared_ptr<arrow::Schema> schema_;
  std::deque<RecordBatchPtr> waiting_;
  bool has_ended_ = false;
};

// Returns null if the client has sent no schema. The engine trusts its inputs, so they are
// validated here.
arrow::Result<ArrowTable> ReadUpload(flight::FlightMessageReader& reader, int64_t max_bytes) {
  const auto schema = reader.GetSchema();
  if (!schema.ok()) return nullptr;
  arrow::RecordBatchVector batches;
  int64_t bytes = 0;
  while (true) {
    ARROW_ASSIGN_OR_RAISE(flight::FlightStreamChunk chunk, reader.Next());
    if (!chunk.data && !chunk.app_metadata) {
      return arrow::Table::FromRecordBatches(*schema, batches);
    }
    if (!chunk.data) continue;
    bytes += arrow::util::TotalBufferSize(*chunk.data);
    if (bytes > max_bytes) {
      return arrow::Status::Invalid("a call can upload at most ", max_bytes, " bytes");
    }
    ARROW_ASSIGN_OR_RAISE(RecordBatchPtr aligned,
                          arrow::util::EnsureAlignment(chunk.data, arrow::util::kValueAlignment,
                                                       arrow::default_memory_pool()));
    ARROW_RETURN_NOT_OK(aligned->ValidateFull());
    batches.push_back(std::move(aligned));
  }
}

class FlightService : public flight::FlightServerBase {
 public:
  explicit FlightService(int64_t upload_bytes) : upload_bytes_(upload_bytes) {}

  // The caller of Start and Stop holds the GIL. They release it, because the server's calls need
  // it.
  std::string Start(nb::handle handler, const std::string& host, int port, const Credentials& tls,
                    int timeout) {
    handler_ = FlightHandler(handler);
    const WithoutGil released;
    std::string address = internal::StartFlightServer(
        *this, host, port, tls, std::make_shared<FlightAuthenticator>(handler_));
    internal::DropSilentPeers(this->port(), timeout);
    return address;
  }

  // Cancels the calls, waits for them, and lets go of the handler.
  void Stop() {
    {
      const WithoutGil released;
      const auto now = std::chrono::system_clock::now();
      std::ignore = Shutdown(&now);
    }
    handler_ = {};
  }

  arrow::Status ListActions(const FlightCall& call,
                            std::vector<flight::ActionType>* actions) override {
    return handler_.Answer([&] {
      for (const std::string& name : nb::cast<Names>(handler_.Call("actions", call))) {
        actions->emplace_back(name, "");
      }
    });
  }

  arrow::Status DoAction(const FlightCall& call, const flight::Action& action,
                         std::unique_ptr<flight::ResultStream>* stream) override {
    return handler_.Answer([&] {
      const nb::bytes body = ToPythonBytes(action.body ? action.body->ToString() : "");
      std::vector<flight::Result> results;
      for (const nb::handle result :
           handler_.Call("do_action", call, ToPythonBytes(action.type), body)) {
        results.emplace_back(arrow::Buffer::FromString(FromPythonBytes(result)));
      }
      *stream = std::make_unique<flight::SimpleResultStream>(std::move(results));
    });
  }

  arrow::Status GetSchema(const FlightCall& call, const flight::FlightDescriptor& descriptor,
                          std::unique_ptr<flight::SchemaResult>* result) override {
    return handler_.Answer([&] {
      const nb::object schema = handler_.Call("get_schema", call, ToPythonBytes(descriptor.cmd));
      *result = std::make_unique<flight::SchemaResult>(FromPythonBytes(schema));
    });
  }

  arrow::Status GetFlightInfo(const FlightCall& call, const flight::FlightDescriptor& descriptor,
                              std::unique_ptr<flight::FlightInfo>* info) override {
    return handler_.Answer([&] {
      const nb::object offer =
          handler_.Call("get_flight_info", call, ToPythonBytes(descriptor.cmd));
      flight::FlightEndpoint here;
      here.ticket.ticket = FromPythonBytes(offer[1]);
      *info = std::make_unique<flight::FlightInfo>(
          flight::FlightInfo::Data{FromPythonBytes(offer[0]), descriptor, {here}, -1, -1});
    });
  }

  arrow::Status DoGet(const FlightCall& call, const flight::Ticket& ticket,
                      std::unique_ptr<flight::FlightDataStream>* stream) override {
    return handler_.Answer([&] {
      *stream = std::make_unique<flight::RecordBatchStream>(std::make_shared<FlightRows>(
          handler_, handler_.Call("do_get", call, ToPythonBytes(ticket.ticket))));
    });
  }

  arrow::Status DoPut(const FlightCall& call, std::unique_ptr<flight::FlightMessageReader> reader,
                      std::unique_ptr<flight::FlightMetadataWriter> writer) override {
    ARROW_ASSIGN_OR_RAISE(const ArrowTable rows, ReadUpload(*reader, upload_bytes_));
    // To the reader, an upload that was cut short ends just like a complete one.
    if (call.is_cancelled()) return FlightStatus("CANCELLED", "the call was cancelled");
    std::string answer;
    ARROW_RETURN_NOT_OK(handler_.Answer([&] {
      answer = FromPythonBytes(
          handler_.Call("do_put", call, ToPythonBytes(reader->descriptor().cmd), rows));
    }));
    return writer->WriteMetadata(arrow::Buffer(answer));
  }

 private:
  FlightHandler handler_;
  const int64_t upload_bytes_;
};

}  // namespace

void BindFlightServer(nb::module_& module) {
  nb::class_<FlightCall>(module, "FlightCall")
      .def("identity", &FlightCall::peer_identity)
      .def("peer", &FlightCall::peer)
      .def("is_cancelled", &FlightCall::is_cancelled);
  nb::class_<internal::AcceptedConnection>(module, "AcceptedConnection")
      .def_static("find", &internal::AcceptedConnection::Find, Waits())
      .def("is_open", &internal::AcceptedConnection::IsOpen);
  nb::class_<FlightService>(module, "FlightService")
      .def(nb::init<int64_t>())
      .def("start", &FlightService::Start)
      .def("port", [](const FlightService& service) { return service.port(); })
      .def("stop", &FlightService::Stop);
}

}  // namespace tammar::bindings

#include "cluster/worker.h"

#include "cluster/dataset_store.h"
#include "cluster/worker_query.h"
#include "core/source_digest.h"
#include "net/certificate.h"

namespace tammar::internal {

std::string BuildName() { return Cat(TAMMAR_VERSION, '+', SourceDigest()); }

// Once it listens, only the network's thread uses it.
class Worker::State : public std::enable_shared_from_this<State> {
 public:
  explicit State(const Options& options)
      : hello_{options.threads, options.memory_limit},
        network_(std::make_shared<Network>(options.credentials, /*gives_up_on_silence=*/true)),
        compute_threads_(ThreadPool::Compute(), options.threads) {
    ThreadPool::Compute().set_size(options.threads);
    heartbeats_.Repeat(kHeartbeatInterval, [] {
      ThreadPool::Io().CheckForStarvation();
      return true;
    });
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    while (!sessions_.empty()) EndSession(*sessions_.begin());
  }

  std::string Listen(const std::string& host) {
    const auto accept = [weak = weak_from_this()](const std::shared_ptr<PacketStream>& stream,
                                                  const Packet& first) {
      const std::shared_ptr<State> self = weak.lock();
      if (!self) Fail(Fault::kIo, "this worker has stopped");
      return std::visit([&](const auto& request) { return self->Serve(request, stream); },
                        FromPacket<StreamRequest>(first));
    };
    std::string address = network_->Listen(host, accept);
    DatasetStore::Here().Attach(address, network_);
    return address;
  }

 private:
  // What one driver has here.
  struct DriverSession {
    std::shared_ptr<PacketStream> stream;
    std::set<QueryId> queries;
    std::set<DatasetId> datasets;
  };
  using SessionPtr = std::shared_ptr<DriverSession>;

  static StreamCallbacks Serve(const FetchBatch& wanted,
                               const std::shared_ptr<PacketStream>& stream) {
    stream->Send({DatasetStore::Here().Answer(wanted)});
    return {};
  }

  StreamCallbacks Serve(const Subscribe& request, const std::shared_ptr<PacketStream>& stream) {
    const auto query = queries_.find(request.query);
    const auto store = query != queries_.end() ? query->second->StoreOf(request.producer) : nullptr;
    if (!store) Fail(Fault::kIo, "this worker does not run that fragment of that query");
    return store->Serve(request, stream);
  }

  StreamCallbacks Serve(const Control& control, const std::shared_ptr<PacketStream>& stream) {
    if (control.build != BuildName()) {
      Fail(Fault::kQuery, "the worker has Tammar ", BuildName(), ", and the driver another build");
    }
    const auto session = std::make_shared<DriverSession>(DriverSession{stream});
    sessions_.insert(session);
    stream->Send({ToPacket(ToDriver(hello_))});
    heartbeats_.Repeat(kHeartbeatInterval, [stream, weak = std::weak_ptr(session)] {
      stream->Send({ToPacket(ToDriver(Heartbeat{}))});
      return !weak.expired();
    });
    const auto execute = [weak = weak_from_this(), session](const Packet& packet) {
      const std::shared_ptr<State> self = weak.lock();
      if (!self) return;
      std::visit([&](auto message) { self->Execute(std::move(message), *session); },
                 FromPacket<ToWorker>(packet));
    };
    const auto end_session = [weak = weak_from_this(), session](const std::string& /*reason*/) {
      if (const std::shared_ptr<State> self = weak.lock()) self->EndSession(session);
    };
    return {execute, end_session};
  }

  // The set may hold the caller's pointer, so this takes a copy.
  void EndSession(SessionPtr session) {  // NOLINT(performance-*)
    session->stream->End("the worker has stopped");
    while (!session->queries.empty()) Execute(ForQuery{*session->queries.begin(), End{}}, *session);
    for (const DatasetId dataset : session->datasets) DatasetStore::Here().Forget(dataset);
    sessions_.erase(session);
  }

  static void Execute(ForgetDataset forget, DriverSession& session) {
    session.datasets.erase(forget.dataset);
    DatasetStore::Here().Forget(forget.dataset);
  }

  void Execute(ForQuery message, DriverSession& session) {
    const QueryId id = message.query;
    const auto* prepare = std::get_if<Prepare>(&message.command);
    if (prepare != nullptr && !queries_.contains(id)) StartQuery(id, *prepare, session);
    if (!session.queries.contains(id)) return;
    const std::shared_ptr<WorkerQuery> query = queries_.at(id);
    if (std::holds_alternative<End>(message.command)) {
      session.queries.erase(id);
      queries_.erase(id);
    }
    query->Post(std::move(message.command));
  }

  void StartQuery(QueryId id, const Prepare& prepare, DriverSession& session) {
    session.queries.insert(id);
    if (prepare.stored != 0) {
      session.datasets.insert(prepare.stored);
      DatasetStore::Here().Open(prepare.stored);
    }
    const auto report = [id, stream = session.stream](Report made) {
      stream->Send({ToPacket(ToDriver(OfQuery{id, std::move(made)}))});
    };
    queries_[id] =
        WorkerQuery::Start({.id = id, .network = network_, .report = report}, io_threads_);
  }

  static constexpr std::chrono::milliseconds kHeartbeatInterval{100};
  // With two, a query that is slow to load its code does not hold up the others.
  static constexpr int kIoThreads = 2;

  const Hello hello_;
  const std::shared_ptr<Network> network_;
  // Heartbeats have a thread of their own, since the network's may wait for a slow disk.
  EventLoop heartbeats_;
  const ThreadPool::Group compute_threads_;
  const std::shared_ptr<ThreadPool::Group> io_threads_ =
      std::make_shared<ThreadPool::Group>(ThreadPool::Io(), kIoThreads);
  std::set<SessionPtr> sessions_;
  std::map<QueryId, std::shared_ptr<WorkerQuery>> queries_;
};

Worker::Worker(const Options& options) {
  if (options.credentials.token.empty()) Fail(Fault::kQuery, "a worker needs a token");
  if (options.credentials.certificate.empty() && !IsLoopback(options.host)) {
    Fail(Fault::kQuery, "a worker on ", options.host, " needs TLS; use Credentials::Make");
  }
  state_ = std::make_shared<State>(options);
  address_ = state_->Listen(options.host);
}

Worker::~Worker() = default;

}  // namespace tammar::internal

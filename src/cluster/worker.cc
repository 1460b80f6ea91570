#include "cluster/worker.h"

#include "cluster/stored_pieces.h"
#include "cluster/worker_query.h"

namespace tammar::internal {

std::string BuildName() { return TAMMAR_VERSION; }

class Worker::State : public std::enable_shared_from_this<State> {
 public:
  explicit State(const Options& options)
      : hello_{options.threads, options.memory_limit},
        network_(std::make_shared<Network>(options.credentials)),
        compute_threads_(ThreadPool::Compute(), options.threads) {
    ThreadPool::Compute().set_size(options.threads);
    constexpr std::chrono::milliseconds kTick{200};
    network_->loop().Repeat(kTick, [] {
      ThreadPool::Io().CheckForStarvation();
      return true;
    });
  }

  void ListenToPeers(const std::string& host) {
    const auto accept = [weak = weak_from_this()](const std::shared_ptr<PacketStream>& stream,
                                                  const Packet& first) {
      const std::shared_ptr<State> self = weak.lock();
      if (!self) Fail(Fault::kIo, "this worker has stopped");
      return std::visit([&](const auto& request) { return self->Serve(request, stream); },
                        FromBytes<PeerRequest>(first.head));
    };
    hello_.exchange_address = network_->Listen(host, accept);
    StoredPieces::Here().Attach(hello_.exchange_address, network_);
  }

  void ServeDriver(Link& link) {
    const std::optional<Received> first = link.Receive();
    if (first) Serve(FromBytes<Control>(first->bytes), link);
  }

 private:
  // What one driver has here.
  struct Tenant {
    std::shared_ptr<Mailbox<ToDriver>> outbox = std::make_shared<Mailbox<ToDriver>>();
    std::set<QueryId> queries;
    std::set<DatasetId> datasets;
    std::map<uint64_t, std::shared_ptr<MemoryBudget>> budgets;

    std::shared_ptr<MemoryBudget> BudgetFor(const Prepare& prepare) {
      std::erase_if(budgets, [](const auto& entry) { return entry.second.use_count() == 1; });
      return budgets.try_emplace(prepare.budget, std::make_shared<MemoryBudget>(0)).first->second;
    }
  };

  static StreamCallbacks Serve(const FetchBatch& wanted,
                               const std::shared_ptr<PacketStream>& stream) {
    stream->Send({StoredPieces::Here().Answer(wanted)});
    return {};
  }

  StreamCallbacks Serve(const Subscribe& request, const std::shared_ptr<PacketStream>& stream) {
    const std::shared_ptr<WorkerQuery> query = Find(request.query);
    const std::shared_ptr<OutputStore> store = query ? query->StoreOf(request.producer) : nullptr;
    if (!store) Fail(Fault::kIo, "this worker does not run that part of that query");
    return store->Serve(request, stream);
  }

  void Serve(const Control& control, Link& link) {
    if (control.build != BuildName()) {
      Fail(Fault::kQuery, "the worker has Tammar ", BuildName(),
           ", and the driver another version");
    }
    Tenant tenant;
    tenant.outbox->Post(hello_);
    const std::jthread sending([&link, &outbox = *tenant.outbox] {
      constexpr std::chrono::milliseconds kHeartbeatInterval{100};
      while (!outbox.is_closed()) {
        if (!link.Send(ToLinkMessage(outbox.Take(kHeartbeatInterval).value_or(Heartbeat{}))))
          return;
      }
    });
    try {
      while (const std::optional<Received> message = link.Receive()) {
        auto decoded = FromBytes<ToWorker>(message->bytes);
        std::visit([&](auto& held) { Follow(std::move(held), tenant); }, decoded);
      }
    } catch (...) {
      Evict(tenant);
      throw;
    }
    Evict(tenant);
  }

  void Evict(Tenant& tenant) {
    tenant.outbox->Close();
    while (!tenant.queries.empty()) Follow(ForQuery{*tenant.queries.begin(), End{}}, tenant);
    for (const DatasetId dataset : tenant.datasets) StoredPieces::Here().Forget(dataset);
  }

  static void Follow(ForgetDataset forget, Tenant& tenant) {
    tenant.datasets.erase(forget.dataset);
    StoredPieces::Here().Forget(forget.dataset);
  }

  void Follow(ForQuery message, Tenant& tenant) {
    const QueryId id = message.query;
    const std::scoped_lock lock(mutex_);
    const auto* prepare = std::get_if<Prepare>(&message.order);
    if (prepare != nullptr && !queries_.contains(id)) {
      tenant.queries.insert(id);
      if (prepare->stored != 0) {
        tenant.datasets.insert(prepare->stored);
        StoredPieces::Here().Open(prepare->stored);
      }
      const auto report = [id, outbox = tenant.outbox](Report made) {
        outbox->Post(OfQuery{id, std::move(made)});
      };
      queries_[id] = WorkerQuery::Start(
          {.id = id, .memory = tenant.BudgetFor(*prepare), .network = network_, .report = report},
          io_threads_);
    }
    if (!tenant.queries.contains(id)) return;
    const std::shared_ptr<WorkerQuery> query = queries_.at(id);
    if (std::holds_alternative<End>(message.order)) {
      tenant.queries.erase(id);
      queries_.erase(id);
    }
    query->Post(std::move(message.order));
  }

  std::shared_ptr<WorkerQuery> Find(QueryId id) {
    const std::scoped_lock lock(mutex_);
    const auto found = queries_.find(id);
    return found == queries_.end() ? nullptr : found->second;
  }

  // With two, a query that is slow to load its code does not hold up the others.
  static constexpr int kIoThreads = 2;

  Hello hello_;
  const std::shared_ptr<Network> network_;
  const ThreadPool::Group compute_threads_;
  const std::shared_ptr<ThreadPool::Group> io_threads_ =
      std::make_shared<ThreadPool::Group>(ThreadPool::Io(), kIoThreads);
  std::mutex mutex_;
  std::map<QueryId, std::shared_ptr<WorkerQuery>> queries_;
};

Worker::Worker(const Options& options) {
  if (options.credentials.token.empty()) Fail(Fault::kQuery, "a worker needs a token");
  state_ = std::make_shared<State>(options);
  state_->ListenToPeers(options.host);
  listener_ =
      std::make_unique<Listener>(options.host, /*port=*/0, options.credentials,
                                 [state = state_](Link& link) { state->ServeDriver(link); });
}

Worker::~Worker() = default;

}  // namespace tammar::internal

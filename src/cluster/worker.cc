#include "cluster/worker.h"

#include "cluster/stored_pieces.h"
#include "cluster/worker_query.h"

namespace tammar::internal {

std::string BuildName() { return TAMMAR_VERSION; }

class Worker::State {
 public:
  explicit State(const Options& options)
      : hello_{options.threads, options.memory_limit},
        memory_(std::make_shared<MemoryBudget>(options.memory_limit)),
        dialer_(std::make_shared<Dialer>(options.credentials)) {}

  const std::shared_ptr<Dialer>& dialer() const { return dialer_; }

  void Serve(Link& link) {
    const std::optional<Received> first = link.Receive();
    if (!first) return;
    std::visit([&](const auto& opening) { Serve(opening, link); },
               FromBytes<Opening>(first->bytes));
  }

 private:
  // What one driver has here.
  struct Tenant {
    std::shared_ptr<Mailbox<ToDriver>> outbox = std::make_shared<Mailbox<ToDriver>>();
    std::set<QueryId> queries;
    std::set<DatasetId> datasets;
  };

  static void Serve(const FetchBatch& wanted, Link& link) {
    link.Send(ToBytes(StoredPieces::Here().Get(wanted)));
  }

  void Serve(const Subscribe& request, Link& link) {
    const std::shared_ptr<WorkerQuery> query = Find(request.query);
    const std::shared_ptr<OutputStore> store = query ? query->StoreOf(request.producer) : nullptr;
    if (!store) Fail(Fault::kIo, "this worker does not run that part of that query");
    store->Serve(request, link);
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
        if (!link.Send(ToBytes(outbox.Take(kHeartbeatInterval).value_or(Heartbeat{})))) return;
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
    if (std::holds_alternative<Prepare>(message.order) && !queries_.contains(id)) {
      tenant.queries.insert(id);
      queries_[id] = WorkerQuery::Start({.id = id,
                                         .memory = memory_,
                                         .slots = slots_,
                                         .dialer = dialer_,
                                         .report = [id, outbox = tenant.outbox](Report r) {
                                           outbox->Post(OfQuery{id, std::move(r)});
                                         }});
    }
    if (!tenant.queries.contains(id)) return;
    const std::shared_ptr<WorkerQuery> query = queries_.at(id);
    if (const auto* end = std::get_if<End>(&message.order)) {
      if (end->stored != 0) tenant.datasets.insert(end->stored);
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

  const Hello hello_;
  const std::shared_ptr<MemoryBudget> memory_;
  const std::shared_ptr<ComputeSlots> slots_ = std::make_shared<ComputeSlots>();
  const std::shared_ptr<Dialer> dialer_;
  std::mutex mutex_;
  std::map<QueryId, std::shared_ptr<WorkerQuery>> queries_;
};

Worker::Worker(const Options& options)
    : state_(std::make_shared<State>(options)),
      listener_(std::make_unique<Listener>(options.host, options.port, options.credentials,
                                           [state = state_](Link& link) { state->Serve(link); })) {
  StoredPieces::Here().Attach(address(), state_->dialer());
}

Worker::~Worker() = default;

}  // namespace tammar::internal

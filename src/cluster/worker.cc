#include "cluster/worker.h"

#include "cluster/stored_pieces.h"
#include "cluster/worker_query.h"

namespace tammar::internal {

std::string BuildName() { return TAMMAR_VERSION; }

class Worker::State {
 public:
  explicit State(const Options& options)
      : hello_{options.threads, options.memory_limit},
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
    std::map<uint64_t, std::shared_ptr<MemoryBudget>> budgets;

    std::shared_ptr<MemoryBudget> BudgetFor(const Prepare& prepare) {
      std::erase_if(budgets, [](const auto& entry) { return entry.second.use_count() == 1; });
      return budgets.try_emplace(prepare.budget, std::make_shared<MemoryBudget>(0)).first->second;
    }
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
    const auto* prepare = std::get_if<Prepare>(&message.order);
    if (prepare != nullptr && !queries_.contains(id)) {
      tenant.queries.insert(id);
      if (prepare->stored != 0) {
        tenant.datasets.insert(prepare->stored);
        StoredPieces::Here().Open(prepare->stored);
      }
      queries_[id] = WorkerQuery::Start({.id = id,
                                         .memory = tenant.BudgetFor(*prepare),
                                         .slots = std::make_shared<ComputeSlots>(),
                                         .dialer = dialer_,
                                         .report = [id, outbox = tenant.outbox](Report r) {
                                           outbox->Post(OfQuery{id, std::move(r)});
                                         }});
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

  const Hello hello_;
  const std::shared_ptr<Dialer> dialer_;
  std::mutex mutex_;
  std::map<QueryId, std::shared_ptr<WorkerQuery>> queries_;
};

Worker::Worker(const Options& options)
    : state_(std::make_shared<State>(options)),
      listener_(std::make_unique<Listener>(options.host, /*port=*/0, options.credentials,
                                           [state = state_](Link& link) { state->Serve(link); })) {
  StoredPieces::Here().Attach(address(), state_->dialer());
}

Worker::~Worker() = default;

}  // namespace tammar::internal

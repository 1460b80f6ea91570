#include "cluster/fragment.h"

#include <algorithm>

namespace tammar::internal {

namespace {

// How many bytes of one lane may wait at its producer, and how many may be on their way. A consumer
// has a lane from every worker, so among many workers each gets less.
size_t WindowOf(const QueryScope& scope) {
  constexpr size_t kWorkersWithFullWindows = 16;
  const size_t full = scope.settings.queue_bytes;
  const auto shards = static_cast<size_t>(scope.graph->shards);
  if (shards <= kWorkersWithFullWindows) return full;
  return std::max<size_t>(1, full / shards * kWorkersWithFullWindows);
}

// What a fragment's scheduler sees of the other fragments and the coordinator.
class ClusterRemote final : public Remote {
 public:
  ClusterRemote(QueryScope scope, FragmentId fragment, std::vector<ChannelRange> hosted,
                std::shared_ptr<OutputStore> store, std::shared_ptr<Committer> committer)
      : scope_(std::move(scope)),
        fragment_(fragment),
        hosted_(std::move(hosted)),
        store_(std::move(store)),
        committer_(std::move(committer)) {}

  bool HasRoom(const RoutedOutput& routed) override {
    if (store_->HasRoom({routed.edge, routed.target}, routed.output.bytes)) return true;
    committer_->Hurry();
    return false;
  }

  void Send(RoutedOutput routed) override {
    // The ranges of a sort are consumed one worker after another. If their producers waited for
    // room, each could only begin to merge once the one before had finished.
    const bool never_waits = edges_[routed.edge].first->concatenates;
    const bool is_filling = store_->Add(std::move(routed), open_page(), never_waits);
    committer_->Request(is_filling ? Committer::Urgency::kNow : Committer::Urgency::kSoon);
  }

  void EndOutputs(ActorId actor) override {
    const uint64_t page = open_page();
    for (size_t edge = 0; edge < edges_.size(); ++edge) {
      const auto [spec, consumer] = edges_[edge];
      if (spec->source != actor || spec->is_paired) continue;
      const bool feeds_tasks = FeedsExtraTasks(*scope_.graph, *spec, consumer);
      for (int to = 0; to < scope_.graph->actors[consumer].channels; ++to) {
        if (hosted_[consumer].Has(to) && !feeds_tasks) continue;
        store_->End({edge, to}, hosted_[actor].first, page);
      }
    }
    Publish();
  }

  void AskForItems(ActorId actor) override { scope_.report(RequestItems{fragment_, actor}); }
  void Publish() override { committer_->Request(Committer::Urgency::kNow); }
  void NoteStep(bool is_replayed) override {
    if (scope_.note_step) scope_.note_step(is_replayed, [this] { committer_->CommitAndWait(); });
  }
  void NoteError(const std::exception_ptr& error) override { scope_.fail(fragment_, error); }

 private:
  uint64_t open_page() const { return committer_->journal()->open_page(); }

  const QueryScope scope_;
  const std::vector<std::pair<const Edge*, ActorId>> edges_ = scope_.graph->Edges();
  const FragmentId fragment_;
  const std::vector<ChannelRange> hosted_;
  const std::shared_ptr<OutputStore> store_;
  const std::shared_ptr<Committer> committer_;
};

}  // namespace

QueryFragment::QueryFragment(const QueryScope& scope, Launch launch)
    : place_(std::move(launch.fragment)), graph_(scope.graph), hosted_(graph_->actors.size()) {
  for (const ActorId id : place_.actors) hosted_.at(id) = graph_->ChannelsOf(id, place_.shard);
  // The store and the scheduler refer to each other, so this pointer is set once both exist.
  const auto weak_scheduler = std::make_shared<std::weak_ptr<Scheduler>>();
  store_ = std::make_shared<OutputStore>(scope.settings, WindowOf(scope), [weak_scheduler] {
    if (const auto scheduler = weak_scheduler->lock()) scheduler->NoteRoom();
  });
  committer_ = std::make_shared<Committer>(scope, place_.id, store_);
  scheduler_ = std::make_shared<Scheduler>(Scheduler::Setup{
      graph_, scope.settings, scope.memory, scope.settings.fault_tolerance, committer_->journal(),
      std::move(launch.replay),
      std::make_shared<ClusterRemote>(scope, place_.id, hosted_, store_, committer_), hosted_});
  *weak_scheduler = scheduler_;
  for (const auto& [actor, items] : launch.items) AddItems(actor, items);
  puller_ = std::make_shared<Puller>(scope, place_, WindowOf(scope), scheduler_);

  constexpr std::chrono::milliseconds kTick{100};
  scope.network->loop().Repeat(kTick, [weak_scheduler, weak_committer = std::weak_ptr(committer_),
                                       weak_puller = std::weak_ptr(puller_)] {
    const std::shared_ptr<Scheduler> scheduler = weak_scheduler->lock();
    const std::shared_ptr<Committer> committer = weak_committer.lock();
    if (!scheduler || !committer) return false;
    // Steps that made no output are committed too, so that the driver sees the progress.
    if (committer->journal()->has_entries()) committer->Request(Committer::Urgency::kSoon);
    scheduler->CheckForStall();
    if (const std::shared_ptr<Puller> puller = weak_puller.lock()) puller->CheckForSilence();
    return true;
  });
}

QueryFragment::~QueryFragment() { Stop(); }

Activity QueryFragment::Stop() {
  if (has_stopped_) return {};
  has_stopped_ = true;
  puller_->PullFrom({});
  committer_->Stop();
  prefetches_.Close({});
  scheduler_->Cancel(std::make_exception_ptr(Error(Fault::kResources, "the run was cancelled")));
  scheduler_->Stop(kStopTimeout);
  store_->Close();
  Activity activity = scheduler_->Measure();
  activity.KeepOnlyTotals();
  return activity;
}

// Tells the store which lanes of an outgoing edge have a live consumer. Extra tasks do not count,
// since they read the backups.
void QueryFragment::UpdateWantedLanes(const FragmentList& list, size_t edge, ActorId consumer) {
  std::vector<bool> has_owner(graph_->actors[consumer].channels);
  for (const FragmentPlacement& other : list.fragments) {
    if (other.id == place_.id || other.shard >= graph_->shards || !other.Has(consumer)) continue;
    const ChannelRange targets = graph_->ChannelsOf(consumer, other.shard);
    std::fill_n(has_owner.begin() + targets.first, targets.size(), true);
  }
  for (int target = 0; target < std::ssize(has_owner); ++target) {
    store_->SetWanted({edge, target}, has_owner[target]);
  }
}

// Adds the fragments that feed an incoming edge to `producers`.
void QueryFragment::AddProducers(const FragmentList& list, size_t edge, ActorId source,
                                 ActorId consumer,
                                 std::map<FragmentId, Puller::Producer>& producers) const {
  for (const FragmentPlacement& other : list.fragments) {
    if (other.id == place_.id || !other.Has(source)) continue;
    Puller::Producer& producer = producers[other.id];
    producer.address = other.address;
    for (int target = hosted_[consumer].first; target < hosted_[consumer].end; ++target) {
      const Lane lane{edge, graph_->HomeOf({consumer, target})};
      producer.lanes[lane] = graph_->ChannelsOf(source, other.shard);
    }
  }
}

void QueryFragment::Execute(const FragmentList& list) {
  const auto edges = graph_->Edges();
  std::map<FragmentId, Puller::Producer> producers;
  for (size_t edge = 0; edge < edges.size(); ++edge) {
    const auto [spec, consumer] = edges[edge];
    if (spec->is_paired) continue;
    if (hosted_[spec->source].size() > 0) UpdateWantedLanes(list, edge, consumer);
    if (hosted_[consumer].size() > 0) AddProducers(list, edge, spec->source, consumer, producers);
  }
  if (!has_started_) scheduler_->Start();
  has_started_ = true;
  scheduler_->NoteRoom();
  puller_->PullFrom(std::move(producers));
}

void QueryFragment::Execute(const Milestones& milestones) {
  for (const auto& [edge, schema] : milestones.types) scheduler_->SettleTypes(edge, schema);
  for (const auto& [exchange, plan] : milestones.plans) scheduler_->SetPlan(exchange, plan);
  for (const auto& [actor, tasks] : milestones.finished) scheduler_->NoteFinished(actor, tasks);
}

void QueryFragment::Execute(const Items& items) {
  if (items.fragment != place_.id) return;
  AddItems(items.actor, items.described);
  scheduler_->GrantItems(items.actor, items.items, items.are_last);
}

// Passes the items' descriptions to the scheduler, and starts their requests to storage.
void QueryFragment::AddItems(ActorId actor, const DescribedItems& items) {
  for (const auto& [number, item] : items) {
    const std::function<void()> prefetch = graph_->actors.at(actor).source->Prefetch(*item);
    if (!prefetch) continue;
    prefetches_.Post([prefetch] {
      try {
        prefetch();
      } catch (...) {  // NOLINT(bugprone-empty-catch): the reader tries again, and reports it.
      }
    });
  }
  scheduler_->DescribeItems(actor, items);
}

void QueryFragment::Execute(const Acknowledge& acknowledge) {
  if (acknowledge.fragment == place_.id) committer_->Acknowledge(acknowledge.page);
}

}  // namespace tammar::internal

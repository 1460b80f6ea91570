#include "cluster/part.h"

#include <algorithm>

namespace tammar::internal {

std::vector<std::pair<ActorId, ActorId>> EdgeEnds(const Graph& graph) {
  std::vector<std::pair<ActorId, ActorId>> ends;
  for (const auto& [edge, consumer] : graph.Edges()) ends.emplace_back(edge->source, consumer);
  return ends;
}

// The scheduler's way out. It commits the journal a page at a time, off the compute threads, and
// releases the outputs that a page covers once the coordinator has it.
class Part::Courier : public Outside {
 public:
  Courier(QueryScope scope, const PartPlace& place)
      : scope_(std::move(scope)), part_(place.id), hosted_(scope_.graph->actors.size()) {
    for (const ActorId id : place.actors)
      hosted_.at(id) = scope_.graph->ChannelsOf(id, place.shard);
  }

  void Attach(const std::weak_ptr<Scheduler>& scheduler) {
    store_ = std::make_shared<OutputStore>(scope_.settings, [scheduler] {
      if (const std::shared_ptr<Scheduler> alive = scheduler.lock()) alive->Poke();
    });
  }

  const std::vector<ChannelRange>& hosted() const { return hosted_; }
  const std::shared_ptr<Journal>& journal() const { return journal_; }
  const std::shared_ptr<OutputStore>& store() const { return store_; }

  bool HasRoom(const Parcel& parcel) override {
    if (store_->HasRoom({parcel.edge, parcel.target}, parcel.output.bytes)) return true;
    if (has_unpublished_) Want(Urgency::kNow);
    return false;
  }

  void Send(Parcel parcel) override {
    const bool is_filling = store_->Add(std::move(parcel), journal_->open_page());
    has_unpublished_ = true;
    Want(is_filling ? Urgency::kNow : Urgency::kSoon);
  }

  void EndOutputs(ActorId actor) override {
    for (size_t edge = 0; edge < ends_.size(); ++edge) {
      const auto [source, consumer] = ends_[edge];
      for (int to = 0; source == actor && to < scope_.graph->actors[consumer].channels; ++to) {
        if (hosted_[consumer].Has(to)) continue;
        store_->End({edge, to}, hosted_[actor].first, journal_->open_page());
      }
    }
    Want(Urgency::kNow);
  }

  void AskForItems(ActorId actor) override { scope_.report(WantItems{part_, actor}); }
  void Publish() override { Want(Urgency::kSoon); }
  void NoteStep(bool is_replayed) override {
    if (scope_.note_step) scope_.note_step(is_replayed, [this] { AwaitCommit(); });
  }
  void NoteError(const std::exception_ptr& error) override { scope_.fail(part_, error); }

  void Acknowledge(uint64_t page) {
    store_->Release(page);
    const std::scoped_lock lock(mutex_);
    acknowledged_ = page;
    changed_.notify_all();
  }

  void CommitUntil(const std::stop_token& stop) {
    // A commit and its shipment cost as much as many thousand rows, so outputs wait a little for
    // company.
    constexpr std::chrono::milliseconds kLinger{25};
    constexpr std::chrono::milliseconds kLongestSilence{100};
    std::unique_lock lock(mutex_);
    while (!stop.stop_requested()) {
      changed_.wait_for(lock, stop, kLongestSilence, [this] { return wanted_ != Urgency::kNone; });
      if (wanted_ == Urgency::kNone && !journal_->has_entries()) continue;
      changed_.wait_for(lock, stop, kLinger, [this] { return wanted_ == Urgency::kNow; });
      wanted_ = Urgency::kNone;
      has_unpublished_ = false;
      JournalPage page = journal_->TurnPage();
      const uint64_t number = page.number;
      const bool is_blank = page.is_blank();
      lock.unlock();
      if (!is_blank) scope_.report(Commit{part_, std::move(page)});
      if (is_blank || !scope_.settings.fault_tolerance) Acknowledge(number);
      lock.lock();
      changed_.wait(lock, stop, [&] { return acknowledged_ >= number; });
    }
    acknowledged_ = UINT64_MAX;  // Nobody may wait for a page that will never go.
    changed_.notify_all();
  }

 private:
  enum class Urgency : uint8_t { kNone, kSoon, kNow };

  void Want(Urgency urgency) {
    const std::scoped_lock lock(mutex_);
    if (urgency <= wanted_) return;
    wanted_ = urgency;
    changed_.notify_all();
  }

  void AwaitCommit() {
    const uint64_t page = journal_->open_page();
    Want(Urgency::kNow);
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return acknowledged_ >= page; });
  }

  const QueryScope scope_;
  const std::vector<std::pair<ActorId, ActorId>> ends_ = EdgeEnds(*scope_.graph);
  const PartId part_;
  std::vector<ChannelRange> hosted_;
  const std::shared_ptr<Journal> journal_ = std::make_shared<Journal>();
  std::shared_ptr<OutputStore> store_;
  std::atomic<bool> has_unpublished_ = false;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  Urgency wanted_ = Urgency::kNone;
  uint64_t acknowledged_ = 0;
};

Part::Part(const QueryScope& scope, Launch launch)
    : place_(std::move(launch.part)),
      graph_(scope.graph),
      courier_(std::make_shared<Courier>(scope, place_)),
      scheduler_(std::make_shared<Scheduler>(Scheduler::Setup{
          graph_, scope.settings, scope.memory, scope.settings.fault_tolerance, courier_->journal(),
          std::move(launch.replay), courier_, courier_->hosted(), scope.slots})),
      puller_(std::make_shared<Puller>(scope.id, scope.settings.queue_bytes, scope.dialer,
                                       scheduler_)) {
  courier_->Attach(scheduler_);
  committing_ = std::jthread([this](const std::stop_token& stop) { courier_->CommitUntil(stop); });
}

Part::~Part() { Stop(); }

RunStats Part::Stop() {
  if (std::exchange(has_stopped_, true)) return {};
  puller_->PullFrom({});
  scheduler_->Cancel(std::make_exception_ptr(Error(Fault::kResources, "the run was cancelled")));
  scheduler_->Stop(kPatienceAfterFailure);
  courier_->store()->Close();
  return scheduler_->Stats();
}

std::shared_ptr<OutputStore> Part::store() const { return courier_->store(); }

void Part::Follow(const Roster& roster) {
  const std::vector<ChannelRange>& hosted = courier_->hosted();
  const auto ends = EdgeEnds(*graph_);
  std::map<PartId, Puller::Producer> producers;
  for (size_t edge = 0; edge < ends.size(); ++edge) {
    const auto [source, consumer] = ends[edge];
    std::vector<bool> has_owner(graph_->actors[consumer].channels);
    for (const PartPlace& other : roster.parts) {
      if (other.id == place_.id) continue;
      if (std::ranges::count(other.actors, consumer) > 0) {
        const ChannelRange targets = graph_->ChannelsOf(consumer, other.shard);
        std::fill_n(has_owner.begin() + targets.first, targets.size(), true);
      }
      if (std::ranges::count(other.actors, source) == 0) continue;
      for (int target = hosted[consumer].first; target < hosted[consumer].end; ++target) {
        producers[other.id].address = other.address;
        producers[other.id].lanes[{edge, target}] = graph_->ChannelsOf(source, other.shard);
      }
    }
    for (int target = 0; hosted[source].size() > 0 && target < std::ssize(has_owner); ++target) {
      courier_->store()->SetWanted({edge, target}, has_owner[target]);
    }
  }
  std::exchange(has_started_, true) ? scheduler_->Poke() : scheduler_->Start();
  puller_->PullFrom(std::move(producers));
}

void Part::Follow(const Milestones& milestones) {
  for (const auto& [edge, schema] : milestones.types) scheduler_->SettleTypes(edge, schema);
  for (const ActorId actor : milestones.finished) scheduler_->NoteFinished(actor);
}

void Part::Follow(const Items& items) {
  if (items.part == place_.id) scheduler_->GrantItems(items.actor, items.items, items.are_last);
}

void Part::Follow(const Acknowledge& acknowledge) {
  if (acknowledge.part == place_.id) courier_->Acknowledge(acknowledge.page);
}

}  // namespace tammar::internal

#pragma once

#include "cluster/committer.h"
#include "cluster/puller.h"

namespace tammar::internal {

/// Runs one fragment of a query: the shards that one Launch gave to this process. It connects a
/// scheduler to the rest of the query:
///
///   other fragments --> Puller --> Scheduler --> OutputStore --> other fragments
///                                      |             ^
///                                   Journal          | Release
///                                      `------> Committer <--> coordinator
///
/// It has no thread of its own, and one thread at a time may use it. Channels run on the compute
/// pool. Packets, commits and a periodic check for stalls are handled on the network's thread.
class QueryFragment {
 public:
  /// Opens the channels. They start at the first FragmentList.
  QueryFragment(const QueryScope& scope, Launch launch);
  /// Stops its channels, within half a second, and frees its files.
  ~QueryFragment();

  /// A worker gives these commands to all its fragments. Each ignores those meant for another.
  void Execute(const FragmentList& list);
  void Execute(const Milestones& milestones);
  void Execute(const Items& items);
  void Execute(const Acknowledge& acknowledge);

  Scheduler& scheduler() { return *scheduler_; }
  const std::shared_ptr<OutputStore>& store() const { return store_; }
  /// Stops its channels, and returns their totals. A second call returns an empty Activity.
  Activity Stop();

 private:
  void UpdateWantedLanes(const FragmentList& list, size_t edge, ActorId consumer);
  void AddProducers(const FragmentList& list, size_t edge, ActorId source, ActorId consumer,
                    std::map<FragmentId, Puller::Producer>& producers) const;
  void AddItems(ActorId actor, const DescribedItems& items);

  FragmentPlacement place_;
  std::shared_ptr<const Graph> graph_;
  std::vector<ChannelRange> hosted_;  // By actor.
  std::shared_ptr<OutputStore> store_;
  std::shared_ptr<Committer> committer_;
  std::shared_ptr<Scheduler> scheduler_;
  std::shared_ptr<Puller> puller_;
  ThreadPool::Group prefetches_{ThreadPool::Requests(), 0};
  bool has_started_ = false;
  bool has_stopped_ = false;
};

}  // namespace tammar::internal

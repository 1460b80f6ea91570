// The messages between the processes of a cluster. coordinator.h explains the protocol.
//
// A coordinator sends *commands* to workers, and they send it *reports*. Rows go from worker to
// worker on streams of their own. A query without a loss goes like this:
//
//   coordinator                      worker
//       |-- Prepare, Launch, Items ---->|
//       |<-------------------- Ready ---|
//       |-- FragmentList -------------->|  once all are ready; channels start, and Subscribe
//       |<------------- RequestItems ---|   |
//       |-- Items --------------------->|   |
//       |<------------------- Commit ---|   | again and again
//       |-- Acknowledge, Milestones --->|   |
//       |-- End ----------------------->|
//       |<-------------------- Ended ---|
//
// After a loss, Launch, Ready and FragmentList are repeated for the new fragments.
#pragma once

#include <algorithm>

#include "cluster/packets.h"
#include "core/portable_function.h"
#include "runtime/activity.h"
#include "runtime/journal.h"

namespace tammar::internal {

/// Ids of queries and datasets are random, so that the drivers that share a worker need not agree.
using QueryId = uint64_t;
using DatasetId = uint64_t;
/// Counts a query's fragments from 0. A fragment that replaces a lost one gets a new id.
using FragmentId = int;
inline constexpr FragmentId kNoFragment = -1;

/// One edge into one target channel. Credit is counted for each lane.
struct Lane {
  size_t edge = 0;
  int target = 0;

  friend auto operator<=>(const Lane&, const Lane&) = default;
};

/// For tests: the worker sends itself `signal` as it begins that step of a query.
struct PlannedFault {
  /// A position among the cluster's workers.
  size_t worker = 0;
  uint64_t step = 0;
  int signal = 0;
  bool counts_only_replays = false;
  /// The worker first waits until the coordinator has its earlier steps, so that they must be
  /// replayed.
  bool commits_first = false;
  /// The fault happens in the attempt that follows this many restarts.
  size_t restarts = 0;
};

// Commands, from a query's coordinator to a worker.

/// A query's first command to a worker.
struct Prepare {
  /// The task graph, as an Archive wrote it.
  std::shared_ptr<const std::string> graph;
  uint64_t checksum = 0;
  Settings settings;
  size_t memory_limit = 0;
  /// If not 0, the dataset that the query stores.
  DatasetId stored = 0;
  /// How long another worker may fail to answer before it is reported as Unreachable.
  double peer_timeout_seconds = 0;
  std::optional<PlannedFault> fault;
};

/// Where a fragment runs, and what it has: the shard with the number `shard` of each of `actors`.
struct FragmentPlacement {
  FragmentId id = 0;
  /// Empty for the driver.
  std::string address;
  int shard = 0;
  std::vector<ActorId> actors;

  bool Has(ActorId actor) const { return std::ranges::count(actors, actor) > 0; }
};

/// Work items by their numbers. It is empty for a reader that describes none.
using DescribedItems = std::map<uint32_t, WorkItemPtr>;

/// Opens a fragment's channels. The worker answers Ready, and starts them at the first FragmentList
/// that has the fragment. By then all its producers can take its subscriptions.
struct Launch {
  FragmentPlacement fragment;
  Lineage replay;
  /// For each reader, the items that the fragment replays and those that its channels own.
  std::map<ActorId, DescribedItems> items;
};

/// All live fragments. A worker stops any other that it has, and pulls its inputs from these.
struct FragmentList {
  std::vector<FragmentPlacement> fragments;
};

/// Facts that hold for the whole query once they are reached, whatever is lost later.
struct Milestones {
  /// The actors that have finished everywhere, each with its number of extra tasks.
  std::map<ActorId, size_t> finished;
  /// The settled schemas, by edge.
  std::map<size_t, SchemaPtr> types;
  /// The plans of adaptive exchanges, by exchange.
  std::map<int, ExchangePlan> plans;

  bool empty() const { return finished.empty() && types.empty() && plans.empty(); }
};

/// A lease of work items to one reader of one fragment.
struct Items {
  FragmentId fragment = 0;
  ActorId actor = 0;
  std::vector<uint32_t> items;
  bool are_last = false;
  DescribedItems described;
};

/// The coordinator has the fragment's journal up to this page.
struct Acknowledge {
  FragmentId fragment = 0;
  uint64_t page = 0;
};

/// Sent when the query has stalled. Answered by Waits.
struct AskWaits {};

/// Answered by an Activity that sums all fragments that the worker has had for the query.
struct AskActivity {};

/// Answered by Ended, once the query's files are gone.
struct End {};

using Command = std::variant<Prepare, Launch, FragmentList, Milestones, Items, Acknowledge,
                             AskWaits, AskActivity, End>;

// Reports, from a worker to a query's coordinator.

struct Ready {
  FragmentId fragment = 0;
};

struct Commit {
  FragmentId fragment = 0;
  JournalPage page;
};

struct RequestItems {
  FragmentId fragment = 0;
  ActorId actor = 0;
};

struct Failed {
  /// kNoFragment if the failure was outside any fragment, as in loading the graph.
  FragmentId fragment = kNoFragment;
  Fault fault = Fault::kEngine;
  std::string message;
  /// An exception of user code, from PortableException::ToBytes; else empty.
  std::string foreign;
  /// Whether a replay differed from its lineage.
  bool has_diverged = false;
};

/// The worker of `fragment` cannot reach the worker of `producer`.
struct Unreachable {
  FragmentId fragment = 0;
  FragmentId producer = 0;
};

/// The worker's machine is about to go away. The Cluster makes this report, not the worker.
struct Draining {};

/// The worker's channels have computed since its last such report. It keeps the watchdog quiet.
struct Moved {};

/// What each of the worker's unfinished channels is waiting for.
struct Waits {
  std::string text;
};

/// What one channel stored of a dataset.
struct SliceIndex {
  ChannelId channel;
  /// Null if it got no batch.
  SchemaPtr schema;
  struct Entry {
    size_t origin = 0;
    size_t rows = 0;
    size_t bytes = 0;
  };
  std::vector<Entry> batches;
};

struct Ended {
  Activity activity;
  std::vector<SliceIndex> slices;
};

using Report = std::variant<Ready, Commit, RequestItems, Failed, Unreachable, Draining, Moved,
                            Waits, Activity, Ended>;

// The stream between a driver and a worker, after Control.

struct ForQuery {
  QueryId query = 0;
  Command command;
};

struct ForgetDataset {
  DatasetId dataset = 0;
};

using ToWorker = std::variant<ForQuery, ForgetDataset>;

/// A worker's first message, with the defaults that it offers for these two settings.
struct Hello {
  int threads = 1;
  size_t memory_limit = 0;
};

struct OfQuery {
  QueryId query = 0;
  Report report;
};

struct Heartbeat {};

using ToDriver = std::variant<Hello, OfQuery, Heartbeat>;

// The first packet of a stream says what it is for.

/// Opens a driver's stream to a worker.
struct Control {
  /// See BuildName.
  std::string build;
};

/// Opens a stream on which a fragment pulls outputs from `producer`. An empty packet accepts it.
/// Then outputs come back, each with an OutputHeader, and the consumer sends Credits.
struct Subscribe {
  QueryId query = 0;
  FragmentId producer = 0;
  /// The lanes that it wants. For each source channel, how many outputs the consumer has already.
  std::map<Lane, std::map<int, uint64_t>> lanes;
  /// Whether the consumer is the driver, which never needs an output twice.
  bool is_final = false;
};

/// Asks for one stored batch of a dataset. The answer is one packet, in the form of an output.
struct FetchBatch {
  DatasetId dataset = 0;
  ChannelId slice;
  size_t index = 0;
  std::vector<std::string> columns;
};

using StreamRequest = std::variant<Control, Subscribe, FetchBatch>;

/// The bytes that have left the consumer's receive queue, so that as many more may be sent.
using Credits = std::map<Lane, size_t>;

/// The head of a packet that carries an output. The body is the encoded batch, unless the packet
/// only ends a shard. See RoutedOutput and Output for the members.
struct OutputHeader {
  Lane lane;
  int source = 0;
  bool ends_shard = false;
  uint64_t sequence = 0;
  size_t bytes = 0;
  size_t origin = 0;
  Mark mark;
  /// Null if it is that of the stream's last batch on this edge.
  SchemaPtr schema;
  size_t rows = 0;
  /// See EncodedBatch.
  size_t plain_size = 0;
  /// If not empty, why the producer cannot go on. Nothing else is set.
  std::string error;
};

}  // namespace tammar::internal

// The contract between the runtime and readers.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "core/archive.h"
#include "core/batch.h"
#include "graph/context.h"

namespace tammar::internal {

/// The description of one work item, such as a file and a range in it. A worker needs it if the
/// spec that it was sent does not list the items.
class WorkItem : public Portable {};
using WorkItemPtr = std::shared_ptr<const WorkItem>;

/// One channel's state of a reader. Calls never overlap, but come from any thread.
class Source {
 public:
  virtual ~Source() = default;

  /// Begins a work item; the one before has been read to its end. An item's batches must not
  /// depend on the items that this channel read earlier.
  virtual void Start(size_t item) = 0;
  /// In place of Start, on a worker, for an item that SourceSpec::DescribeItems has described.
  virtual void StartDescribed(const WorkItem& /*item*/) {}
  /// False if Next would have to wait for storage. The source then calls ChannelContext::WakePeers,
  /// from any thread, when it is worth asking again. To call Next all the same does no harm.
  virtual bool IsReady() { return true; }
  /// The item's next batch, which may be empty, or false at its end. Takes milliseconds.
  virtual bool Next(Batch& out) = 0;
};

/// Describes a reader and its work items. Immutable, and shared by channels and runs.
class SourceSpec : public Portable {
 public:
  /// One line, for plans and statistics.
  virtual std::string Describe() const = 0;
  /// The schema of every batch. It is null for user code, which is known only by what it emits.
  virtual SchemaPtr schema() const = 0;
  /// How many work items there are. They are numbered in the order of the data.
  virtual size_t items() const = 0;
  /// All items, in the sequence in which one process should read them. Empty means by their
  /// numbers.
  virtual std::vector<uint32_t> ReadingOrder() const { return {}; }
  /// About what a channel holds while it reads a large item, apart from the batches that it gives.
  virtual size_t ItemBytes() const { return 0; }
  /// For a reader of files: the position, among its files, of the one that `item` belongs to.
  virtual std::optional<size_t> FileOf(size_t /*item*/) const { return std::nullopt; }
  /// The path of the file at such a position.
  virtual std::string PathOf(size_t /*file*/) const { return {}; }
  /// Called on the driver for the items that go to one worker. Returns a description of each, or an
  /// empty list if workers need none.
  virtual std::vector<WorkItemPtr> DescribeItems(std::span<const uint32_t> /*items*/) const {
    return {};
  }
  /// Called on a worker. Returns a function that makes the requests that the item will need, or
  /// null. Any thread may run it, even after this spec is gone, and ignores what it throws.
  virtual std::function<void()> Prefetch(const WorkItem& /*item*/) const { return nullptr; }
  /// How many items a worker should be leased before it needs them, so that it can prefetch them.
  virtual size_t ItemsAhead() const { return 0; }
  /// Starts the requests for an item. They are cancelled when the result is destroyed, unless a
  /// source has begun the item by then.
  virtual Owner FetchAhead(size_t /*item*/) const { return nullptr; }
  /// The channel that must read `item`. Without one, whichever channel is free takes the next.
  /// Either every item has one or none has.
  virtual std::optional<int> ChannelOf(size_t /*item*/) const { return std::nullopt; }
  /// Called for every channel before any of them runs, so it must be cheap. This spec and
  /// `context` outlive the source.
  virtual std::unique_ptr<Source> Open(ChannelContext& context) const = 0;
};

using SourceSpecPtr = std::shared_ptr<const SourceSpec>;

}  // namespace tammar::internal

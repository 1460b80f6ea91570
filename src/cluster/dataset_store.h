// The rows that runs have stored in this process, for datasets and kept tables. A *slice* is what
// one channel stored of one dataset.
#pragma once

#include <mutex>

#include "cluster/held_batch.h"
#include "cluster/messages.h"
#include "net/network.h"

namespace tammar::internal {

/// Holds this process's slices, and fetches batches from those of other workers. Thread-safe.
class DatasetStore {
 public:
  static DatasetStore& Here();

  struct Slice {
    SchemaPtr schema;
    /// Each batch with its origin (ChannelContext::origin).
    std::vector<std::pair<size_t, HeldBatchPtr>> batches;
  };

  /// Tells the store that this process is the worker at `address`.
  void Attach(std::string address, std::weak_ptr<Network> network);

  void Open(DatasetId dataset);
  /// Drops the slice unless the dataset is open: a cancelled query may finish it after Forget.
  void Put(DatasetId dataset, ChannelId id, Slice slice);
  std::vector<SliceIndex> List(DatasetId dataset) const;
  /// Removes and returns the slices so far. The dataset stays open.
  std::map<ChannelId, Slice> Take(DatasetId dataset);
  void Forget(DatasetId dataset);
  /// Answers another process's Fetch. Throws an I/O error if the batch is not here.
  Packet Answer(const FetchBatch& wanted) const;
  /// Reads a batch from the worker at `address`, which may be this process. A process that is not a
  /// worker must pass its `network`. Throws an I/O error.
  Batch Fetch(const std::string& address, const FetchBatch& wanted,
              std::shared_ptr<Network> network) const;
  bool IsHere(const std::string& address) const;

 private:
  Batch Get(const FetchBatch& wanted) const;

  mutable std::mutex mutex_;
  std::string address_;
  std::weak_ptr<Network> network_;
  std::map<DatasetId, std::map<ChannelId, Slice>> datasets_;
};

/// Keeps each channel's input as a slice of `dataset`, under the name (`actor`, channel).
OperatorSpecPtr StoreSpec(DatasetId dataset, ActorId actor);

/// A worker's address, and its name for the slice.
using StoredCopy = std::pair<std::string, ChannelId>;

/// A slice as the driver knows it.
struct StoredSlice {
  SliceIndex index;
  std::vector<StoredCopy> copies;
};

}  // namespace tammar::internal

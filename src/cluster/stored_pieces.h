// What runs have stored in this process: the rows of datasets and of kept tables.
#pragma once

#include <mutex>

#include "cluster/held_batch.h"
#include "cluster/messages.h"
#include "net/network.h"

namespace tammar::internal {

/// The pieces that this process holds, and its way to those of others. Thread-safe.
class StoredPieces {
 public:
  static StoredPieces& Here();

  struct Piece {
    SchemaPtr schema;
    std::vector<std::pair<size_t, HeldBatchPtr>> batches;  ///< With their origins.
  };

  /// Called by the worker that this process is.
  void Attach(std::string address, std::weak_ptr<Network> network);

  void Open(DatasetId dataset);
  /// Drops the piece unless the dataset is open: a cancelled query may finish it after Forget.
  void Put(DatasetId dataset, ChannelId id, Piece piece);
  std::vector<PieceIndex> List(DatasetId dataset) const;
  /// Hands over the pieces so far. The dataset stays open.
  std::map<ChannelId, Piece> Take(DatasetId dataset);
  void Forget(DatasetId dataset);
  /// Of a piece that is here. Throws an I/O error otherwise.
  Packet Answer(const FetchBatch& wanted) const;
  /// From the worker at `address`, which may be this one. A process that is no worker must
  /// give its `network`. Throws an I/O error.
  Batch Fetch(const std::string& address, const FetchBatch& wanted,
              std::shared_ptr<Network> network) const;
  bool IsHere(const std::string& address) const;

 private:
  Batch Get(const FetchBatch& wanted) const;

  mutable std::mutex mutex_;
  std::string address_;
  std::weak_ptr<Network> network_;
  std::map<DatasetId, std::map<ChannelId, Piece>> datasets_;
};

/// Keeps each channel's input as a piece of `dataset`, under the name (`actor`, channel).
OperatorSpecPtr StoreSpec(DatasetId dataset, ActorId actor);

/// A worker's address, and its name for the piece.
using StoredCopy = std::pair<std::string, ChannelId>;

struct StoredPiece {
  PieceIndex index;
  std::vector<StoredCopy> copies;
};

}  // namespace tammar::internal

// Datasets that live on workers.
#pragma once

#include <mutex>

#include "cluster/messages.h"
#include "net/network.h"

namespace tammar::internal {

/// The pieces that this process holds, and its way to those of others. Thread-safe.
class StoredPieces {
 public:
  static StoredPieces& Here();

  struct Piece {
    SchemaPtr schema;
    std::vector<std::pair<size_t, Batch>> batches;  ///< With their origins.
  };

  /// Called by the worker that this process is.
  void Attach(std::string address, std::weak_ptr<Network> network);

  void Open(DatasetId dataset);
  /// Drops the piece unless the dataset is open: a cancelled query may finish it after Forget.
  void Put(DatasetId dataset, ChannelId id, Piece piece);
  std::vector<PieceIndex> List(DatasetId dataset) const;
  void Forget(DatasetId dataset);
  /// Of a piece that is here. Throws an I/O error otherwise.
  Packet Answer(const FetchBatch& wanted) const;
  /// From the worker at `address`, which may be this one. Throws an I/O error.
  Batch Fetch(const std::string& address, const FetchBatch& wanted) const;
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

/// Reads a dataset on a worker: its batches in the order of their origins, each from the nearest
/// copy that answers. Immutable.
class PieceReader {
 public:
  /// `pieces` outlives it.
  PieceReader(DatasetId dataset, const std::vector<StoredPiece>& pieces);

  size_t items() const { return items_.size(); }
  /// The reader outlives the source.
  std::unique_ptr<Source> Open(SchemaPtr columns) const;

 private:
  class PieceSource;

  DatasetId dataset_;
  std::vector<std::pair<const StoredPiece*, size_t>> items_;
};

}  // namespace tammar::internal

// The rows behind a Dataset: a table in this process, or pieces on workers.
#pragma once

#include <mutex>

#include "api/session.h"
#include "ops/collect.h"

namespace tammar::internal {

ArrowTable TableOf(const Collected& collected, const Schema& if_no_batch);

/// Workers keep a dataset's pieces while this lives.
class DatasetLease {
 public:
  explicit DatasetLease(std::shared_ptr<Cluster> cluster);
  DatasetLease(const DatasetLease&) = delete;
  DatasetLease& operator=(const DatasetLease&) = delete;
  ~DatasetLease();

  DatasetId id() const { return id_; }

 private:
  std::shared_ptr<Cluster> cluster_;
  DatasetId id_;
};

/// Thread-safe. All but Fill throw a query error before Fill.
class StoredRows {
 public:
  void Fill(ArrowTable table);
  void Fill(std::shared_ptr<Session> session, std::shared_ptr<const DatasetLease> lease,
            const Schema& if_no_batch, std::vector<StoredPiece> pieces);

  Names columns() const;
  size_t rows() const;
  ArrowTable ToArrow() const;
  /// For a scan in `session`. Pieces that are down to one copy are first stored anew.
  TablePtr TableFor(const Session& session);

 private:
  class OnWorkers;
  struct State {
    ArrowTable here;
    std::shared_ptr<Session> session;
    std::shared_ptr<const OnWorkers> on_workers;
  };

  State state() const;

  mutable std::mutex mutex_;
  State state_;
};

}  // namespace tammar::internal

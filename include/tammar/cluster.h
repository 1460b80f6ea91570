// Runs queries on several processes. Whoever starts them makes a Worker in each, and gives its
// address to a Cluster in the driver. Python's LocalCluster and RayCluster do both.
#pragma once

#include "tammar/forward.h"

namespace tammar {

/// The same for a driver and all its workers.
struct Credentials {
  /// A secret. Anyone who has it can run code on the workers.
  std::string token;
  /// PEM text. With these, connections use TLS. The certificate must be for the name "tammar".
  std::string certificate;
  std::string private_key;

  /// A random token, and a new certificate with its key.
  static Credentials Make();
};

/// Serves drivers until it is destroyed. A process can have one.
class Worker {
 public:
  /// Listens on a free port of `host`. `neighbours` workers, this one included, share the machine's
  /// cores and memory. Off loopback it needs a certificate. Throws an I/O error.
  explicit Worker(const Credentials& credentials, const std::string& host = "127.0.0.1",
                  int neighbours = 1);

  /// "host:port".
  std::string address() const;

 private:
  std::shared_ptr<internal::Worker> impl_;
};

/// What whoever starts and stops a cluster's workers needs to know.
struct ClusterLoad {
  /// Since it last had a query or a dataset.
  double idle_seconds = 0;
  /// About how long one worker would take over what the running readers have left.
  double work_seconds = 0;
  /// How many workers could share that.
  int64_t most_workers = 0;
};

/// A driver's workers. Copies are the same cluster. Thread-safe.
class Cluster {
 public:
  /// A worker counts as lost once it has been silent for `timeout_seconds`. A query that has no
  /// worker left waits a minute for a new one, or six times the timeout if that is longer.
  explicit Cluster(const Credentials& credentials, double timeout_seconds = 10);

  /// Queries that are running may use it too. Throws an I/O error if it does not answer.
  void AddWorker(const std::string& address, const Names& tags = {});
  /// For a death that is known sooner than the cluster would notice it.
  void RemoveWorker(const std::string& address);
  /// For a worker whose machine is about to go. It gets no new work while there are others, and
  /// running queries move theirs off it.
  void DrainWorker(const std::string& address);
  /// The addresses of those that are alive.
  Names workers() const;
  /// Says that workers will come as queries need them, so that even a query which starts on one
  /// worker leaves room for more.
  void ExpectGrowth();
  ClusterLoad load() const;
  /// Removes the worker unless the cluster has a query or a dataset. Returns whether it did.
  bool ReleaseWorker(const std::string& address);
  /// Lets go of all workers. Queries fail from then on.
  void Close();

 private:
  friend internal::Access;

  std::shared_ptr<internal::Cluster> impl_;
};

}  // namespace tammar

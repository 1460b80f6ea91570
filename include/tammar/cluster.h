// Runs queries on several processes. Whoever starts them makes a Worker in each, and gives its
// address to a Cluster in the driver. Python's LocalCluster and RayCluster do both.
#pragma once

#include "tammar/forward.h"

namespace tammar {

/// The credentials that a driver and all its workers share.
struct Credentials {
  /// A secret. Anyone who has it can run code on the workers.
  std::string token;
  /// PEM text. With these, connections use TLS. The certificate must be for the name "tammar".
  std::string certificate;
  std::string private_key;

  /// Makes a random token, and a new certificate with its key.
  static Credentials Make();
};

/// Serves drivers until it is destroyed. A process can have one.
class Worker {
 public:
  /// Listens on a free port of `host`. `neighbours` is the number of workers, this one included,
  /// that share the machine's cores and memory. A host other than loopback needs a certificate.
  /// Throws an I/O error if it cannot listen.
  explicit Worker(const Credentials& credentials, const std::string& host = "127.0.0.1",
                  int neighbours = 1);

  /// Returns the address as "host:port".
  std::string address() const;

 private:
  std::shared_ptr<internal::Worker> impl_;
};

/// How busy a cluster is, for the code that starts and stops its workers.
struct ClusterLoad {
  /// How long the cluster has had neither a query nor a dataset.
  double idle_seconds = 0;
  /// About how long one worker would take over what the running readers have left.
  double work_seconds = 0;
  /// How many workers could share that work.
  int64_t most_workers = 0;
};

/// A driver's workers. Copies are the same cluster. Thread-safe.
class Cluster {
 public:
  /// A worker counts as lost once it has been silent for `timeout_seconds`. A query that has no
  /// worker left waits a minute for a new one, or six times the timeout if that is longer.
  explicit Cluster(const Credentials& credentials, double timeout_seconds = 10);

  /// Adds a worker, which running queries may use too. Throws an I/O error if it does not answer.
  void AddWorker(const std::string& address, const Names& tags = {});
  /// Declares a worker dead, without waiting for the timeout.
  void RemoveWorker(const std::string& address);
  /// Prepares for the loss of a worker. It gets no new work while there are others, and running
  /// queries move their work off it.
  void DrainWorker(const std::string& address);
  /// Returns the addresses of the workers that are alive.
  Names workers() const;
  /// Says that workers will come as queries need them, so that even a query which starts on one
  /// worker leaves room for more.
  void ExpectGrowth();
  ClusterLoad load() const;
  /// Removes the worker unless the cluster has a query or a dataset. Returns whether it did.
  bool ReleaseWorker(const std::string& address);
  /// Releases all workers. Queries fail from then on.
  void Close();

 private:
  friend internal::Access;

  std::shared_ptr<internal::Cluster> impl_;
};

}  // namespace tammar

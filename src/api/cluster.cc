#include "tammar/cluster.h"

#include <random>

#include "api/config.h"
#include "cluster/cluster.h"
#include "cluster/worker.h"
#include "net/certificate.h"

namespace tammar {

Credentials Credentials::Make() {
  constexpr int kRandomWords = 8;
  std::random_device random;
  std::string token;
  for (int word = 0; word < kRandomWords; ++word) token += internal::Cat(random(), '-');
  auto [certificate, key] = internal::NewCertificate("tammar");
  return {std::move(token), std::move(certificate), std::move(key)};
}

Worker::Worker(const Credentials& credentials, const std::string& host, int neighbours) {
  if (neighbours < 1) internal::Fail(Fault::kQuery, "neighbours must be at least 1");
  const internal::Config machine;
  // Each worker has an interpreter and libraries of its own, which the limit does not count.
  constexpr size_t kIdleBytes = 100'000'000;
  const size_t share = machine.memory_limit / neighbours;
  impl_ = std::make_shared<internal::Worker>(
      internal::Worker::Options{.host = host,
                                .credentials = credentials,
                                .threads = std::max(1, machine.settings.threads / neighbours),
                                .memory_limit = share - std::min(kIdleBytes, share / 2)});
}

std::string Worker::address() const { return impl_->address(); }

Cluster::Cluster(const Credentials& credentials, double timeout_seconds)
    : impl_(std::make_shared<internal::Cluster>(credentials, timeout_seconds)) {
  if (!(timeout_seconds > 0)) internal::Fail(Fault::kQuery, "a cluster's timeout must be above 0");
}

void Cluster::AddWorker(const std::string& address, const Names& tags) {
  impl_->Add(address, {tags.begin(), tags.end()});
}

void Cluster::RemoveWorker(const std::string& address) { impl_->Remove(address); }

void Cluster::DrainWorker(const std::string& address) { impl_->Drain(address); }

Names Cluster::workers() const {
  Names addresses;
  for (const auto& worker : impl_->Alive()) addresses.push_back(worker.address);
  return addresses;
}

void Cluster::ExpectGrowth() { impl_->ExpectGrowth(); }

ClusterLoad Cluster::load() const {
  const internal::Backlog backlog = impl_->backlog();
  return {impl_->idle_seconds(), backlog.seconds, static_cast<int64_t>(backlog.tasks)};
}

bool Cluster::ReleaseWorker(const std::string& address) { return impl_->RemoveIfIdle(address); }

void Cluster::Close() { impl_->Close(); }

}  // namespace tammar

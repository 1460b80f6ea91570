#pragma once

#include "plan/estimate.h"
#include "plan/pipes.h"

namespace tammar::internal {

/// Lowers joins. In one process a join has one table. On a cluster each worker has one: of the
/// whole right side, or of its share of the keys.
class JoinLowering {
 public:
  using LowerInput = std::function<Pipe(const PlanPtr&)>;

  /// `pipes` and `estimator` outlive it.
  JoinLowering(Pipes& pipes, Estimator& estimator, LowerInput lower)
      : pipes_(pipes), estimator_(estimator), lower_(std::move(lower)) {}

  /// `plan` is a join. Its rows come out with `columns`.
  Pipe Lower(const PlanPtr& plan, std::vector<std::string> columns);
  /// The actor that must finish before a scan can use the filter. Its join is being lowered.
  ActorId MakerOf(const KeyFilterId& filter) const { return makers_.at(filter); }

 private:
  bool ShouldCopyRight(const PlanPtr& plan, const JoinOptions& options);
  Pipe LowerPartitioned(const PlanPtr& plan, JoinOptions options);
  Pipe CopyToShards(const Pipe& pipe, OperatorSpecPtr build);
  void NoteMaker(const Plan& plan, ActorId maker);

  Pipes& pipes_;
  Estimator& estimator_;
  LowerInput lower_;
  std::map<KeyFilterId, ActorId> makers_;
};

}  // namespace tammar::internal

// The specs of a hash join's two operators, which find their shared state through their options.
#include "expr/print.h"
#include "ops/join/shared_join.h"

namespace tammar::internal {
namespace {

OperatorSpecPtr MakeJoinSide(std::string description, std::shared_ptr<const JoinOptions> options,
                             bool builds);

class JoinSideSpec : public OperatorSpec {
 public:
  JoinSideSpec(std::string description, std::shared_ptr<const JoinOptions> options, bool builds)
      : description_(std::move(description)), options_(std::move(options)), builds_(builds) {}

  std::string Describe() const override { return description_; }
  std::unique_ptr<Operator> Open(ChannelContext& context, MemoryMeter& meter) const override {
    return (builds_ ? OpenJoinBuild : OpenJoinProbe)(
        *options_, context.run().Shared<SharedJoin>(options_.get()), context, meter);
  }
  void Save(Archive& archive) const override {
    archive.SaveCall<&MakeJoinSide>(description_, options_, builds_);
  }

 private:
  std::string description_;
  std::shared_ptr<const JoinOptions> options_;
  bool builds_;
};

OperatorSpecPtr MakeJoinSide(std::string description, std::shared_ptr<const JoinOptions> options,
                             bool builds) {
  return std::make_shared<JoinSideSpec>(std::move(description), std::move(options), builds);
}

}  // namespace

HashJoinSpecs HashJoin(JoinOptions options) {
  std::vector<ExprPtr> conditions;
  for (const JoinKey& key : options.keys) {
    conditions.push_back(
        Call(key.nulls_match ? "is_not_distinct_from" : "=", {key.left, key.right}));
  }
  if (options.residual) conditions.push_back(options.residual);
  const std::string join = Cat(Name(options.kind), options.bounds.empty() ? "" : " range",
                               " join on ", ToSql(Conjunction(conditions)));
  const auto shared = std::make_shared<const JoinOptions>(std::move(options));
  return {MakeJoinSide("Build " + join, shared, true),
          MakeJoinSide("Probe " + join, shared, false)};
}

}  // namespace tammar::internal

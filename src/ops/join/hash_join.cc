#include "expr/print.h"
#include "ops/join/shared_join.h"

namespace tammar::internal {
namespace {

class JoinSideSpec : public OperatorSpec {
 public:
  using Opener = decltype(&OpenJoinBuild);

  JoinSideSpec(std::string description, std::shared_ptr<const JoinOptions> options, Opener open)
      : description_(std::move(description)), options_(std::move(options)), open_(open) {}

  std::string Describe() const override { return description_; }
  std::unique_ptr<Operator> Open(ChannelContext& context, MemoryMeter& meter) const override {
    return open_(*options_, context.run().Shared<SharedJoin>(options_.get()), context, meter);
  }

 private:
  std::string description_;
  std::shared_ptr<const JoinOptions> options_;
  Opener open_;
};

}  // namespace

HashJoinSpecs HashJoin(JoinOptions options) {
  std::vector<ExprPtr> conditions;
  for (const JoinKey& key : options.keys) {
    conditions.push_back(
        Call(key.nulls_match ? "is_not_distinct_from" : "=", {key.left, key.right}));
  }
  if (options.residual) conditions.push_back(options.residual);
  const std::string join = Cat(Name(options.kind), " join on ", ToSql(Conjunction(conditions)));
  const auto shared = std::make_shared<const JoinOptions>(std::move(options));
  return {std::make_shared<JoinSideSpec>("Build " + join, shared, OpenJoinBuild),
          std::make_shared<JoinSideSpec>("Probe " + join, shared, OpenJoinProbe)};
}

}  // namespace tammar::internal

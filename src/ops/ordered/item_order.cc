#include "ops/ordered/item_order.h"

#include "core/value.h"
#include "ops/basic.h"

namespace tammar::internal {
namespace {

SourceSpecPtr DealInTurn(SourceSpecPtr source, int channels);

// A channel that could take any free item might, after a recovery, go back to an earlier one.
class DealtInTurn : public SourceSpec {
 public:
  DealtInTurn(SourceSpecPtr source, int channels)
      : source_(std::move(source)), channels_(channels) {}

  std::string Describe() const override { return source_->Describe(); }
  SchemaPtr schema() const override { return source_->schema(); }
  size_t items() const override { return source_->items(); }
  std::optional<int> ChannelOf(size_t item) const override {
    return source_->ChannelOf(item).value_or(static_cast<int>(item % channels_));
  }
  std::unique_ptr<Source> Open(ChannelContext& context) const override {
    return source_->Open(context);
  }
  std::vector<WorkItemPtr> DescribeItems(std::span<const uint32_t> items) const override {
    return source_->DescribeItems(items);
  }
  void Save(Archive& archive) const override { archive.SaveCall<&DealInTurn>(source_, channels_); }

 private:
  SourceSpecPtr source_;
  int channels_;
};

SourceSpecPtr DealInTurn(SourceSpecPtr source, int channels) {
  return std::make_shared<DealtInTurn>(std::move(source), channels);
}

class MarkByItem : public BatchMapper {
 public:
  MarkByItem(const std::monostate& /*options*/, ChannelContext& context, MemoryMeter& /*meter*/)
      : context_(context) {}

 private:
  Batch Map(Batch batch) override {
    TAMMAR_CHECK(batch.rows == 0 || context_.origin() != SIZE_MAX);
    const Value item = Value::Integer(TypeId::kInt64, static_cast<int64_t>(context_.origin()));
    const VectorPtr times = item.Repeat(batch.rows).Flat();
    const int64_t first = std::exchange(rows_, rows_ + static_cast<int64_t>(batch.rows));
    return marker_.Add(std::move(batch), times, first, 1);
  }

  const ChannelContext& context_;
  Marker marker_;
  int64_t rows_ = 0;
};

}  // namespace

ActorId AddItemOrder(Graph& graph, ActorId reader, const std::string& untyped_code) {
  Actor& source = graph.actors[reader];
  source.source = DealInTurn(source.source, source.channels);
  // The marks are added in an actor of their own, so that other consumers do not see them.
  Actor marking{.inputs = {{.source = reader, .untyped_code = untyped_code}},
                .operators = {MakeOperatorSpec<MarkByItem>("Mark by item", std::monostate{})},
                .channels = source.channels,
                .stage = source.stage,
                .keeps_origin = true,
                .tag = source.tag};
  Actor merging{.operators = {ForwardSpec(1)}, .stage = source.stage, .tag = source.tag};
  merging.inputs = {{.source = graph.Add(std::move(marking)), .order = Edge::Order::kBare}};
  return graph.Add(std::move(merging));
}

}  // namespace tammar::internal

#include "ops/ordered/item_order.h"

#include "core/value.h"
#include "ops/basic.h"
#include "ops/common/row_order.h"
#include "ops/ordered/value_merge.h"

namespace tammar::internal {
namespace {

SourceSpecPtr AssignRoundRobin(SourceSpecPtr source, int channels);

// Fixes the channel of each work item. A channel that could take any free item might, after a
// recovery, go back to an earlier one.
class RoundRobinSource : public SourceSpec {
 public:
  RoundRobinSource(SourceSpecPtr source, int channels)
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
  void Save(Archive& archive) const override {
    archive.SaveCall<&AssignRoundRobin>(source_, channels_);
  }

 private:
  SourceSpecPtr source_;
  int channels_;
};

SourceSpecPtr AssignRoundRobin(SourceSpecPtr source, int channels) {
  return std::make_shared<RoundRobinSource>(std::move(source), channels);
}

class MarkByItem : public BatchMapper {
 public:
  MarkByItem(const std::optional<SortKey>& key, ChannelContext& context, MemoryMeter& /*meter*/)
      : key_(key), context_(context) {}

  Mark Watermark() const override { return reached_; }

 private:
  Batch Map(Batch batch) override {
    TAMMAR_CHECK(batch.rows == 0 || context_.origin() != SIZE_MAX);
    const auto item = static_cast<int64_t>(context_.origin());
    if (item > item_) {
      item_ = item;
      reached_ = {key_ ? reached_.time : item, item << kRowBitsInItem};
    }
    const VectorPtr times = key_ ? OrdinalsOfKey(batch, *key_)
                                 : Value::Integer(TypeId::kInt64, item).Repeat(batch.rows).Flat();
    const int64_t first = reached_.position;
    if (batch.rows > 0) {
      reached_ = {times->values<int64_t>()[batch.rows - 1],
                  first + static_cast<int64_t>(batch.rows)};
    }
    return marker_.Add(std::move(batch), times, first, 1);
  }

  const std::optional<SortKey>& key_;
  const ChannelContext& context_;
  Marker marker_;
  int64_t item_ = -1;
  Mark reached_;
};

}  // namespace

OperatorSpecPtr MarkByItemSpec(std::optional<SortKey> key) {
  return MakeOperatorSpec<MarkByItem>("Mark by item", std::move(key));
}

ActorId AddItemOrder(Graph& graph, ActorId reader, const std::string& untyped_code) {
  Actor& source = graph.actors[reader];
  source.source = AssignRoundRobin(source.source, source.channels);
  // The marks are added in an actor of their own, so that other consumers do not see them.
  Actor marking{.inputs = {{.source = reader, .untyped_code = untyped_code}},
                .operators = {MarkByItemSpec(std::nullopt)},
                .channels = source.channels,
                .stage = source.stage,
                .keeps_origin = true,
                .tag = source.tag};
  Actor merging{.operators = {ForwardSpec(1)}, .stage = source.stage, .tag = source.tag};
  merging.inputs = {{.source = graph.Add(std::move(marking)), .order = Edge::Order::kBare}};
  return graph.Add(std::move(merging));
}

}  // namespace tammar::internal

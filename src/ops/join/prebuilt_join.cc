#include "ops/join/prebuilt_join.h"

#include <algorithm>

#include "core/comparable.h"
#include "expr/evaluator.h"
#include "ops/common/batch_columns.h"
#include "ops/join/join_index.h"

namespace tammar::internal {
namespace {

std::vector<Column> FlatKeys(Evaluator& evaluator, const Batch& batch) {
  std::vector<Column> keys = evaluator.Evaluate(batch);
  for (Column& key : keys) key = Column(ComparableForm(key).Flat());
  return keys;
}

struct PrebuiltTable {
  Batch rows;
  std::vector<ExprPtr> left_keys;
  JoinIndex index;
};

class PrebuiltJoin : public Operator {
 public:
  PrebuiltJoin(const PrebuiltTable& table, size_t batch_rows)
      : table_(table), batch_rows_(batch_rows) {}

  void Push(Batch batch, int /*stream*/) override {
    if (!evaluator_) {
      evaluator_.emplace(table_.left_keys, *batch.schema);
      output_ = WithAddedFields(*batch.schema, table_.rows.schema->fields());
    }
    left_ = std::move(batch);
    keys_ = FlatKeys(*evaluator_, left_);
    chains_ = table_.index.FindChains(keys_, left_.rows);
    next_chain_ = 0;
  }

  void Finish(int /*stream*/) override { finished_ = true; }

  Poll Pull(Batch& out) override {
    if (!left_.schema) return finished_ ? Poll::kFinished : Poll::kNeedsInput;
    const RowPairs pairs = NextPairs();
    table_.index.KeepEqual(keys_, pairs);
    out = {output_, SelectRows(left_.columns, pairs.probe), pairs.size()};
    std::ranges::move(SelectRows(table_.rows.columns, pairs.build),
                      std::back_inserter(out.columns));
    if (next_chain_ == chains_.size()) left_ = {};
    return Poll::kOutput;
  }

 private:
  // Follows the chains from where the last call stopped.
  RowPairs NextPairs() {
    const uint32_t* links = table_.index.links();
    const RowPairs pairs = RowPairs::Make(batch_rows_);
    size_t count = 0;
    for (; count < batch_rows_ && next_chain_ < chains_.size(); ++count) {
      uint32_t& row = chains_.build->data()[next_chain_];
      pairs.probe->data()[count] = (*chains_.probe)[next_chain_];
      pairs.build->data()[count] = row;
      row = links != nullptr ? links[row] : JoinIndex::kNoRow;
      if (row == JoinIndex::kNoRow) ++next_chain_;
    }
    pairs.Truncate(count);
    return pairs;
  }

  const PrebuiltTable& table_;
  const size_t batch_rows_;
  std::optional<Evaluator> evaluator_;
  SchemaPtr output_;
  Batch left_;
  std::vector<Column> keys_;
  RowPairs chains_;
  size_t next_chain_ = 0;
  bool finished_ = false;
};

class PrebuiltSpec : public OperatorSpec {
 public:
  explicit PrebuiltSpec(PrebuiltTable table) : table_(std::move(table)) {}

  std::string Describe() const override { return Cat("Look up in ", table_.rows.rows, " rows"); }
  std::unique_ptr<Operator> Open(ChannelContext& context, MemoryMeter& /*meter*/) const override {
    return std::make_unique<PrebuiltJoin>(table_, context.settings().batch_rows);
  }

 private:
  PrebuiltTable table_;
};

}  // namespace

OperatorSpecPtr PrebuiltJoinSpec(Batch right, const std::vector<JoinKey>& keys,
                                 const Settings& settings) {
  std::vector<ExprPtr> left_keys;
  std::vector<JoinIndex::Key> indexed;
  for (const JoinKey& key : keys) {
    left_keys.push_back(key.left);
    Evaluator evaluator({key.right}, *right.schema);
    indexed.push_back({FlatKeys(evaluator, right)[0].vector(), key.nulls_match});
  }
  JoinIndex index(std::move(indexed), right.rows, nullptr, settings.collide_hashes);
  index.Insert(0, right.rows);
  return std::make_shared<PrebuiltSpec>(
      PrebuiltTable{std::move(right), std::move(left_keys), std::move(index)});
}

}  // namespace tammar::internal

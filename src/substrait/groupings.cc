// Aggregate relations, with their grouping sets.
#include "expr/evaluator.h"
#include "ops/aggregate/aggregate.h"
#include "substrait/scope.h"

namespace tammar::internal::substrait {
namespace {

// The positions of a grouping set's keys.
using GroupingSet = std::set<size_t>;

class AggregateReader {
 public:
  AggregateReader(PlanReader& reader, const Message& aggregate)
      : reader_(reader),
        aggregate_(aggregate),
        input_(reader.ReadInput(aggregate)),
        scope_(reader, input_, aggregate) {}

  Relation Read() {
    ReadGroupings();
    for (const std::string_view measure : aggregate_.Texts(proto::Aggregate::kMeasures)) {
      ReadMeasure(Message(measure));
    }
    if (keys_.empty() && measures_.empty() && sets_.size() == 1) {
      Refuse("an aggregate has neither keys nor measures");
    }
    const auto resolve = [&](const ExprPtr& expr) {
      Exprs one = {expr};
      input_.plan = scope_.Resolve(input_.plan, one);
      return one[0];
    };
    for (ExprPtr& key : keys_) key = resolve(key);
    for (NamedAggregate& named : calls_) named.call = named.call.Map(resolve);
    std::vector<Relation> groups;
    for (size_t i = 0; i < sets_.size(); ++i) groups.push_back(GroupsOf(i));
    return groups.size() == 1 ? groups[0] : UnionOf(groups);
  }

 private:
  // DataFusion's grouping sets do not follow the standard. It lists a key once for each set that
  // has it, but refers to the output as if each were there once. After the keys and before the
  // measures it expects a mask of the keys that the set lacks, in place of the set's number.
  bool has_datafusions_layout() const {
    return reader_.producer() == Producer::kDataFusion &&
           aggregate_.Texts(proto::Aggregate::kGroupings).size() > 1 &&
           !aggregate_.Child(proto::AnyRel::kCommon).Has(proto::Common::kEmit);
  }

  // Returns the key's position. If `merges`, a key with the same bytes as an earlier one is that
  // key. Bytes are compared rather than values, since two columns with one value are two keys.
  size_t AddKey(std::string_view written, bool merges) {
    const auto [known, is_new] = positions_.emplace(written, keys_.size());
    if (!is_new && merges) return known->second;
    if (!is_new && reader_.producer() == Producer::kDataFusion) {
      Refuse("a grouping has a key twice, which DataFusion writes both for one column and for two");
    }
    keys_.push_back(scope_.Read(Message(written)));
    reader_.CountExpanded(1);
    return keys_.size() - 1;
  }

  // Each grouping refers to the relation's list of keys, or in the older form has its own. Some
  // tools write both forms.
  void ReadGroupings() {
    const std::vector<Message> groupings = aggregate_.Children(proto::Aggregate::kGroupings);
    std::vector<size_t> listed;
    for (const std::string_view key : aggregate_.Texts(proto::Aggregate::kKeys)) {
      listed.push_back(AddKey(key, is_datafusions_));
    }
    for (const Message& grouping : groupings) {
      reader_.CountNode();
      grouping.CheckFields("a grouping", {proto::Grouping::kKeys, proto::Grouping::kKeyReferences});
      GroupingSet& set = sets_.emplace_back();
      for (const int64_t reference : grouping.Numbers(proto::Grouping::kKeyReferences)) {
        set.insert(ItemAt(listed, reference, "grouping key"));
      }
      if (!set.empty()) continue;
      for (const std::string_view key : grouping.Texts(proto::Grouping::kKeys)) {
        set.insert(AddKey(key, groupings.size() > 1 || !listed.empty()));
      }
    }
    if (sets_.empty()) sets_.emplace_back();
  }

  void ReadMeasure(const Message& measure) {
    using Fields = proto::AggregateCall;
    reader_.CountNode();
    measure.CheckFields("a measure", {proto::Measure::kFunction, proto::Measure::kFilter});
    const Message function = measure.Child(proto::Measure::kFunction);
    function.CheckFields(
        "an aggregate function",
        {Fields::kFunction, Fields::kValues, Fields::kSorts, Fields::kPhase, Fields::kType,
         Fields::kInvocation, Fields::kArguments, Fields::kOptions});
    Invocation call = scope_.ReadInvocation(
        function, {Fields::kType, Fields::kArguments, Fields::kOptions, Fields::kValues}, false);
    if (call.function.name == "grouping" && call.producer == Producer::kDataFusion) {
      AddGrouping(call, function);
      return;
    }
    AggregateCall clauses =
        ReadClauses(call, function.Number(Fields::kPhase), function.Number(Fields::kInvocation));
    clauses.order = scope_.ReadSortKeys(function, Fields::kSorts);
    if (measure.Has(proto::Measure::kFilter)) {
      clauses.filter = Conjunction(scope_.ReadConditions(measure.Child(proto::Measure::kFilter)));
    }
    const Measure translated = TranslateAggregateCall(
        std::move(call), clauses, /*is_window=*/false,
        [&](const AggregateCall& made) { return TypeOf(made, *input_.plan->schema); });
    calls_.insert(calls_.end(), translated.calls.begin(), translated.calls.end());
    measures_.push_back({translated.value});
  }

  // SQL's GROUPING, which has one value for each set.
  void AddGrouping(const Invocation& call, const Message& function) {
    std::vector<size_t> tested;
    for (const Message& argument : function.Children(proto::AggregateCall::kArguments)) {
      const auto key = positions_.find(argument.Text(proto::Argument::kValue));
      if (key == positions_.end()) call.RefuseWith("an argument that is no grouping key");
      tested.push_back(key->second);
    }
    measures_.push_back({nullptr, std::move(tested)});
  }

  // Returns a bit for each key, with the first key highest, that is set if `set` lacks the key.
  static ExprPtr MaskOf(const std::vector<size_t>& keys, const GroupingSet& set, const Type& type) {
    constexpr size_t kMaxKeys = 31;
    if (keys.size() > kMaxKeys) {
      Refuse("grouping sets of over ", kMaxKeys, " keys are not supported");
    }
    int64_t mask = 0;
    for (const size_t key : keys) mask = 2 * mask + (set.contains(key) ? 0 : 1);
    return IntLiteral(mask, type);
  }

  // Computes one grouping set as an aggregate of its own. The keys that the set lacks are null.
  Relation GroupsOf(size_t number) {
    const GroupingSet& set = sets_[number];
    reader_.CountExpanded(keys_.size() + calls_.size() + measures_.size());
    AggregateNode node{.aggregates = calls_};
    // An aggregation needs a key or an aggregate.
    if (set.empty() && calls_.empty()) node.aggregates.push_back({PrivateName("count"), {"count"}});
    std::vector<NamedExpr> columns;
    std::vector<size_t> positions;
    for (const ExprPtr& key : keys_) {
      const bool is_grouped = set.contains(positions.size());
      positions.push_back(positions.size());
      AddColumn(columns, is_grouped ? ColumnRef(AddColumn(node.keys, key))
                                    : CastTo(NullLiteral(), TypeOf(key, *input_.plan->schema)));
    }
    if (is_datafusions_) AddColumn(columns, MaskOf(positions, set, TypeId::kUInt32));
    for (const auto& [value, tested] : measures_) {
      AddColumn(columns, value ? value : MaskOf(tested, set, TypeId::kInt32));
    }
    if (sets_.size() > 1 && !is_datafusions_) AddColumn(columns, IntLiteral(number));
    const PlanPtr groups = Projected(MakePlan(std::move(node), {input_.plan}), std::move(columns));
    return {groups, groups->schema->names()};
  }

  struct Output {
    // An expression over the names of `calls_`. It is null for GROUPING, which has `tested_keys`.
    ExprPtr value;
    std::vector<size_t> tested_keys;
  };

  PlanReader& reader_;
  const Message& aggregate_;
  bool is_datafusions_ = has_datafusions_layout();
  Relation input_;
  Scope scope_;
  Exprs keys_;
  std::map<std::string_view, size_t> positions_;
  std::vector<GroupingSet> sets_;
  std::vector<NamedAggregate> calls_;
  std::vector<Output> measures_;
};

}  // namespace

Relation ReadAggregate(PlanReader& reader, const Message& aggregate) {
  using Fields = proto::Aggregate;
  aggregate.CheckFields("an aggregate",
                        {proto::AnyRel::kCommon, proto::AnyRel::kInput, proto::AnyRel::kAdvanced,
                         Fields::kGroupings, Fields::kMeasures, Fields::kKeys});
  return AggregateReader(reader, aggregate).Read();
}

}  // namespace tammar::internal::substrait

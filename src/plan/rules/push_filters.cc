// Predicate pushdown: moves each conjunct of a filter as far down as it can go.
//
//   Filter shop = id AND city < 3       Join inner on shop = id
//     Join inner                  =>      Scan sales
//       Scan sales                        Scan shops where city < 3
//       Scan shops
//
// Conjuncts keep their order, since one may guard a later one that can fail, as in `s <> '' AND
// s::INT > 0`. For the same reason, a conjunct that can fail passes neither a conjunct that stays
// behind nor a node that drops rows.
#include <algorithm>

#include "expr/evaluator.h"
#include "plan/rules/rules.h"

namespace tammar::internal {
namespace {

// The conjuncts that move beneath a node, and those that stay above it.
struct ConjunctSplit {
  Exprs moved;
  Exprs held;
};

// `move` restates a conjunct over the node's input, or returns null if it cannot pass. `drops_rows`
// says that the node drops rows, and so guards the conjuncts that can fail.
ConjunctSplit SplitConjuncts(const Exprs& conjuncts, const Schema& schema, bool drops_rows,
                             const std::function<ExprPtr(const ExprPtr&)>& move) {
  ConjunctSplit split;
  for (const ExprPtr& conjunct : conjuncts) {
    ExprPtr moved = IsVolatile(conjunct) ? nullptr : move(conjunct);
    const bool is_guarded = drops_rows || !split.held.empty();
    if (moved && !(is_guarded && CanFail(conjunct, schema))) {
      split.moved.push_back(std::move(moved));
    } else {
      split.held.push_back(conjunct);
    }
  }
  return split;
}

// Moves the conjuncts that read only `columns`, in terms of their definitions.
ConjunctSplit SplitByDefinitions(const std::vector<NamedExpr>& columns, const Exprs& conjuncts,
                                 const Schema& schema) {
  constexpr size_t kLargestDefinition = 100;
  if (conjuncts.empty()) return {};
  NameSet read;
  for (const ExprPtr& conjunct : conjuncts) CollectColumns(conjunct, read);
  std::vector<NamedExpr> needed;
  std::ranges::copy_if(columns, std::back_inserter(needed),
                       [&](const NamedExpr& column) { return read.contains(column.name); });
  Replacements definitions = Definitions(needed);
  std::erase_if(definitions, [](const auto& entry) {
    return TreeSize(entry.second, kLargestDefinition) == kLargestDefinition ||
           IsVolatile(entry.second);
  });
  return SplitConjuncts(conjuncts, schema, false, [&](const ExprPtr& conjunct) -> ExprPtr {
    for (const std::string& name : ColumnsOf(conjunct)) {
      const auto found = definitions.find(name);
      if (found == definitions.end()) return nullptr;
      // A conjunct must not grow with every projection that it passes.
      if (!found->second->args.empty() &&
          TreeSize(conjunct, kLargestDefinition) == kLargestDefinition) {
        return nullptr;
      }
    }
    return Substitute(conjunct, definitions);
  });
}

// Moves the conjuncts that read only columns of `side`.
ConjunctSplit SplitByColumns(const Schema& side, const Exprs& conjuncts, const Schema& schema,
                             bool drops_rows) {
  return SplitConjuncts(conjuncts, schema, drops_rows, [&](const ExprPtr& conjunct) {
    return Covers(side, conjunct) ? conjunct : nullptr;
  });
}

void AddNew(const Exprs& added, Exprs& conjuncts) {
  for (const ExprPtr& conjunct : added) {
    if (!Contains(conjuncts, conjunct) || IsVolatile(conjunct)) conjuncts.push_back(conjunct);
  }
}

constexpr int kLongChainNodes = 24;

bool BeginsLongChain(const Plan& plan, int steps = kLongChainNodes) {
  return steps == 0 || (IsAnyOf<FilterNode, ProjectNode>(plan.node) &&
                        BeginsLongChain(*plan.inputs[0], steps - 1));
}

class FilterPusher : public TopDownRule<Exprs> {
 public:
  using TopDownRule::TopDownRule;

 private:
  PlanPtr Push(const PlanPtr& plan, Exprs conjuncts) {
    if (IsShared(plan)) return Filtered(Visit(plan, {}), std::move(conjuncts));
    return Visit(plan, std::move(conjuncts));
  }

  PlanPtr Rewrite(const PlanPtr& plan, Exprs conjuncts) override {
    return std::visit([&](const auto& node) { return PushInto(node, plan, conjuncts); },
                      plan->node);
  }

  PlanPtr Apply(const PlanPtr& plan, ConjunctSplit split) {
    std::vector<PlanPtr> inputs;
    for (const PlanPtr& input : plan->inputs) inputs.push_back(Push(input, split.moved));
    return Filtered(WithInputs(plan, std::move(inputs)), std::move(split.held));
  }

  // Limits and the like let nothing pass.
  PlanPtr PushInto(const auto& /*node*/, const PlanPtr& plan, const Exprs& conjuncts) {
    return Apply(plan, {{}, conjuncts});
  }

  static PlanPtr PushInto(const ScanNode& scan, const PlanPtr& plan, const Exprs& conjuncts) {
    auto [moved, held] = SplitByDefinitions(scan.columns, conjuncts, *plan->schema);
    if (moved.empty()) return Filtered(plan, std::move(held));
    ScanNode filtered = scan;
    AddNew(moved, filtered.filters);
    return Filtered(MakePlanUnchecked(std::move(filtered), {}, plan->schema), std::move(held));
  }

  PlanPtr PushInto(const FilterNode& filter, const PlanPtr& plan, const Exprs& conjuncts) {
    // In a long chain, ever more conjuncts would be restated for each projection.
    constexpr size_t kManyConjuncts = 32;
    if (conjuncts.size() >= kManyConjuncts && BeginsLongChain(*plan)) {
      return Filtered(PushInto(filter, plan, {}), conjuncts);
    }
    Exprs all;
    // AND takes numbers for truth values, which a filter does not.
    for (const ExprPtr& conjunct : Conjuncts(filter.condition)) {
      const bool is_bool = TypeOf(conjunct, *plan->schema).layout() == Layout::kByte;
      all.push_back(is_bool ? conjunct : CastTo(conjunct, TypeId::kBool));
    }
    AddNew(conjuncts, all);
    return Push(plan->inputs[0], std::move(all));
  }

  PlanPtr PushInto(const ProjectNode& project, const PlanPtr& plan, const Exprs& conjuncts) {
    return Apply(plan, SplitByDefinitions(project.columns, conjuncts, *plan->schema));
  }

  PlanPtr PushInto(const AggregateNode& node, const PlanPtr& plan, const Exprs& conjuncts) {
    if (node.keys.empty()) return Apply(plan, {{}, conjuncts});
    std::vector<NamedExpr> keys = node.keys;
    std::erase_if(keys, [&](const NamedExpr& k) {
      return EqualValuesMayDiffer(plan->schema->TypeOf(k.name));
    });
    return Apply(plan, SplitByDefinitions(keys, conjuncts, *plan->schema));
  }

  // Pushes through a node that treats the rows of each key separately, where a condition on the
  // keys drops whole groups. With `drops_keys`, the node may emit nothing for a key, and so guards
  // a condition that can fail.
  PlanPtr PushOnKeys(std::vector<std::string> keys, const PlanPtr& plan, const Exprs& conjuncts,
                     bool drops_keys = false) {
    const NameSet distinct(keys.begin(), keys.end());
    keys.assign(distinct.begin(), distinct.end());
    std::erase_if(keys, [&](const std::string& key) {
      return !plan->schema->Find(key) || EqualValuesMayDiffer(plan->schema->TypeOf(key));
    });
    return Apply(plan,
                 SplitByColumns(*plan->schema->Select(keys), conjuncts, *plan->schema, drops_keys));
  }

  PlanPtr PushInto(const WindowNode& window, const PlanPtr& plan, const Exprs& conjuncts) {
    std::vector<std::string> keys;
    for (const ExprPtr& key : window.partition) {
      if (key->is(Expr::Kind::kColumn)) keys.push_back(key->name);
    }
    return PushOnKeys(std::move(keys), plan, conjuncts);
  }

  PlanPtr PushInto(const TimeWindowNode& window, const PlanPtr& plan, const Exprs& conjuncts) {
    return PushOnKeys(window.keys, plan, conjuncts, /*drops_keys=*/true);
  }

  PlanPtr PushInto(const ShiftNode& shift, const PlanPtr& plan, const Exprs& conjuncts) {
    std::vector<std::string> keys = shift.keys;
    for (const std::string& moved : shift.columns) std::erase(keys, moved);
    return PushOnKeys(std::move(keys), plan, conjuncts);
  }

  PlanPtr PushInto(const RunningNode& node, const PlanPtr& plan, const Exprs& conjuncts) {
    return PushOnKeys(node.keys, plan, conjuncts);
  }

  PlanPtr PushInto(const SourceOrderNode& /*order*/, const PlanPtr& plan, const Exprs& conjuncts) {
    return Apply(plan, SplitByColumns(*plan->schema, conjuncts, *plan->schema, false));
  }

  PlanPtr PushInto(const UserNode& user, const PlanPtr& plan, const Exprs& conjuncts) {
    if (!user.appends) return Apply(plan, {{}, conjuncts});
    std::vector<Field> passed = plan->schema->fields();
    passed.resize(passed.size() - user.outputs.size());
    return Apply(plan, SplitByColumns(Schema(std::move(passed)), conjuncts, *plan->schema, false));
  }

  PlanPtr PushInto(const EventSequenceNode& sequence, const PlanPtr& plan, const Exprs& conjuncts) {
    return PushOnKeys(sequence.keys, plan, conjuncts, /*drops_keys=*/true);
  }

  PlanPtr PushInto(const MatchRecognizeNode& match, const PlanPtr& plan, const Exprs& conjuncts) {
    std::vector<std::string> keys = match.keys;
    for (const std::string& measure : match.measure_names) std::erase(keys, measure);
    return PushOnKeys(std::move(keys), plan, conjuncts, /*drops_keys=*/true);
  }

  // A probe's nearest rows depend on all the others.
  PlanPtr PushInto(const NearestNode& nearest, const PlanPtr& plan, const Exprs& conjuncts) {
    if (!nearest.is_for_each_row) return Apply(plan, {{}, conjuncts});
    return Apply(plan, SplitByColumns(*plan->inputs[0]->schema, conjuncts, *plan->schema, true));
  }

  PlanPtr PushInto(const SortNode& sort, const PlanPtr& plan, const Exprs& conjuncts) {
    if (sort.limit) return Apply(plan, {{}, conjuncts});
    return Apply(plan, SplitByColumns(*plan->schema, conjuncts, *plan->schema, false));
  }

  PlanPtr PushInto(const UnionNode& /*all*/, const PlanPtr& plan, const Exprs& conjuncts) {
    // Where types are unknown, the inputs' may differ from the union's.
    std::vector<Field> typed = plan->schema->fields();
    std::erase_if(typed, [](const Field& field) { return field.type.is(TypeId::kUnknown); });
    return Apply(plan, SplitByColumns(Schema(std::move(typed)), conjuncts, *plan->schema, false));
  }

  PlanPtr PushInto(const UnnestNode& unnest, const PlanPtr& plan, const Exprs& conjuncts) {
    return Apply(plan, SplitByColumns(*plan->inputs[0]->schema, conjuncts, *plan->schema,
                                      !unnest.keeps_empty));
  }

  PlanPtr PushLeft(const PlanPtr& plan, const Exprs& conjuncts, bool drops_rows) {
    auto [moved, held] =
        SplitByColumns(*plan->inputs[0]->schema, conjuncts, *plan->schema, drops_rows);
    return Filtered(
        WithInputs(plan, {Push(plan->inputs[0], std::move(moved)), Push(plan->inputs[1], {})}),
        std::move(held));
  }

  // Dropping a right row would change which one matches.
  PlanPtr PushInto(const AsofNode& /*asof*/, const PlanPtr& plan, const Exprs& conjuncts) {
    return PushLeft(plan, conjuncts, /*drops_rows=*/false);
  }
  PlanPtr PushInto(const WindowJoinNode& /*join*/, const PlanPtr& plan, const Exprs& conjuncts) {
    return PushLeft(plan, conjuncts, /*drops_rows=*/false);
  }
  PlanPtr PushInto(const LookupJoinNode& join, const PlanPtr& plan, const Exprs& conjuncts) {
    return PushLeft(plan, conjuncts, join.kind != JoinKind::kLeft);
  }

  PlanPtr PushInto(JoinNode join, const PlanPtr& plan, Exprs above) {
    const Schema& left = *plan->inputs[0]->schema;
    const Schema& right = *plan->inputs[1]->schema;
    const bool emits_both = OutputsLeft(join.kind) && OutputsRight(join.kind);
    const SchemaPtr both = emits_both ? plan->schema : SideBySide(left, right);
    if (join.kind == JoinKind::kInner) {
      AddNew(above, join.conditions);
      above.clear();
    }
    Exprs to_left;
    Exprs to_right;
    const auto move = [](ConjunctSplit split, Exprs& from, Exprs& to) {
      from = std::move(split.held);
      AddNew(split.moved, to);
    };
    // A join condition can filter a side whose unmatched rows are dropped anyway.
    if (!KeepsUnmatchedLeft(join.kind)) {
      move(SplitByColumns(left, join.conditions, *both, true), join.conditions, to_left);
    }
    if (!KeepsUnmatchedRight(join.kind)) {
      move(SplitByColumns(right, join.conditions, *both, true), join.conditions, to_right);
    }
    // A condition from above can filter a side that is never padded with nulls.
    if (OutputsLeft(join.kind) && !KeepsUnmatchedRight(join.kind)) {
      const bool drops_rows = join.kind == JoinKind::kSemi || join.kind == JoinKind::kAnti;
      move(SplitByColumns(left, above, *plan->schema, drops_rows), above, to_left);
    }
    if (OutputsRight(join.kind) && !KeepsUnmatchedLeft(join.kind)) {
      move(SplitByColumns(right, above, *plan->schema, join.kind != JoinKind::kRight), above,
           to_right);
    }
    std::vector<PlanPtr> inputs = {Push(plan->inputs[0], std::move(to_left)),
                                   Push(plan->inputs[1], std::move(to_right))};
    return Filtered(MakePlanUnchecked(std::move(join), std::move(inputs), plan->schema),
                    std::move(above));
  }
};

}  // namespace

PlanPtr PushFilters(const PlanPtr& root) { return FilterPusher(root).Visit(root, {}); }

}  // namespace tammar::internal

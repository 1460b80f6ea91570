#include "physical/join.h"

#include <algorithm>
#include <numeric>

#include "ops/basic.h"
#include "ops/exchange/hold.h"
#include "ops/join/filter_merge.h"
#include "physical/join_exchange.h"
#include "physical/size_bound.h"
#include "plan/join_bounds.h"

namespace tammar::internal {
namespace {

// One side of a join, with its keys as bare columns.
struct JoinSide {
  PhysicalPtr rows;
  std::vector<std::string> keys;

  // If the rows are partitioned by exactly these keys already, returns the positions of the keys in
  // the sequence in which they were hashed.
  std::optional<std::vector<size_t>> PartitionKeyPositions() const {
    auto positions = rows->gives.distribution.KeysAmong(keys);
    return positions && positions->size() == keys.size() ? positions : std::nullopt;
  }
  std::vector<std::string> KeysAt(const std::vector<size_t>& positions) const {
    std::vector<std::string> names;
    for (const size_t position : positions) names.push_back(keys[position]);
    return names;
  }
};

class JoinPlanner {
 public:
  JoinPlanner(const PlanPtr& plan, std::vector<std::string> columns, Planning& planning)
      : plan_(plan), planning_(planning), parallelism_(planning.parallelism()) {
    const JoinNode& join = *plan->as<JoinNode>();
    auto [keys, residual] = SplitConditions(join.conditions, *left()->schema, *right()->schema);
    options_ = {.kind = join.kind,
                .keys = std::move(keys),
                .residual = residual.empty() ? nullptr : Conjunction(residual),
                .bounds = ChooseBounds(residual, *left()->schema, *right()->schema),
                .columns = std::move(columns),
                .mark = join.mark,
                .runtime_filters = join.runtime_filters};
  }

  PhysicalPtr Plan() {
    const PhysicalPtr build = planning_.Unmarked(right());
    const PhysicalPtr probe = planning_.Unmarked(left());
    if (parallelism_.shards == 1) return Join(probe, build);
    if (options_.keys.empty() && !CanBroadcast()) {
      return Join(OnOneChannel(probe), OnOneChannel(build));
    }
    if (options_.keys.empty() || IsSureToBroadcast()) {
      return Join(probe, Broadcast(build, parallelism_));
    }
    return PlanByKeys(probe, build);
  }

 private:
  const PlanPtr& left() const { return plan_->inputs[0]; }
  const PlanPtr& right() const { return plan_->inputs[1]; }

  // A join that emits right rows by whether they matched cannot broadcast them, since no worker
  // would know which ones the others matched.
  bool CanBroadcast() const { return !EmitsBuildRowsLast(options_.kind); }

  double EstimatedRightBytes() {
    return BytesToSend(planning_.EstimatedRows(right()), *right()->schema);
  }

  // Estimates the left rows that would be sent. Runtime filters drop most of those without a match.
  double FilteredLeftRows() {
    const double rows = planning_.EstimatedRows(left());
    if (options_.runtime_filters.empty()) return rows;
    return std::min(rows, 2 * planning_.EstimatedRows(plan_));
  }

  // Whether the worker that got all left rows would have much more to do than its share of a scan.
  bool CouldBeOverloaded() {
    return planning_.EstimatedRows(left()) >= kManyRows &&
           FilteredLeftRows() * parallelism_.shards >= ScannedRows(left()) / 2;
  }

  // The largest right side whose copies cost less than partitioning both sides would. With R and L
  // bytes on the two sides and n workers, a broadcast sends (n - 1) R. Partitioning is taken to
  // cost L + R / 2.
  double BroadcastLimit() {
    constexpr double kNegligibleBytes = 4 << 20;
    const double copies = parallelism_.shards - 1;
    const double worthwhile =
        std::max(kNegligibleBytes / copies,
                 BytesToSend(FilteredLeftRows(), *left()->schema) / (copies - 0.5));
    return std::min(worthwhile, static_cast<double>(planning_.settings().broadcast_bytes));
  }

  bool ExpectsToBroadcast() { return CanBroadcast() && EstimatedRightBytes() <= BroadcastLimit(); }

  // Whether to broadcast without waiting for the right side's real size. To leave the choice open
  // costs an exchange before the probe, so that is done only if a wrong estimate could do real
  // harm.
  bool IsSureToBroadcast() {
    constexpr double kHarmlessBytes = 64 << 20;
    if (!ExpectsToBroadcast()) return false;
    const double max_bytes =
        BytesToSend(RowUpperBound(right(), planning_.estimator()), *right()->schema);
    const double left_bytes = BytesToSend(ScannedRows(left()), *left()->schema);
    return max_bytes <= static_cast<double>(planning_.settings().broadcast_bytes) &&
           max_bytes * (parallelism_.shards - 1) <= std::max(kHarmlessBytes, left_bytes);
  }

  // Computes the side's keys as columns, and makes the join's options refer to those.
  JoinSide WithNamedKeys(const PhysicalPtr& rows, const Schema& schema, ExprPtr JoinKey::* side) {
    std::vector<ExprPtr*> keys;
    for (JoinKey& key : options_.keys) keys.push_back(&(key.*side));
    std::vector<NamedExpr> columns = ColumnRefs(schema.names());
    std::vector<std::string> names = MaterializeKeys(keys, columns);
    return {Project(rows, columns, schema), std::move(names)};
  }

  PhysicalPtr PlanByKeys(const PhysicalPtr& probe_rows, const PhysicalPtr& build_rows) {
    const std::vector<JoinKey> keys = options_.keys;
    Exprs left_keys;
    Exprs right_keys;
    for (const JoinKey& key : keys) {
      left_keys.push_back(key.left);
      right_keys.push_back(key.right);
    }
    JoinExchange exchange{.kind = AgreeingKind(*plan_, left_keys, right_keys),
                          .shards = parallelism_.shards};
    const bool is_hashed = exchange.kind == Partitioner::Kind::kHash;
    options_.is_routed_untyped = !is_hashed;
    const JoinSide probe = WithNamedKeys(probe_rows, *left()->schema, &JoinKey::left);
    const JoinSide build = WithNamedKeys(build_rows, *right()->schema, &JoinKey::right);
    if (const auto key_positions = is_hashed ? probe.PartitionKeyPositions() : std::nullopt) {
      return JoinPartitioned(probe, build, *key_positions, exchange);
    }

    // A hot key's right rows go to every worker, so only a join that could broadcast can spread
    // one.
    bool samples_keys = false;
    if (is_hashed && CanBroadcast() && CouldBeOverloaded()) {
      const auto hot_keys = SampleHotKeys(*plan_, keys, parallelism_.shards, planning_.estimator());
      exchange.hot_keys = hot_keys.value_or(std::vector<uint64_t>());
      // If the keys cannot be sampled now, sample them while the query runs. That would deadlock
      // with a runtime filter: the left side would wait for a filter that waits for the left side's
      // sample.
      samples_keys = !hot_keys && options_.runtime_filters.empty();
    }
    const bool may_broadcast = CanBroadcast() && (!IsWholeTable(*right()) || ExpectsToBroadcast());
    if (may_broadcast || samples_keys) return JoinAdaptively(probe, build, exchange, samples_keys);
    std::vector<size_t> key_positions(keys.size());
    std::iota(key_positions.begin(), key_positions.end(), 0);
    return JoinPartitioned(probe, build, key_positions, exchange);
  }

  PhysicalPtr JoinPartitioned(const JoinSide& probe, const JoinSide& build,
                              const std::vector<size_t>& key_positions, JoinExchange exchange) {
    exchange.left_keys = probe.KeysAt(key_positions);
    exchange.right_keys = build.KeysAt(key_positions);
    const bool is_plain = exchange.kind == Partitioner::Kind::kHash && exchange.hot_keys.empty();
    const std::vector<Partitioner> partitioners = exchange.Partitioned();
    const auto placed = [&](const JoinSide& side, const Partitioner& partitioner) {
      if (is_plain && side.PartitionKeyPositions() == key_positions) return side.rows;
      PhysicalPtr rows = Shuffle(side.rows, partitioner, parallelism_);
      if (is_plain) {
        rows->gives.distribution =
            Distribution::Hashed(Distribution::Kind::kHashToWorker, partitioner.keys);
      }
      return rows;
    };
    const PhysicalPtr filters = MergedFilters(build);
    PhysicalPtr joined = Join(placed(probe, partitioners[kProbeInput]),
                              placed(build, partitioners[kBuildInput]), filters);
    DelayReader(*joined);
    return joined;
  }

  PhysicalPtr JoinAdaptively(JoinSide probe, JoinSide build, JoinExchange exchange,
                             bool samples_keys) {
    exchange.left_keys = probe.keys;
    exchange.right_keys = build.keys;
    exchange.broadcast_limit = BroadcastLimit();
    exchange.samples_keys = samples_keys;
    exchange.left_rows = planning_.EstimatedRows(left());
    exchange.right_rows = planning_.EstimatedRows(right());
    probe.rows = Apply(HoldSpec(exchange.HoldOf(kProbeInput, parallelism_)), {probe.rows});
    build.rows = Apply(HoldSpec(exchange.HoldOf(kBuildInput, parallelism_)), {build.rows});
    const std::vector<Partitioner> likely =
        ExpectsToBroadcast() ? exchange.Broadcasting() : exchange.Partitioned();
    const auto planner = std::make_shared<const ExchangePlanner>(
        [exchange](std::span<const InputStatistics> inputs) { return exchange.Plan(inputs); });
    const PhysicalPtr filters = MergedFilters(build);
    PhysicalPtr joined =
        Join(AdaptiveShuffle(probe.rows, likely[kProbeInput], parallelism_, planner, kProbeInput),
             AdaptiveShuffle(build.rows, likely[kBuildInput], parallelism_, planner, kBuildInput),
             filters);
    if (!samples_keys) DelayReader(*joined);
    return joined;
  }

  // Makes the left side's reader wait for the table, since rows that came earlier would spill.
  static void DelayReader(const PhysicalPlan& probe) {
    const PhysicalPtr& input = probe.inputs[0];
    if (input->is_exchange()) AsExchange(input).reader_waits_for = probe.after.front();
  }

  // Plans the runtime filters of a partitioned join. A worker's table has only its share of the
  // keys, so they are gathered on one channel, merged and broadcast, and the table makes no filters
  // itself. Returns null if the filters would cost more than they could save; they then stay empty.
  PhysicalPtr MergedFilters(const JoinSide& build) {
    // A filter has about two bytes a key, and goes to every worker. It is taken to drop half the
    // left rows.
    constexpr double kLeftBytesOfKey = 4;
    constexpr double kMaxKeys = 1 << 25;
    const auto wanted = std::exchange(options_.runtime_filters, {});
    const double left_bytes = BytesToSend(planning_.EstimatedRows(left()), *left()->schema);
    const double max_keys =
        std::clamp(left_bytes / kLeftBytesOfKey / parallelism_.shards, kManyRows, kMaxKeys);
    if (wanted.empty() || planning_.EstimatedRows(right()) > max_keys) return nullptr;
    std::vector<std::pair<std::string, RuntimeFilterId>> filters;
    std::vector<std::string> keys;
    for (const auto& [key, id] : wanted) {
      filters.emplace_back(build.keys[key], id);
      keys.push_back(build.keys[key]);
    }
    const PhysicalPtr gathered = Exchange(build.rows, {}, 1);
    AsExchange(gathered).edge.projection = KeepColumnsSpec(keys);
    AsExchange(gathered).edge.fills_outputs = true;
    const MergeFiltersOptions limits{
        static_cast<size_t>(max_keys),
        static_cast<size_t>(ScannedRows(left()) / parallelism_.shards)};
    const PhysicalPtr merged = Apply(MergeFiltersSpec(limits), {gathered});
    return Apply(InstallFiltersSpec(std::move(filters)), {Broadcast(merged, parallelism_)});
  }

  // `filters`, if not null, publishes the runtime filters in place of the table.
  PhysicalPtr Join(const PhysicalPtr& probe, const PhysicalPtr& build,
                   const PhysicalPtr& filters = nullptr) {
    const HashJoinSpecs specs = HashJoin(options_);
    const PhysicalPtr table = Apply(specs.build, {build});
    PhysicalPtr joined = Apply(specs.probe, {probe});
    joined->after = {table};
    if (filters) joined->after.push_back(filters);
    for (const auto& [key, id] : plan_->as<JoinNode>()->runtime_filters) {
      joined->after.back()->publishes.push_back(id);
    }
    joined->gives.distribution = DistributionAfter(probe->gives.distribution);
    return joined;
  }

  // The distribution of the join's output, given that of its left rows.
  Distribution DistributionAfter(Distribution distribution) const {
    // Right rows without a match have null left keys, on any worker.
    const bool keeps_places = distribution.is_hashed() && !KeepsUnmatchedRight(options_.kind);
    if (!keeps_places || parallelism_.shards == 1) return {};
    // A join that spills redistributes its rows among its worker's channels.
    distribution.kind =
        parallelism_.threads == 1 ? Distribution::Kind::kHash : Distribution::Kind::kHashToWorker;
    const bool has_equal_keys = options_.kind == JoinKind::kInner;
    for (NameSet& names : distribution.keys) {
      for (const JoinKey& key : options_.keys) {
        const bool are_bare =
            key.left->is(Expr::Kind::kColumn) && key.right->is(Expr::Kind::kColumn);
        if (has_equal_keys && are_bare && HaveOneKnownType(key) && names.contains(key.left->name)) {
          names.insert(key.right->name);
        }
      }
    }
    return distribution.After(ColumnRefs(options_.columns.value()));
  }

  bool HaveOneKnownType(const JoinKey& key) const {
    const Schema& left_schema = *left()->schema;
    const Schema& right_schema = *right()->schema;
    if (!left_schema.Find(key.left->name) || !right_schema.Find(key.right->name)) return false;
    return AgreeingKind(*plan_, {key.left}, {key.right}) == Partitioner::Kind::kHash;
  }

  const PlanPtr& plan_;
  Planning& planning_;
  const Parallelism parallelism_;
  JoinOptions options_;
};

}  // namespace

PhysicalPtr PlanJoin(const PlanPtr& plan, std::vector<std::string> columns, Planning& planning) {
  return JoinPlanner(plan, std::move(columns), planning).Plan();
}

}  // namespace tammar::internal

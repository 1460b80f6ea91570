#include "storage/client/storage_table.h"

#include <algorithm>

#include "expr/evaluator.h"
#include "expr/print.h"
#include "io/plain_scan.h"
#include "plan/rewrite.h"
#include "storage/client/storage_scan.h"
#include "substrait/subplan.h"

namespace tammar::internal::storage {
namespace {

struct PushedWork {
  Subplan subplan;
  SubplanGuess guess;
  // The subplan's encoding for each host, in the order of the hosts.
  std::vector<std::string> plans;
};

// The hosts' tables and their union, which stay the same whatever is pushed.
struct MultiHostTable {
  explicit MultiHostTable(std::vector<HostTable> given) : hosts(std::move(given)) {
    std::vector<SchemaPtr> schemas;
    for (const HostTable& host : hosts) {
      schemas.push_back(host.table->schema);
      rows += static_cast<double>(host.table->rows);
    }
    schema = MakeSchema(UnionOfColumns(schemas, hosts[0].table->name, "servers"));
  }

  // Rewrites `subplan` for a host that may lack some of the columns, spell them differently, or
  // have them in narrower types.
  Subplan For(const HostTable& host, Subplan subplan) const {
    Replacements conformed;
    for (const auto& [name, type] : schema->fields()) {
      const std::optional<size_t> own = FindUnionColumn(*host.table->schema, *schema, name);
      if (!own) {
        conformed[name] = CastTo(Literal(Value()), type);
        continue;
      }
      const Field& stored = (*host.table->schema)[*own];
      if (stored.name != name) conformed[name] = ColumnRef(stored.name);
      if (stored.type != type) conformed[name] = CastTo(ColumnRef(stored.name), type);
    }
    const auto conform = [&](const ExprPtr& expr) { return Substitute(expr, conformed); };
    for (ExprPtr& filter : subplan.filters) filter = conform(filter);
    for (NamedExpr& column : subplan.columns) column.expr = conform(column.expr);
    for (NamedAggregate& aggregate : subplan.aggregates) {
      aggregate.call = aggregate.call.Map(conform);
    }
    return subplan;
  }

  // The hosts' distinct counts add up where their ranges are disjoint. Otherwise the hosts are
  // assumed to hold the same values.
  ColumnStatistics Statistics(const Field& field) const {
    ColumnStatistics all;
    for (const HostTable& host : hosts) {
      const std::optional<size_t> column =
          FindUnionColumn(*host.table->schema, *schema, field.name);
      if (!column || (*host.table->schema)[*column].type != field.type) return {};
      const ColumnStatistics own = host.table->Statistics(*column);
      const bool is_apart =
          !all.max.is_null() && !own.min.is_null() && (all.max < own.min || own.max < all.min);
      if (own.distinct) {
        const double before = all.distinct.value_or(0);
        all.distinct = is_apart ? before + *own.distinct : std::max(before, *own.distinct);
      }
      all.null_share +=
          own.null_share * static_cast<double>(host.table->rows) / std::max(1.0, rows);
      if (own.min.is_null()) continue;
      if (all.min.is_null() || own.min < all.min) all.min = own.min;
      if (all.max.is_null() || all.max < own.max) all.max = own.max;
    }
    return all;
  }

  std::vector<HostTable> hosts;
  SchemaPtr schema;
  double rows = 0;
};

using SavedHosts = std::vector<std::pair<StorageSettings, std::string>>;
TablePtr ReopenStorageTable(const SavedHosts& saved, std::optional<PushedWork> pushed);

std::string DescribeSubplan(const Subplan& subplan) {
  std::vector<std::string> steps;
  if (!subplan.filters.empty()) steps.push_back("filter " + ToSql(Conjunction(subplan.filters)));
  if (subplan.is_grouped) {
    steps.push_back(Cat("partial aggregate ", ToSql(subplan.aggregates),
                        subplan.columns.empty() ? "" : " by ", ToSql(subplan.columns)));
  } else {
    steps.push_back("project " + ToSql(subplan.columns));
  }
  if (subplan.limit) {
    steps.push_back(subplan.order.empty()
                        ? Cat("limit ", *subplan.limit)
                        : Cat("top ", *subplan.limit, " by ", ToSql(subplan.order)));
  }
  return JoinText(steps, "; ");
}

class StorageTable final : public RemoteTable {
 public:
  StorageTable(std::shared_ptr<const MultiHostTable> whole, std::optional<PushedWork> pushed)
      : whole_(std::move(whole)),
        pushed_(std::move(pushed)),
        schema_(pushed_ ? ResultOf(pushed_->subplan, whole_->schema) : whole_->schema) {}

  std::string Describe() const override {
    if (states_) return states_->Describe();
    std::vector<std::string> locations;
    for (const HostTable& host : whole_->hosts) {
      locations.push_back(host.connection->settings().location);
    }
    const std::string name =
        Cat("storage '", whole_->hosts[0].table->name, "' at ", JoinText(locations));
    return pushed_ ? Cat(name, " {pushed: ", DescribeSubplan(pushed_->subplan), '}') : name;
  }

  SchemaPtr schema() const override { return schema_; }
  double EstimateRows() const override { return pushed_ ? pushed_->guess.rows : whole_->rows; }
  ColumnStatistics Statistics(size_t column) const override {
    if (!pushed_) return whole_->Statistics((*schema_)[column]);
    const std::vector<ColumnStatistics>& guessed = pushed_->guess.columns;
    return column < guessed.size() ? guessed[column] : ColumnStatistics();
  }
  // Only Parquet fragments have a known number of rows, and they come first.
  bool IsColumnar() const override {
    return std::ranges::all_of(whole_->hosts, [](const HostTable& host) {
      return host.table->fragments.empty() || host.table->fragments.back().rows >= 0;
    });
  }

  SourceSpecPtr Scan(ScanRequest request) const override {
    ScanRequest rest = request;
    const Subplan subplan = pushed_ ? pushed_->subplan : TakeReaderWork(rest);
    std::vector<HostScan> hosts;
    for (size_t i = 0; i < whole_->hosts.size(); ++i) {
      const HostTable& host = whole_->hosts[i];
      std::optional<PushedPlan> plan;
      if (pushed_) {
        const double share = static_cast<double>(host.table->rows) / std::max(1.0, whole_->rows);
        plan = PushedPlan{pushed_->plans[i], pushed_->guess};
        plan->guess.input_rows *= share;
      }
      hosts.emplace_back(host, whole_->For(host, subplan), std::move(plan));
    }
    SchemaPtr given = pushed_ ? schema_ : ResultOf(subplan, schema_);
    return StorageScan(shared_from_this(), std::move(hosts), std::move(given), std::move(request),
                       std::move(rest));
  }

  void Save(Archive& archive) const override {
    SavedHosts saved;
    for (const HostTable& host : whole_->hosts) {
      saved.emplace_back(host.connection->settings(), EncodeTable(*host.table));
    }
    archive.SaveCall<&ReopenStorageTable>(saved, pushed_);
  }

  const Subplan* subplan() const override { return pushed_ ? &pushed_->subplan : nullptr; }

  // A filter that can fail is not pushed ahead of one that stays, which may be its guard.
  SplitFilters Split(const std::vector<ExprPtr>& filters) const override {
    SplitFilters split;
    for (const ExprPtr& whole : filters) {
      for (const ExprPtr& filter : Conjuncts(whole)) {
        const bool may_go_first = split.kept.empty() || !CanFail(filter, *whole_->schema);
        if (may_go_first && substrait::CanWrite(filter)) {
          split.pushed.push_back(filter);
        } else {
          split.kept.push_back(filter);
        }
      }
    }
    return split;
  }

  RemoteTablePtr With(Subplan subplan, SubplanGuess guess) const override {
    const auto runs_plans = [](const HostTable& host) { return host.connection->runs_plans(); };
    if (std::ranges::none_of(whole_->hosts, runs_plans)) return nullptr;
    PushedWork work{std::move(subplan), std::move(guess)};
    for (const HostTable& host : whole_->hosts) {
      std::optional<std::string> plan = substrait::TryWriteSubplan(
          host.table->name, *host.table->schema, whole_->For(host, work.subplan));
      if (!plan) return nullptr;
      work.plans.push_back(*std::move(plan));
    }
    return std::make_shared<StorageTable>(whole_, std::move(work));
  }

  RemoteTablePtr Offering(RemoteTablePtr states) const override {
    auto copy = std::make_shared<StorageTable>(*this);
    copy->states_ = std::move(states);
    return copy;
  }
  RemoteTablePtr offered_states() const override { return states_; }

 private:
  // Moves out of `request` the filters that the client's Parquet reader applies as it decodes.
  Subplan TakeReaderWork(ScanRequest& request) const {
    auto [early, late] = Split(request.filters);
    request.filters = std::move(late);
    Subplan subplan{std::move(early), ColumnRefs(ColumnsToRead(*schema_, request)->names())};
    request.runtime_filters.clear();
    return subplan;
  }

  std::shared_ptr<const MultiHostTable> whole_;
  std::optional<PushedWork> pushed_;
  SchemaPtr schema_;
  RemoteTablePtr states_;
};

TablePtr ReopenStorageTable(const SavedHosts& saved, std::optional<PushedWork> pushed) {
  std::vector<HostTable> hosts;
  for (const auto& [settings, entry] : saved) {
    hosts.push_back({SharedConnection(settings), DecodeTable(entry, "a table's entry")});
  }
  return std::make_shared<StorageTable>(std::make_shared<const MultiHostTable>(std::move(hosts)),
                                        std::move(pushed));
}

}  // namespace

TablePtr OpenStorageTable(const std::vector<ConnectionPtr>& connections, const std::string& name) {
  if (connections.empty()) Fail(Fault::kQuery, "no storage location was named");
  std::vector<HostTable> hosts;
  std::set<std::pair<std::string, std::string>> seen;
  for (const ConnectionPtr& connection : connections) {
    const StorageSettings& settings = connection->settings();
    const bool is_new = seen.emplace(settings.location, settings.config_path).second;
    if (!is_new) {
      Fail(Fault::kQuery, settings.location, " is named twice, which would double its rows");
    }
    const Catalog catalog = connection->catalog();
    if (connections.size() > 1 && !catalog.contains(name)) {
      Fail(Fault::kQuery, settings.location, " has no table '", name, "'");
    }
    hosts.push_back({connection, FindTable(catalog, name)});
  }
  return std::make_shared<StorageTable>(std::make_shared<const MultiHostTable>(std::move(hosts)),
                                        std::nullopt);
}

}  // namespace tammar::internal::storage

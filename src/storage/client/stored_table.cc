#include "storage/client/stored_table.h"

#include <arrow/record_batch.h>

#include <algorithm>

#include "core/arrow_bridge.h"
#include "expr/cast.h"
#include "expr/evaluator.h"
#include "expr/print.h"
#include "io/plain_scan.h"
#include "storage/client/translate.h"
#include "storage/pruning.h"
#include "storage/substrait.h"

namespace tammar::internal::storage {
namespace {

// What all channels of one scan go by.
struct StoredScan {
  ConnectionPtr connection;
  TableInfoPtr table;
  /// Empty for plain reads.
  std::string plan;
  /// Of what the plan gives, in the engine's types.
  SchemaPtr result;
  /// The parts of each work item.
  std::vector<std::vector<int64_t>> items;
};

class StoredSource : public Source {
 public:
  StoredSource(std::shared_ptr<const StoredScan> scan, SchemaPtr columns, RunContext& run)
      : scan_(std::move(scan)), columns_(std::move(columns)), run_(run) {}

  void Start(size_t item) override {
    Request request{scan_->table->name, scan_->table->id, scan_->items[item], scan_->plan};
    if (request.plan.empty()) request.columns = columns_->names();
    reader_ =
        ReadAhead([scan = scan_, request,
                   bytes = bytes_] { return scan->connection->Read(scan->table, request, bytes); },
                  [this] { run_.CheckCancelled(); });
  }

  bool Next(Batch& out) override {
    const ArrowBatch batch = reader_->Next();
    run_.bytes_read += bytes_->exchange(0);
    if (!batch) return false;
    const Schema& sent = scan_->plan.empty() ? *columns_ : *scan_->result;
    if (batch->num_columns() != static_cast<int>(sent.size())) {
      Fail(Fault::kData, "the storage side sent other columns of '", scan_->table->name, "'");
    }
    out = {columns_, {}, static_cast<size_t>(batch->num_rows())};
    for (const Field& field : columns_->fields()) {
      const Column column = ImportArray(batch->column(sent.IndexOf(field.name)));
      out.columns.push_back(Cast(column, field.type, CastMode::kLossless));
    }
    return true;
  }

 private:
  std::shared_ptr<const StoredScan> scan_;
  SchemaPtr columns_;
  RunContext& run_;
  ByteCount bytes_ = std::make_shared<std::atomic<size_t>>();
  ReaderPtr reader_;
};

TablePtr ReopenStoredTable(const StorageSettings& settings, const std::string& entry,
                           Subplan subplan, SchemaPtr schema, bool is_pushed);

class StoredTable : public RemoteTable {
 public:
  // Without a guess, the subplan is the whole table, which is read plainly.
  StoredTable(ConnectionPtr connection, TableInfoPtr table, Subplan subplan, SchemaPtr schema,
              std::optional<SubplanGuess> guess)
      : connection_(std::move(connection)),
        table_(std::move(table)),
        subplan_(std::move(subplan)),
        schema_(std::move(schema)),
        guess_(std::move(guess)) {}

  std::string Describe() const override {
    std::string name = Cat("storage '", table_->name, "' at ", connection_->settings().location);
    if (!guess_) return name;
    std::vector<std::string> steps;
    if (!subplan_.filters.empty())
      steps.push_back("filter " + ToSql(Conjunction(subplan_.filters)));
    if (subplan_.is_grouped) {
      steps.push_back(Cat("partial aggregate ", ToSql(subplan_.aggregates),
                          subplan_.columns.empty() ? "" : " by ", ToSql(subplan_.columns)));
    } else {
      steps.push_back("project " + ToSql(subplan_.columns));
    }
    return Cat(name, " {pushed: ", JoinText(steps, "; "), '}');
  }

  SchemaPtr schema() const override { return schema_; }
  double EstimateRows() const override { return guess_ ? guess_->rows : table_->rows; }
  ColumnStatistics Statistics(size_t column) const override {
    if (guess_) return guess_->columns[column];
    const auto bounds = table_->Bounds(column);
    if (!bounds) return {};
    ColumnStatistics known{bounds->first, bounds->second};
    if (known.min.type().layout() != Layout::kString) {
      const double span =
          static_cast<double>(known.max.integer()) - static_cast<double>(known.min.integer());
      known.distinct = std::min(span + 1, EstimateRows());
    }
    return known;
  }

  SourceSpecPtr Scan(ScanRequest request) const override {
    const auto scan = std::make_shared<StoredScan>(StoredScan{connection_, table_, "", schema_});
    if (guess_) scan->plan = WriteSubstrait(Translate(*table_, subplan_).value());
    scan->items = ItemsOf(MatchingParts(guess_ ? subplan_.filters : request.filters));
    return PlainScan(shared_from_this(), std::move(request), scan->items.size(),
                     [scan](const SchemaPtr& columns, ChannelContext& context) {
                       return std::make_unique<StoredSource>(scan, columns, context.run());
                     });
  }

  void Save(Archive& archive) const override {
    archive.SaveCall<&ReopenStoredTable>(connection_->settings(), EncodeTable(*table_), subplan_,
                                         schema_, guess_.has_value());
  }

  const Subplan& subplan() const override { return subplan_; }
  bool Accepts(const Subplan& subplan) const override {
    return connection_->runs_plans() && Translate(*table_, subplan).has_value();
  }
  TablePtr With(Subplan subplan, SchemaPtr schema, SubplanGuess guess) const override {
    return std::make_shared<StoredTable>(connection_, table_, std::move(subplan), std::move(schema),
                                         std::move(guess));
  }

 private:
  std::vector<int64_t> MatchingParts(const std::vector<ExprPtr>& filters) const {
    TableUse use{table_->name, ExportSchema(*table_->schema)};
    for (const ExprPtr& filter : Conjuncts(Conjunction(filters))) {
      if (const auto plan = Translate(*table_, {{filter}})) {
        use.filters.push_back(
            OptionsOf<acero::FilterNodeOptions>(InputOf(*plan)).filter_expression);
      }
    }
    return PartsThatMayMatch(*table_, use);
  }

  // A request for an aggregate costs the client the same however many rows it covers.
  std::vector<std::vector<int64_t>> ItemsOf(const std::vector<int64_t>& parts) const {
    const int64_t enough = subplan_.is_grouped ? connection_->rows_per_request() : 0;
    std::vector<std::vector<int64_t>> items;
    int64_t rows = enough;
    for (const int64_t part : parts) {
      if (rows >= enough) {
        items.emplace_back();
        rows = 0;
      }
      items.back().push_back(part);
      rows += table_->parts[part].rows < 0 ? enough : table_->parts[part].rows;
    }
    return items;
  }

  ConnectionPtr connection_;
  TableInfoPtr table_;
  Subplan subplan_;
  SchemaPtr schema_;
  std::optional<SubplanGuess> guess_;
};

TablePtr ReopenStoredTable(const StorageSettings& settings, const std::string& entry,
                           Subplan subplan, SchemaPtr schema, bool is_pushed) {
  std::optional<SubplanGuess> guess;
  if (is_pushed) guess = {1, std::vector<ColumnStatistics>(schema->size())};
  return std::make_shared<StoredTable>(SharedConnection(settings),
                                       DecodeTable(entry, "a table's entry"), std::move(subplan),
                                       std::move(schema), std::move(guess));
}

}  // namespace

TablePtr OpenStoredTable(const ConnectionPtr& connection, const std::string& name) {
  const TableInfoPtr table = FindTable(connection->catalog(), name);
  return std::make_shared<StoredTable>(connection, table,
                                       Subplan{.columns = ColumnRefs(table->schema->names())},
                                       table->schema, std::nullopt);
}

}  // namespace tammar::internal::storage

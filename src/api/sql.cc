#include "api/sql.h"

#include "api/access.h"
#include "api/execution.h"
#include "api/lake_write.h"
#include "api/session.h"
#include "api/sql_files.h"
#include "api/stored_rows.h"
#include "api/user_aggregate.h"
#include "core/arrow_bridge.h"
#include "core/ascii.h"
#include "expr/scalar_code.h"
#include "plan/rewrite.h"
#include "sql/binder.h"
#include "sql/built_in_macros.h"
#include "substrait/read.h"

namespace tammar {
namespace internal {
namespace {

ConfigValue ToConfigValue(const std::string& key, const sql::OptionValue& value) {
  if (const auto* flag = std::get_if<bool>(&value)) return *flag;
  if (const auto* count = std::get_if<int64_t>(&value)) return *count;
  if (const auto* real = std::get_if<double>(&value)) return *real;
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  const auto* items = std::get_if<std::vector<sql::OptionValue>>(&value);
  const auto is_text = [](const sql::OptionValue& it) {
    return std::holds_alternative<std::string>(it);
  };
  if (items == nullptr || !std::ranges::all_of(*items, is_text)) {
    Fail(Fault::kQuery, "the setting '", key,
         "' must be a number, text, a boolean or a list of names");
  }
  Names names;
  for (const sql::OptionValue& item : *items) names.push_back(std::get<std::string>(item));
  return names;
}

class ContextHost : public sql::Host {
 public:
  ContextHost(const Context& context, std::string text)
      : context_(context), session_(*Access::Get(context)), text_(std::move(text)) {}

  sql::Rights rights() const override { return sql::Rights::kAll; }

  Batch Run(const PlanPtr& plan) override {
    constexpr size_t kRowsAtOnce = 4096;
    const RunTotalsScope scope(session_, totals_);
    return internal::Concatenate(
        ImportTable(*session_.Collect(WithSqlText(plan, text_)), kRowsAtOnce));
  }

  PlanPtr Store(const PlanPtr& plan) override {
    const RunTotalsScope scope(session_, totals_);
    return ScanPlan(session_.Store(WithSqlText(plan, text_)));
  }

  PlanPtr Concatenate(const std::vector<PlanPtr>& scans) override {
    const RunTotalsScope scope(session_, totals_);
    std::vector<StoredTablePtr> tables;
    for (const PlanPtr& scan : scans) {
      auto table = std::dynamic_pointer_cast<const StoredTable>(scan->as<ScanNode>()->table);
      // A table that was created without rows begins as an EmptyPlan, which nothing has stored.
      tables.push_back(table ? std::move(table) : session_.Store(scan));
    }
    const auto store = [&](const StoredTablePtr& tail) { return session_.Store(ScanPlan(tail)); };
    return ScanPlan(StoredTable::Concatenate(scans[0]->schema, tables)->Compacted(store));
  }

  std::string Explain(const PlanPtr& plan, bool analyze) override {
    return session_.Explain(WithSqlText(plan, text_), analyze);
  }

  std::optional<std::string> ReaderFor(const std::string& location) override {
    return internal::ReaderFor(context_, location);
  }

  const std::vector<std::string>& ReaderNames() override { return FileReaderNames(); }

  PlanPtr Read(const std::string& reader, const sql::OptionValue& locations,
               const sql::Options& options) override {
    return ReadFiles(context_, reader, locations, options);
  }

  int64_t Copy(const PlanPtr& rows, const std::string& location,
               const sql::Options& options) override {
    const RunTotalsScope scope(session_, totals_);
    return CopyTo(context_, WithSqlText(rows, text_), location, options);
  }

  LakeCatalogPtr Attach(const std::string& location, const sql::Options& options) override {
    const auto attach = session_.lake_libraries().attach;
    if (!attach) Fail(Fault::kQuery, "ATTACH needs Python's libraries, so C++ alone lacks it");
    return attach(context_, location, options);
  }

  void BeforeLakeWrite() override {}

  std::vector<WrittenFile> WriteLake(const PlanPtr& rows, const LakeTablePtr& table,
                                     LakeChange change) override {
    const RunTotalsScope scope(session_, totals_);
    return internal::WriteLake(session_, WithSqlText(rows, text_), table, std::move(change));
  }

  void Configure(const std::string& key, const sql::OptionValue& value) override {
    if (std::holds_alternative<std::monostate>(value)) {
      session_.ResetConfig(key);
    } else {
      session_.SetConfig(key, ToConfigValue(key, value));
    }
  }

  sql::OptionValue Setting(const std::string& key) override {
    const auto convert = []<class T>(const T& value) -> sql::OptionValue {
      if constexpr (std::is_same_v<T, Names>) {
        return std::vector<sql::OptionValue>(value.begin(), value.end());
      } else {
        return value;
      }
    };
    return std::visit(convert, session_.GetConfig(key));
  }

 private:
  const Context& context_;
  Session& session_;
  const std::string text_;
  // A statement may run several queries, and the session's last run covers them all.
  RunStats totals_;
};

sql::SnippetNames NamesOf(const DataStream& stream) {
  return {.columns = stream.columns(), .catalog = Access::SessionOf(stream).catalog().Snapshot()};
}

}  // namespace

std::unique_ptr<sql::Host> MakeSqlHost(const Context& context, const std::string& text) {
  return std::make_unique<ContextHost>(context, text);
}

sql::Parameters ToParameters(const SqlParameters& parameters) {
  sql::Parameters values;
  for (const auto& [name, value] : parameters) values[AsciiLower(name)] = Access::Get(value);
  return values;
}

std::vector<sql::Parameters> ToParameters(const std::vector<SqlParameters>& bindings) {
  std::vector<sql::Parameters> values;
  values.reserve(bindings.size());
  for (const SqlParameters& parameters : bindings) values.push_back(ToParameters(parameters));
  return values;
}

std::pair<sql::ResultKind, DataStream> RunSql(const Context& context, const std::string& text,
                                              const SqlParameters& parameters, bool writes) {
  ContextHost host(context, text);
  const std::shared_ptr<Session>& session = Access::Get(context);
  const sql::ScriptResult result = sql::RunScript(
      sql::Source::Trusted(text), ToParameters(parameters), session->catalog(), host, writes);
  return {result.kind, Access::Make<DataStream>(session, WithSqlText(result.plan, text))};
}

std::optional<int64_t> RunSqlForEach(const Context& context, const std::string& text,
                                     const std::vector<SqlParameters>& bindings) {
  ContextHost host(context, text);
  return sql::RunScriptForEach(sql::Source::Trusted(text), ToParameters(bindings),
                               Access::Get(context)->catalog(), host);
}

void RegisterTable(const Context& context, const std::string& name, const DataStream& rows,
                   const LakeTablePtr& lake) {
  const size_t dot = name.rfind('.');
  const sql::QualifiedName place{
      dot == std::string::npos ? sql::kMainSchema : AsciiLower(name.substr(0, dot)),
      name.substr(dot + 1)};
  const sql::TableEntry table{.segments = {Access::Get(rows)},
                              .lake = lake ? std::make_shared<sql::RegisteredLake>(lake) : nullptr};
  const sql::CatalogChange change = [&](sql::Catalog& catalog) {
    catalog.schemas.insert(place.schema);
    sql::Catalog::Put(catalog.relations, place, table);
  };
  Access::Get(context)->catalog().Apply({&change, 1});
}

std::vector<Expression> SelectList(const std::string& text, const sql::SnippetNames& names) {
  std::vector<Expression> outputs;
  for (const auto& [name, value] : sql::BindSnippetList(text, names)) {
    outputs.push_back(Wrap(value).Alias(name));
  }
  return outputs;
}

}  // namespace internal

using internal::Access;
using internal::sql::Catalog;
using internal::sql::CatalogChange;

DataStream Context::Sql(const std::string& text, const SqlParameters& parameters) const {
  return internal::RunSql(*this, text, parameters, /*writes=*/true).second;
}

DataStream Context::FromSubstrait(std::string_view plan) const {
  internal::ContextHost host(*this, "");
  const std::shared_ptr<const Catalog> catalog = impl_->catalog().Snapshot();
  const internal::sql::Parameters none;
  internal::sql::Statement statement(internal::sql::Source(""), *catalog, &host, none);
  const auto tables = [&](const Names& name) { return BindTableName(statement, name); };
  return Access::Make<DataStream>(impl_, internal::substrait::ReadPlan(plan, tables));
}

void Context::Register(const std::string& name, const DataStream& rows) {
  internal::RegisterTable(*this, name, rows, nullptr);
}

void Context::RegisterAggregate(const std::string& name, const AnyAggregate& aggregate) {
  const std::string key = internal::AsciiLower(name);
  internal::CheckAggregateName(key);
  const CatalogChange change = [&](Catalog& catalog) {
    catalog.functions.erase(key);
    catalog.aggregates[key] = Access::Get(aggregate);
  };
  impl_->catalog().Apply({&change, 1});
}

void Context::RegisterFunction(const ColumnFunction& function, const ArrowType& result) {
  const std::string key = internal::AsciiLower(function.column);
  internal::CheckAggregateName(key);
  if (internal::sql::BuiltInMacro(key) != nullptr) {
    internal::Fail(Fault::kQuery, "'", key, "' is a built-in function; give yours another name");
  }
  if (!result) internal::Fail(Fault::kQuery, "the type of a function is a null pointer");
  const auto code = std::make_shared<const internal::ScalarCode>(
      internal::ScalarCode{key, internal::Type::FromArrow(result), function.call});
  const CatalogChange change = [&](Catalog& catalog) {
    catalog.aggregates.erase(key);
    catalog.functions[key] = code;
  };
  impl_->catalog().Apply({&change, 1});
}

Names Context::tables() const {
  const std::shared_ptr<const Catalog> catalog = impl_->catalog().Snapshot();
  Names names;
  for (const auto& [key, entry] : catalog->relations) names.push_back(key);
  return names;
}

DataStream DataStream::FilterSql(const std::string& predicate) const {
  return Filter(internal::Wrap(internal::sql::BindSnippet(predicate, internal::NamesOf(*this))));
}

DataStream DataStream::WithColumnsSql(const std::string& columns) const {
  return WithColumns(internal::SelectList(columns, internal::NamesOf(*this)));
}

DataStream DataStream::AggSql(const std::string& results) const {
  return Agg(internal::SelectList(results, internal::NamesOf(*this)));
}

DataStream GroupedDataStream::AggSql(const std::string& results) const {
  return Agg(internal::SelectList(results, internal::NamesOf(input_)));
}

}  // namespace tammar

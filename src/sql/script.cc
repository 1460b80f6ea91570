#include "sql/script.h"

#include <chrono>
#include <random>

#include "core/ascii.h"
#include "core/interrupt.h"
#include "plan/rewrite.h"
#include "sql/batched_insert.h"
#include "sql/binder.h"
#include "sql/client.h"
#include "sql/constants.h"
#include "sql/definitions.h"
#include "sql/expression_binder.h"
#include "sql/lake_definitions.h"
#include "sql/parser.h"
#include "sql/settings.h"

namespace tammar::internal::sql {
namespace {

// Each parameter must have a value, and each value a parameter.
void CheckParameters(const Source& source, const Script& script, const Parameters& values) {
  NameSet used;
  for (const ast::ExprPtr& parameter : script.parameters) {
    const std::string name = AsciiLower(parameter->text);
    if (!values.contains(name)) {
      source.Fail(parameter->span, "params has no value for the parameter");
    }
    used.insert(name);
  }
  std::vector<std::string> unused;
  for (const auto& [name, value] : values) {
    if (!used.contains(name)) unused.push_back(Cat('$', name));
  }
  if (!unused.empty()) {
    Fail(Fault::kQuery, "params has a value for ", JoinText(unused), ", which the query lacks");
  }
}

PlanPtr ResultOf(const Environment& env, const ast::Query& query) {
  return BindQuery(env, query).AsResult();
}

// The state of a running script. Each statement's change is applied to a private draft of the
// catalog, which later statements see, and is kept so that it can be replayed on the shared one.
class ScriptRun {
 public:
  ScriptRun(const Script& script, std::shared_ptr<const Catalog> snapshot, bool writes)
      : script_(script), snapshot_(std::move(snapshot)), writes_(writes) {}

  const Script& script() const { return script_; }
  bool writes() const { return writes_; }
  const Catalog& catalog() const { return draft_ ? *draft_ : *snapshot_; }
  const std::vector<CatalogChange>& changes() const { return changes_; }

  ScriptResult result() const {
    if (query_) return {ResultKind::kRows, query_};
    if (report_) return {writes_ ? ResultKind::kCount : ResultKind::kRows, report_};
    return {ResultKind::kNothing, EmptyPlan(MakeSchema({{"Success", TypeId::kBool}}))};
  }

  void Run(const Environment& env, const ast::QueryPtr& query, ast::Span span) {
    CheckOnlyQuery(env, span);
    query_ = ResultOf(env, *query);
  }

  void Run(const Environment& env, const ast::Explain& explain, ast::Span span) {
    CheckOnlyQuery(env, span);
    const std::string text =
        env.statement->host->Explain(ResultOf(env, *explain.query), explain.analyze);
    query_ = ValuesPlan(
        {"explain_key", "explain_value"},
        {{TextLiteral(explain.analyze ? "analyzed_plan" : "physical_plan"), TextLiteral(text)}});
  }

  void Run(const Environment& env, const ast::Copy& copy, ast::Span span) {
    // The script's query runs last, so a later COPY could replace the files that it has yet to
    // read.
    if (query_) env.Fail(span, "a COPY must come before the script's query");
    report_ = ResultOf(env, *copy.query);
    if (!writes_) return;
    const int64_t rows = env.statement->host->Copy(report_, TextConstant(env, *copy.location),
                                                   OptionConstants(env, copy.options));
    report_ = CountReport(rows);
  }

  void Run(const Environment& env, const ast::Insert& insert, ast::Span span) {
    Record(BindInsert(env, insert, span));
  }
  void Run(const Environment& env, const ast::Change& change, ast::Span span) {
    Record(BindChange(env, change, span));
  }
  void Run(const Environment& env, const ast::Optimize& optimize, ast::Span /*span*/) {
    Record(BindOptimize(env, optimize));
  }
  void Run(const Environment& env, const ast::Vacuum& vacuum, ast::Span /*span*/) {
    Record(BindVacuum(env, vacuum));
  }
  void Run(const Environment& env, const ast::Alter& alter, ast::Span /*span*/) {
    Record(BindAlter(env, alter));
  }
  void Run(const Environment& env, const ast::Attach& attach, ast::Span /*span*/) {
    Record(BindAttach(env, attach));
  }

  void Run(const Environment& env, const ast::Create& create, ast::Span span) {
    const bool keeps_text =
        create.kind == ast::ObjectKind::kView || create.kind == ast::ObjectKind::kMacro;
    for (const ast::ExprPtr& parameter : script_.parameters) {
      const bool is_inside = parameter->span.begin >= span.begin && parameter->span.end <= span.end;
      if (keeps_text && is_inside) env.Refuse(parameter->span, "a parameter in a view or a macro");
    }
    Record(BindCreate(env, create, span));
  }

  void Run(const Environment& env, const ast::Drop& drop, ast::Span /*span*/) {
    Record(BindDrop(env, drop));
  }
  void Run(const Environment& env, const ast::Set& set, ast::Span /*span*/) {
    Record(BindSet(env, set));
  }

  // Each change holds the table as it was then, so many UPDATEs would hold as many copies. This
  // leaves one change for each table. REQUIRES: the statements so far have changed only rows.
  void SquashChanges() {
    changes_.clear();
    for (const auto& [key, entry] : catalog().relations) {
      const auto& first = snapshot_->relations.at(key);
      if (entry == first) continue;
      changes_.push_back(
          ReplaceTable(*first, first->name, std::get<TableEntry>(entry->definition)));
    }
  }

 private:
  void CheckOnlyQuery(const Environment& env, ast::Span span) const {
    if (query_) env.Fail(span, "a script can hold only one query");
  }

  void Record(WriteResult written) {
    report_ = std::move(written.report);
    Record(std::move(written.change));
  }

  void Record(CatalogChange change) {
    if (!draft_) draft_ = *snapshot_;
    change(*draft_);
    changes_.push_back(std::move(change));
  }

  const Script& script_;
  const std::shared_ptr<const Catalog> snapshot_;
  const bool writes_;
  std::optional<Catalog> draft_;
  std::vector<CatalogChange> changes_;
  PlanPtr query_;
  PlanPtr report_;
};

void RunStatements(const Source& source, const Parameters& parameters, Host& host, ScriptRun& run) {
  for (const ast::Statement& written : run.script().statements) {
    RepeatOnConflict([&] {
      Statement statement(source, run.catalog(), &host, parameters);
      statement.may_write_lakes = run.writes();
      const Environment env(statement);
      env.WithErrorPosition(written.span, [&] {
        std::visit([&](const auto& node) { run.Run(env, node, written.span); }, written.node);
      });
    });
  }
}

bool IsQuery(const ast::Statement& statement) {
  return std::holds_alternative<ast::QueryPtr>(statement.node) ||
         std::holds_alternative<ast::Explain>(statement.node);
}

}  // namespace

// A statement that conflicts with another writer starts again from that writer's version. Each
// conflict means that someone has made progress, so short statements try for a minute, and long
// ones a few times.
void RepeatOnConflict(const std::function<void()>& run) {
  using namespace std::chrono_literals;
  constexpr int kMinAttempts = 5;
  const auto start = std::chrono::steady_clock::now();
  for (int attempt = 1;; ++attempt) {
    try {
      return run();
    } catch (const WriteConflict&) {
      if (attempt >= kMinAttempts && std::chrono::steady_clock::now() - start > 1min) throw;
    }
    // A random pause keeps the writers that lost together from trying again together.
    constexpr int kPauseStepMillis = 20;
    constexpr int kMaxPauseSteps = 10;
    const int longest_pause = kPauseStepMillis * std::min(attempt, kMaxPauseSteps);
    SleepInterruptibly(1ms * (std::random_device()() % longest_pause));
  }
}

ScriptResult RunScript(const Source& source, const Parameters& parameters, CatalogStore& catalog,
                       Host& host, bool writes) {
  const Script script = ParseScript(source);
  CheckAllowed(source, script, host.rights());
  CheckParameters(source, script, parameters);
  ScriptRun run(script, catalog.Snapshot(), writes);
  RunStatements(source, parameters, host, run);
  catalog.Apply(run.changes());
  return run.result();
}

std::optional<int64_t> RunScriptForEach(const Source& source, std::span<const Parameters> bindings,
                                        CatalogStore& catalog, Host& host) {
  const Script script = ParseScript(source);
  CheckAllowed(source, script, host.rights());
  const auto query = std::ranges::find_if(script.statements, IsQuery);
  if (query != script.statements.end()) {
    source.Fail(query->span, "this call gives no rows, so it takes no query");
  }
  for (const Parameters& parameters : bindings) CheckParameters(source, script, parameters);
  if (bindings.empty()) return 0;

  const std::optional<BatchedInsert> batched = AsBatchedInsert(script, bindings);
  if (batched) bindings = {&batched->parameters, 1};
  ScriptRun run(batched ? batched->script : script, catalog.Snapshot(), /*writes=*/true);
  const bool is_one_change = script.statements.size() == 1 &&
                             std::holds_alternative<ast::Change>(script.statements[0].node);
  std::optional<int64_t> total;
  for (const Parameters& parameters : bindings) {
    InterruptScope::Check();
    RunStatements(source, parameters, host, run);
    if (is_one_change) run.SquashChanges();
    const ScriptResult result = run.result();
    if (result.kind != ResultKind::kCount) continue;
    const Value count = Value::At(host.Run(result.plan).columns[0], 0);
    total = total.value_or(0) + static_cast<int64_t>(count.integer());
  }
  catalog.Apply(run.changes());
  return total;
}

}  // namespace tammar::internal::sql

#include "sql/client.h"

#include <algorithm>

namespace tammar::internal::sql {
namespace {

template <class... Nodes>
bool IsOneOf(const ast::Statement& statement) {
  return (std::holds_alternative<Nodes>(statement.node) || ...);
}

// EXPLAIN needs all rights, since a plan shows where tables are and what views contain.
Rights RightsFor(const ast::Statement& statement) {
  if (IsOneOf<ast::QueryPtr>(statement)) return Rights::kRead;
  const auto* drop = std::get_if<ast::Drop>(&statement.node);
  const bool writes =
      IsOneOf<ast::Create, ast::Alter, ast::Insert, ast::Change, ast::Optimize>(statement) ||
      (drop != nullptr && drop->kind != ast::ObjectKind::kDatabase);
  return writes ? Rights::kWrite : Rights::kAll;
}

// Whether `node` consists only of literals. A name could be a macro's parameter, and a call or a
// subquery could read what a client wrote.
bool HasOnlyLiterals(const ast::ExprPtr& node) {
  using enum ast::Expr::Kind;
  if (node->is(kNull) || node->is(kBool) || node->is(kNumber) || node->is(kString)) return true;
  const bool is_container =
      node->is_syntax && (node->is_call("list_value") || node->is_call("struct_pack"));
  return (is_container || node->is(kNamed) || node->is_operator("||")) &&
         std::ranges::all_of(node->args, HasOnlyLiterals);
}

template <class Definition>
void MoveTemporary(Catalog::Entries<Definition>& from, Catalog::Entries<Definition>& to) {
  const auto is_temporary = [](const auto& it) {
    return it.second->name.schema == kTemporarySchema;
  };
  std::ranges::copy_if(from, std::inserter(to, to.end()), is_temporary);
  std::erase_if(from, is_temporary);
}

void MoveTemporary(Catalog& from, Catalog& to) {
  MoveTemporary(from.relations, to.relations);
  MoveTemporary(from.macros, to.macros);
  MoveTemporary(from.types, to.types);
  from.schemas.erase(kTemporarySchema);
  to.schemas.insert(kTemporarySchema);
}

[[noreturn]] void RefuseClient(std::string_view what) {
  Fail(Fault::kQuery, "a client of a server cannot ", what);
}

}  // namespace

void CheckAllowed(const Source& source, const Script& script, Rights rights) {
  for (const ast::Statement& statement : script.statements) {
    const Rights needed = RightsFor(statement);
    if (needed <= rights) continue;
    source.Fail(statement.span, needed == Rights::kWrite
                                    ? "the server is read-only"
                                    : "a client of a server cannot run this kind of statement");
  }
}

bool MayReadFiles(const Environment& env, const ast::NamedTable& table) {
  return env.has_all_rights() || table.is_trusted;
}

bool MayReadFiles(const Environment& env, const ast::TableFunction& table) {
  return env.has_all_rights() ||
         (table.is_trusted && std::ranges::all_of(table.call->args, HasOnlyLiterals));
}

std::shared_ptr<const Catalog> ClientCatalog::Snapshot() const {
  Catalog own = *temporary_.Snapshot();
  auto both = std::make_shared<Catalog>(*shared_.Snapshot());
  MoveTemporary(own, *both);
  return both;
}

void ClientCatalog::Apply(std::span<const CatalogChange> changes) {
  if (changes.empty()) return;
  // Each store hands its change a copy, which it publishes only if no change throws. So the
  // client's objects pass through the shared catalog, and nobody ever sees them there.
  const CatalogChange change_own = [&](Catalog& own) {
    const CatalogChange change_both = [&](Catalog& shared) {
      MoveTemporary(own, shared);
      for (const CatalogChange& change : changes) change(shared);
      MoveTemporary(shared, own);
    };
    shared_.Apply({&change_both, 1});
  };
  temporary_.Apply({&change_own, 1});
}

Batch ClientHost::Run(const PlanPtr& plan) {
  hooks_.before_run();
  return context_.Run(plan);
}

PlanPtr ClientHost::Store(const PlanPtr& plan) {
  hooks_.before_run();
  return context_.Store(plan);
}

PlanPtr ClientHost::Concatenate(const std::vector<PlanPtr>& segments) {
  return context_.Concatenate(segments);
}

void ClientHost::BeforeLakeWrite() {
  if (rights_ < Rights::kWrite) RefuseClient("write");
  hooks_.before_lake_write();
  has_written_lake_ = true;
}

std::vector<WrittenFile> ClientHost::WriteLake(const PlanPtr& rows, const LakeTablePtr& table,
                                               LakeChange change) {
  BeforeLakeWrite();
  return context_.WriteLake(rows, table, std::move(change));
}

std::optional<std::string> ClientHost::ReaderFor(const std::string& location) {
  return context_.ReaderFor(location);
}

const std::vector<std::string>& ClientHost::ReaderNames() { return context_.ReaderNames(); }

PlanPtr ClientHost::Read(const std::string& reader, const OptionValue& locations,
                         const Options& options) {
  return context_.Read(reader, locations, options);
}

std::string ClientHost::Explain(const PlanPtr& /*plan*/, bool /*analyze*/) {
  RefuseClient("see a plan");
}

int64_t ClientHost::Copy(const PlanPtr& /*rows*/, const std::string& /*location*/,
                         const Options& /*options*/) {
  RefuseClient("write files");
}

LakeCatalogPtr ClientHost::Attach(const std::string& /*location*/, const Options& /*options*/) {
  RefuseClient("attach a database");
}

void ClientHost::Configure(const std::string& /*key*/, const OptionValue& /*value*/) {
  RefuseClient("change a setting");
}

OptionValue ClientHost::Setting(const std::string& /*key*/) { RefuseClient("read this setting"); }

}  // namespace tammar::internal::sql

// Confines a server's client to the tables of the catalog. Nothing is allowed unless it is listed:
// CheckAllowed lists the statements, and ClientHost the services of the context.
#pragma once

#include "sql/environment.h"
#include "sql/parser.h"

namespace tammar::internal::sql {

/// Throws unless a caller with `rights` may run each statement of the script.
void CheckAllowed(const Source& source, const Script& script, Rights rights);

/// Whether the statement may read the files that `table` names. A client's may only where the
/// context's owner has spelled out all of it, in a view or a macro, so that no value of the
/// client's can change what is read.
bool MayReadFiles(const Environment& env, const ast::NamedTable& table);
bool MayReadFiles(const Environment& env, const ast::TableFunction& table);

/// A context's catalog as one client sees it: with the schema kTemporarySchema, which is its own.
class ClientCatalog final : public CatalogStore {
 public:
  /// `shared` must outlive it.
  explicit ClientCatalog(CatalogStore& shared) : shared_(shared) {}

  std::shared_ptr<const Catalog> Snapshot() const override;
  void Apply(std::span<const CatalogChange> changes) override;

 private:
  CatalogStore& shared_;
  SharedCatalog temporary_;
};

/// Calls back into the server. Each hook may wait, and may throw to end the statement.
struct ClientHooks {
  /// Called before each query that the binder runs.
  std::function<void()> before_run;
  /// Called before anything is done that a failure of the script would not undo.
  std::function<void()> before_lake_write;
};

/// Passes the calls that a client may make on to the context's host, and refuses the others.
class ClientHost : public Host {
 public:
  /// `context` must outlive it.
  ClientHost(Host& context, Rights rights, ClientHooks hooks)
      : context_(context), rights_(rights), hooks_(std::move(hooks)) {}

  bool has_written_lake() const { return has_written_lake_; }

  Rights rights() const override { return rights_; }
  Batch Run(const PlanPtr& plan) override;
  PlanPtr Store(const PlanPtr& plan) override;
  PlanPtr Concatenate(const std::vector<PlanPtr>& segments) override;
  void BeforeLakeWrite() override;
  std::vector<WrittenFile> WriteLake(const PlanPtr& rows, const LakeTablePtr& table,
                                     LakeChange change) override;

  /// The binder calls these only where MayReadFiles.
  std::optional<std::string> ReaderFor(const std::string& location) override;
  const std::vector<std::string>& ReaderNames() override;
  PlanPtr Read(const std::string& reader, const OptionValue& locations,
               const Options& options) override;

  /// These are refused.
  std::string Explain(const PlanPtr& plan, bool analyze) override;
  int64_t Copy(const PlanPtr& rows, const std::string& location, const Options& options) override;
  LakeCatalogPtr Attach(const std::string& location, const Options& options) override;
  void Configure(const std::string& key, const OptionValue& value) override;
  OptionValue Setting(const std::string& key) override;

 private:
  Host& context_;
  const Rights rights_;
  const ClientHooks hooks_;
  bool has_written_lake_ = false;
};

}  // namespace tammar::internal::sql

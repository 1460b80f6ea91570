// Lake tables. The classes here call those of python/tammar/_lakes, whose methods are named alike.
#include <arrow/array/array_primitive.h>
#include <arrow/type.h>
#include <nanobind/stl/variant.h>

#include <atomic>

#include "api/access.h"
#include "api/lake_write.h"
#include "api/sql.h"
#include "bindings/convert.h"
#include "expr/result_types.h"
#include "plan/lakes.h"
#include "plan/rewrite.h"

namespace tammar::bindings {
namespace {

using internal::LakeChange;
using internal::LakeLayout;
using internal::LakeName;
using internal::LakeTable;
using internal::LakeTablePtr;
using internal::StoredView;

// Returns null for None.
LakeTablePtr ToLakeTable(nb::handle table);

// A Python object that any thread may call and destroy.
class PythonObject {
 public:
  /// The caller holds the GIL.
  explicit PythonObject(nb::handle object) : attribute_(object.attr("__getattribute__")) {}

  template <class Result = void, class... Args>
  Result Call(const char* method, const Args&... args) const {
    const WithGil gil;
    const nb::object result =
        CallPython(attribute_(method), nb::make_tuple<nb::rv_policy::copy>(args...));
    if constexpr (std::is_same_v<Result, LakeTablePtr>) {
      return ToLakeTable(result);
    } else if constexpr (!std::is_void_v<Result>) {
      return nb::cast<Result>(result);
    }
  }

 private:
  Callback attribute_;
};

class PythonLakeTable final : public LakeTable {
 public:
  explicit PythonLakeTable(nb::handle table) : table_(table), info_(table_.Call<Info>("info")) {}

  const Info& info() const override { return info_; }
  const TableSnapshot& Snapshot() const override {
    if (const auto* known = snapshot_.load().get()) return *known;
    // No lock may be held while Python is called, so two threads may both list the files. The first
    // result is kept.
    auto listed = std::make_shared<const TableSnapshot>(table_.Call<TableSnapshot>("snapshot"));
    std::shared_ptr<const TableSnapshot> none;
    snapshot_.compare_exchange_strong(none, std::move(listed));
    return *snapshot_.load();
  }
  LakeTablePtr At(const std::optional<internal::PastVersion>& past) const override {
    if (!past) return table_.Call<LakeTablePtr>("newest");
    return table_.Call<LakeTablePtr>(past->is_time ? "at_micros" : "at_version", past->value);
  }
  ArrowTable History() const override { return table_.Call<ArrowTable>("history"); }
  LakeLayout LayoutFor(const LakeChange& change) const override {
    return table_.Call<LakeLayout>("layout_for", change);
  }
  bool Commit(const LakeChange& change) const override {
    return table_.Call<bool>("commit", change);
  }
  bool HasCommitId(const std::string& commit_id) const override {
    return table_.Call<bool>("has_commit_id", commit_id);
  }
  void AddColumn(const internal::Field& column) const override {
    const bool is_done = table_.Call<bool>("add_columns", ResultSchema(internal::Schema({column})));
    if (!is_done) throw internal::WriteConflict(info_.description);
  }
  LakeTablePtr RenameColumn(const std::string& from, const std::string& to) const override {
    return table_.Call<LakeTablePtr>("rename_column", from, to);
  }
  int64_t Vacuum(int64_t hours) const override { return table_.Call<int64_t>("vacuum", hours); }

 private:
  PythonObject table_;
  Info info_;
  mutable std::atomic<std::shared_ptr<const TableSnapshot>> snapshot_;
};

LakeTablePtr ToLakeTable(nb::handle table) {
  return table.is_none() ? nullptr : std::make_shared<PythonLakeTable>(table);
}

class PythonLakeCatalog final : public internal::LakeCatalog {
 public:
  explicit PythonLakeCatalog(nb::handle catalog) : catalog_(catalog) {}

  Names Schemas() const override { return catalog_.Call<Names>("schemas"); }
  void CreateSchema(const std::string& schema) const override {
    catalog_.Call("create_schema", schema);
  }
  void DropSchema(const std::string& schema) const override {
    catalog_.Call("drop_schema", schema);
  }
  Names Tables(const std::string& schema) const override {
    return catalog_.Call<Names>("tables", schema);
  }
  LakeTablePtr Open(const LakeName& name) const override {
    return catalog_.Call<LakeTablePtr>("open", name.schema, name.table);
  }
  LakeTablePtr Define(const LakeName& name, const std::shared_ptr<arrow::Schema>& columns,
                      const Names& partition_by) const override {
    return catalog_.Call<LakeTablePtr>("define", name.schema, name.table, columns, partition_by);
  }
  void Drop(const LakeName& name) const override { catalog_.Call("drop", name.schema, name.table); }
  void Rename(const LakeName& name, const std::string& table) const override {
    catalog_.Call("rename", name.schema, name.table, table);
  }
  Names Views(const std::string& schema) const override {
    return catalog_.Call<Names>("views", schema);
  }
  std::optional<StoredView> OpenView(const LakeName& name) const override {
    return catalog_.Call<std::optional<StoredView>>("open_view", name.schema, name.table);
  }
  bool PutView(const LakeName& name, const StoredView& view, bool replaces) const override {
    return catalog_.Call<bool>("put_view", name.schema, name.table, view, replaces);
  }
  void DropView(const LakeName& name) const override {
    catalog_.Call("drop_view", name.schema, name.table);
  }

 private:
  PythonObject catalog_;
};

// The two callbacks get the context at each call. If they owned it, nothing could ever free it.
void SetLakeLibraries(const Context& context, nb::handle read, nb::handle attach) {
  using internal::sql::Options;
  const auto read_table = [read = Callback(read)](
                              const Context& caller, const std::string& function,
                              const std::string& table, const Options& options) {
    const WithGil gil;
    return nb::cast<DataStream>(read(Context(caller), function, table, ToKeywords(options)));
  };
  const auto open = [attach = Callback(attach)](const Context& caller, const std::string& location,
                                                const Options& options) {
    const WithGil gil;
    return std::make_shared<PythonLakeCatalog>(
        attach(Context(caller), location, ToKeywords(options)));
  };
  internal::Access::Get(context)->SetLakeLibraries({read_table, open});
}

DataStream ReadLakeTable(const Context& context, nb::handle object) {
  const LakeTablePtr table = ToLakeTable(object);
  const WithoutGil waits;
  return internal::Access::Make<DataStream>(internal::Access::Get(context), SnapshotPlan(*table));
}

std::vector<WrittenFile> WriteLakeTable(const DataStream& rows, nb::handle object,
                                        const WriteOptions& options) {
  const LakeTablePtr table = ToLakeTable(object);
  const WithoutGil waits;
  return WriteLake(internal::Access::SessionOf(rows),
                   ConformedTo(*table, internal::Access::Get(rows)), table, {"WRITE", options.mode},
                   options);
}

// Returns null unless all types are known.
std::shared_ptr<arrow::Schema> KnownSchema(const DataStream& rows) {
  const internal::Schema& schema = *internal::Access::Get(rows)->schema;
  return HasUnknownType(schema.fields()) ? nullptr : ResultSchema(schema);
}

void MakeSnapshotFile(SnapshotFile* self, std::string location, int64_t size,
                      const std::shared_ptr<arrow::Array>& deleted_rows,
                      std::optional<int64_t> rows, int64_t partition) {
  const auto& deleted = dynamic_cast<const arrow::Int64Array&>(*deleted_rows);
  new (self) SnapshotFile{std::move(location),
                          size,
                          {deleted.raw_values(), deleted.raw_values() + deleted.length()},
                          rows,
                          partition};
}

void BindSnapshots(nb::module_& module) {
  using Text = std::string;
  nb::class_<StoredAs>(module, "StoredAs").def(nb::init<int, Names, std::vector<StoredAs>>());
  nb::class_<SnapshotFile>(module, "SnapshotFile")
      .def("__init__", MakeSnapshotFile)
      .def_ro("location", &SnapshotFile::location)
      .def_ro("size", &SnapshotFile::size)
      .def_ro("rows", &SnapshotFile::rows);
  nb::class_<PartitionField>(module, "PartitionField").def(nb::init<Text, Names, Text, int64_t>());
  nb::class_<FileStatistics>(module, "FileStatistics")
      .def(nb::init<ArrowTable, ArrowTable, ArrowTable, ArrowTable, std::vector<PartitionField>>())
      .def_ro("minima", &FileStatistics::minima)
      .def_ro("maxima", &FileStatistics::maxima)
      .def_ro("null_counts", &FileStatistics::null_counts)
      .def_ro("partitions", &FileStatistics::partitions);
  nb::class_<TableSnapshot>(module, "TableSnapshot")
      .def(nb::init<Text, std::shared_ptr<arrow::Schema>, std::vector<StoredAs>,
                    std::vector<SnapshotFile>, ArrowTable, Names>())
      .def_rw("ignores_case", &TableSnapshot::ignores_case)
      .def_rw("statistics", &TableSnapshot::statistics)
      .def_rw("equality_deletes", &TableSnapshot::equality_deletes)
      .def_rw("hidden_columns", &TableSnapshot::hidden_columns)
      .def_rw("table_id", &TableSnapshot::table_id)
      .def_rw("version", &TableSnapshot::version);
  nb::class_<EqualityDeletes>(module, "EqualityDeletes")
      .def(nb::init<TableSnapshot, std::vector<Names>, Text>());
}

}  // namespace

void BindLakes(nb::module_& module) {
  using Text = std::string;
  using ArrowSchema = std::shared_ptr<arrow::Schema>;
  BindSnapshots(module);
  nb::class_<LakeTable::Info>(module, "LakeInfo")
      .def(nb::init<Text, Text, Text, bool, ArrowSchema, internal::CloudAccess>());
  nb::class_<LakeLayout>(module, "LakeLayout")
      .def(nb::init<Text, Names, ArrowSchema, std::vector<PartitionField>, Text>());
  nb::class_<StoredView>(module, "StoredView")
      .def(nb::init<Text, Names, Text>())
      .def_ro("sql", &StoredView::sql)
      .def_ro("columns", &StoredView::columns)
      .def_ro("database", &StoredView::database);
  nb::enum_<LakeChange::Reads>(module, "LakeReads")
      .value("nothing", LakeChange::Reads::kNothing)
      .value("removed_files", LakeChange::Reads::kRemovedFiles)
      .value("all", LakeChange::Reads::kAll);
  nb::class_<LakeChange>(module, "LakeChange")
      .def_ro("operation", &LakeChange::operation)
      .def_ro("mode", &LakeChange::mode)
      .def_ro("reads", &LakeChange::reads)
      .def_ro("removed", &LakeChange::removed)
      .def_ro("added", &LakeChange::added)
      .def_ro("statistics", &LakeChange::statistics)
      .def_ro("commit_id", &LakeChange::commit_id);
  module.def("set_lake_libraries", SetLakeLibraries);
  module.def("read_lake", ReadLakeTable);
  module.def("write_lake", WriteLakeTable);
  module.def("known_schema", KnownSchema);
  module.def(
      "register",
      [](const Context& context, const Text& name, const DataStream& rows, nb::handle table) {
        RegisterTable(context, name, rows, ToLakeTable(table));
      },
      nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
}

}  // namespace tammar::bindings

// Readers, executors, functions and routing. Python's user code arrives as the plain callables of
// python/tammar/_user_code/adapters.py.
#include "bindings/convert.h"
#include "bindings/interpreter.h"
#include "core/portable_function.h"
#include "io/user_reader.h"
#include "ops/user/rows.h"
#include "tammar/tammar.h"

namespace tammar::bindings {
namespace {

using Text = const std::string&;
using SchemaPointer = std::shared_ptr<arrow::Schema>;

class PythonReader : public internal::PortableReader {
 public:
  PythonReader() = default;
  explicit PythonReader(nb::handle plan) : plan_(plan) {}

  static std::shared_ptr<PythonReader> Opening(const Callback& open) {
    auto reader = std::make_shared<PythonReader>();
    reader->open_ = open;
    return reader;
  }

  std::shared_ptr<Reader> Copy() const override { return Opening(open_.value()); }
  void Save(internal::Archive& archive) const override {
    archive.SaveCall<&Opening>(open_.value());
  }

  WorkItems GetOwnState(int channels) override {
    const WithGil gil;
    const nb::object planned = plan_(channels);
    open_.emplace(planned[1]);
    return nb::cast<WorkItems>(planned[0]);
  }

  Output Execute(int channel, int64_t item) override {
    const WithGil gil;
    if (!read_) read_.emplace(open_.value()());
    return ToOutput((*read_)(channel, item));
  }

 private:
  Callback plan_;
  std::optional<Callback> open_;
  std::optional<Callback> read_;
};

class PythonExecutor : public Executor {
 public:
  explicit PythonExecutor(const nb::object& methods)
      : execute_(methods[0]), done_(methods[1]), checkpoint_(methods[2]), restore_(methods[3]) {}

  Output Execute(const std::vector<ArrowTable>& batches, int stream, int channel) override {
    const WithGil gil;
    nb::list tables;
    for (const ArrowTable& table : batches) tables.append(ToPython(table));
    return ToOutput(execute_(tables, stream, channel));
  }

  Output Done(int channel) override {
    const WithGil gil;
    return ToOutput(done_(channel));
  }

  std::optional<std::string> Checkpoint() override {
    const WithGil gil;
    const auto state = nb::cast<std::optional<nb::bytes>>(checkpoint_());
    return state ? std::optional(std::string(state->c_str(), state->size())) : std::nullopt;
  }

  void Restore(const std::string& checkpoint) override {
    const WithGil gil;
    restore_(ToPythonBytes(checkpoint));
  }

 private:
  Callback execute_;
  Callback done_;
  Callback checkpoint_;
  Callback restore_;
};

// Its `execute` is the row path. A fifth method is the columnar path, which returns NotImplemented
// for a batch that it does not take.
class PythonRowExecutor : public PythonExecutor {
 public:
  explicit PythonRowExecutor(const nb::object& methods)
      : PythonExecutor(methods), take_whole_(methods[4]) {}

  Output Execute(const std::vector<ArrowTable>& batches, int stream, int channel) override {
    TAMMAR_CHECK(batches.size() == 1);
    const auto whole = [&]() -> std::optional<Output> {
      const WithGil gil;
      const nb::object emitted = take_whole_(ToPython(batches.front()), stream, channel);
      return emitted.is(Py_NotImplemented) ? std::nullopt : std::optional(ToOutput(emitted));
    };
    return internal::TakeOnEitherPath(
        whole, [&] { return PythonExecutor::Execute(batches, stream, channel); });
  }

 private:
  Callback take_whole_;
};

struct OpenExecutor {
  Callback open;

  std::unique_ptr<Executor> operator()() const {
    const WithGil gil;
    const nb::object methods = open();
    constexpr size_t kMethodsOfRowExecutor = 5;
    if (nb::len(methods) == kMethodsOfRowExecutor) {
      return std::make_unique<PythonRowExecutor>(methods);
    }
    return std::make_unique<PythonExecutor>(methods);
  }
};

struct CallOnTable {
  Callback function;

  Output operator()(const ArrowTable& table) const {
    const WithGil gil;
    return ToOutput(function(ToPython(table)));
  }
};

struct CallForColumn {
  Callback function;

  std::shared_ptr<arrow::ChunkedArray> operator()(const ArrowTable& table) const {
    const WithGil gil;
    std::shared_ptr<arrow::ChunkedArray> values;
    FromPython(function(ToPython(table)), values);
    return values;
  }
};

struct CallToPartition {
  Callback function;

  std::map<int, ArrowTable> operator()(const ArrowTable& table, int source, int targets) const {
    const WithGil gil;
    return nb::cast<std::map<int, ArrowTable>>(function(ToPython(table), source, targets));
  }
};

template <class Functor>
auto PortableCall(nb::handle callable) {
  return internal::MakePortable(Functor{Callback(callable)});
}

AnyExecutor UserExecutor(nb::handle open, Text name) {
  return {PortableCall<OpenExecutor>(open), name};
}

TableFunction UserTableFunction(nb::handle function, Text name) {
  return {PortableCall<CallOnTable>(function), name};
}

ColumnFunction UserColumnFunction(Text column, nb::handle function, Text name) {
  return {column, PortableCall<CallForColumn>(function), name};
}

Partitioner UserPartitioner(nb::handle function, Text name) {
  return FunctionPartitioner(PortableCall<CallToPartition>(function), name);
}

// NOLINTBEGIN(bugprone-unused-raii): making a class_ binds the class.
void BindUserCode(nb::module_& module) {
  nb::class_<AnyReader>(module, "Reader");
  nb::class_<AnyExecutor>(module, "Executor");
  nb::class_<TableFunction>(module, "TableFunction");
  nb::class_<ColumnFunction>(module, "ColumnFunction");
  nb::class_<NewSchema>(module, "NewSchema").def(nb::init<SchemaPointer>()).def(nb::init<Names>());
  nb::class_<FunctionOptions>(module, "FunctionOptions")
      .def(nb::init<bool>())
      .def_rw("batch_rows", &FunctionOptions::batch_rows)
      .def_rw("tag", &FunctionOptions::tag);
  module.def("user_reader",
             [](nb::handle plan, Text name) { return AnyReader(PythonReader(plan), name); });
  module.def("user_executor", UserExecutor);
  module.def("table_function", UserTableFunction);
  module.def("column_function", UserColumnFunction);
}

void BindRouting(nb::module_& module) {
  nb::class_<Partitioner>(module, "Partitioner");
  module.def("pass_through_partitioner", PassThroughPartitioner);
  module.def("broadcast_partitioner", BroadcastPartitioner);
  module.def("hash_partitioner", HashPartitioner);
  module.def("range_partitioner", RangePartitioner);
  module.def("function_partitioner", UserPartitioner);
  nb::class_<TargetInfo>(module, "TargetInfo")
      .def(nb::init<Partitioner, std::optional<Expression>, std::optional<Names>,
                    std::vector<TableFunction>>());
  nb::class_<PlacementStrategy>(module, "Placement")
      .def(nb::init<std::optional<int>, std::optional<std::string>>());
}

// NOLINTEND(bugprone-unused-raii)

void BindReaders(nb::module_& module) {
  using std::optional;
  nb::class_<ScanOptions>(module, "ScanOptions")
      .def(nb::init<optional<Names>, optional<Expression>>())
      .def_rw("sorted_by", &ScanOptions::sorted_by);
  module.def("parquet_reader", InputParquetDataset, Waits());
  module.def("csv_reader", InputDiskCSVDataset, Waits());
  module.def("json_reader", InputDiskJSONDataset, Waits());
  module.def("arrow_reader", InputArrowDataset);
  module.def("files_reader", InputDiskFilesDataset, Waits());
}

void BindExecutors(nb::module_& module) {
  nb::enum_<JoinType>(module, "JoinType")
      .value("inner", JoinType::kInner)
      .value("left", JoinType::kLeft)
      .value("right", JoinType::kRight)
      .value("full", JoinType::kFull)
      .value("semi", JoinType::kSemi)
      .value("anti", JoinType::kAnti)
      .value("cross", JoinType::kCross);
  nb::enum_<KeyToKeep>(module, "KeyToKeep")
      .value("left", KeyToKeep::kLeft)
      .value("right", KeyToKeep::kRight);
  nb::enum_<AggregationMode>(module, "AggregationMode")
      .value("single", AggregationMode::kSingle)
      .value("partial", AggregationMode::kPartial)
      .value("partial_reduce", AggregationMode::kPartialReduce)
      .value("final", AggregationMode::kFinal);
  nb::class_<JoinOn>(module, "JoinOn").def(nb::init<Names, Names, JoinType, std::string>());
  module.def("join_executor", JoinExecutor);
  module.def("build_probe_join_executor", BuildProbeJoinExecutor);
  module.def("broadcast_join_executor", BroadcastJoinExecutor);
  module.def("plugin_executor", PluginExecutor);
  module.def("count_executor", CountExecutor);
  module.def("sql_agg_executor", SQLAggExecutor);
  module.def("distinct_executor", DistinctExecutor);
  module.def("storage_executor", StorageExecutor);
  module.def("sort_executor", SuperFastSortExecutor);
}

}  // namespace

void BindNodes(nb::module_& module) {
  BindUserCode(module);
  BindRouting(module);
  BindReaders(module);
  BindExecutors(module);
}

}  // namespace tammar::bindings

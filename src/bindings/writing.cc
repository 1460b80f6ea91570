// Writers of files, and their options.
#include "api/access.h"
#include "api/session.h"
#include "bindings/convert.h"
#include "io/write/single_file.h"

namespace tammar::bindings {
namespace {

internal::Destination DestinationOf(const Context& context, const std::string& location) {
  const internal::CloudScope scope(internal::Access::Get(context)->cloud());
  return internal::Destination::Of(location);
}

// A file that the command line writes in a format that Python produces. It appears on commit.
struct TextOutput {
  TextOutput(const Context& context, const std::string& location, WriteMode mode)
      : pending(DestinationOf(context, location), mode) {}

  internal::PendingFile pending;
};

}  // namespace

void BindWriting(nb::module_& module) {
  using Text = std::string;
  nb::enum_<WriteMode>(module, "WriteMode")
      .value("error", WriteMode::kError)
      .value("append", WriteMode::kAppend)
      .value("overwrite", WriteMode::kOverwrite)
      .value("overwrite_partitions", WriteMode::kOverwritePartitions);
  nb::enum_<OutputFormat>(module, "OutputFormat")
      .value("parquet", OutputFormat::kParquet)
      .value("csv", OutputFormat::kCsv);
  nb::class_<WriteOptions>(module, "WriteOptions")
      .def(nb::init<WriteMode, Names, Text, std::optional<int64_t>, bool, Text>())
      .def_ro("mode", &WriteOptions::mode);
  nb::class_<CsvSpelling>(module, "CsvSpelling").def(nb::init<std::optional<char>, bool, Text>());
  nb::class_<JsonSpelling>(module, "JsonSpelling").def(nb::init<bool, bool>());
  nb::class_<WrittenFile>(module, "WrittenFile")
      .def_ro("path", &WrittenFile::path)
      .def_ro("rows", &WrittenFile::rows);
  module.def("write_parquet", &DataStream::WriteParquet, Waits());
  module.def("write_csv", &DataStream::WriteCsv, Waits());
  module.def("write_json", &DataStream::WriteJson, Waits());
  module.def("output_executor", OutputExecutor);
  nb::class_<TextOutput>(module, "TextOutput")
      .def(nb::init<Context, Text, WriteMode>())
      .def("write", [](TextOutput& self, const Text& text) { self.pending.file().Write(text); })
      .def("commit", [](TextOutput& self) { self.pending.Commit(); });
}

}  // namespace tammar::bindings

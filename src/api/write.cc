// DataStream's writers of files, and OutputExecutor.
#include <algorithm>
#include <filesystem>

#include "api/access.h"
#include "api/column_names.h"
#include "api/job.h"
#include "api/session.h"
#include "io/parallel.h"
#include "io/write/folder_output.h"
#include "io/write/single_file.h"
#include "plan/order.h"
#include "plan/rewrite.h"

namespace tammar {
namespace internal {
namespace {

bool NamesOneFile(const std::string& location, const Destination& place,
                  const WriteOptions& options) {
  if (!options.partition_by.empty() || location.ends_with('/')) return false;
  const Destination::Kind kind = place.kind();
  if (kind != Destination::Kind::kNothing) return kind != Destination::Kind::kFolder;
  if (options.rows_per_file) return false;
  return HasDataExtension(place.path) ||
         (options.prefers_file && options.mode != WriteMode::kAppend);
}

WrittenFile WriteOneFile(Session& session, const PlanPtr& plan, const Destination& place,
                         const Encoding& encoding, const WriteOptions& options) {
  if (options.rows_per_file) {
    Fail(Fault::kQuery, "'", place.path, "' is one file, so it takes no limit on a file's rows");
  }
  if (!options.job.empty()) {
    Fail(Fault::kQuery, "'", place.path, "' is one file, and a job writes a folder");
  }
  encoding.CheckColumns(*plan->schema);
  const auto output =
      std::make_shared<SingleFileOutput>(place, options.mode, encoding, plan->schema);
  const WriteNode encode{EncodeSpec(encoding),
                         PortionSchema(),
                         /*writes_folder=*/false,
                         {},
                         OrderOf(*plan).has_value()};
  session.Drain(MakePlan(encode, {plan}), AssembleSpec(output, place.path),
                [&] { return output->Reset(); });
  return {place.path, output->Commit()};
}

std::vector<WrittenFile> WriteFolder(Session& session, const PlanPtr& plan,
                                     const Destination& place, const Encoding& encoding,
                                     const WriteOptions& options) {
  FolderOutput output(place, encoding, options, "");
  return WriteThrough(session, plan, output, options);
}

std::vector<WrittenFile> WriteRows(const DataStream& stream, const std::string& location,
                                   Encoding wanted, WriteOptions options) {
  wanted.compression = options.compression;
  options.partition_by = ColumnNames(stream).Resolve(options.partition_by);
  Session& session = Access::SessionOf(stream);
  const CloudScope scope(session.cloud());
  const InterruptScope interrupts(session.IdlePoll());
  const Destination place = Destination::Of(location);
  const std::string name = std::filesystem::path(ResolveLocation(location)).filename();
  const bool has_chosen_format = options.prefers_file || !options.partition_by.empty();
  if (!has_chosen_format && place.kind() != Destination::Kind::kFolder) {
    CheckNotOfOtherFormat(name, wanted);
  }
  const PlanPtr& plan = Access::Get(stream);
  if (!NamesOneFile(location, place, options)) {
    return WriteFolder(session, plan, place, Encoding::Choose(wanted, ""), options);
  }
  return {WriteOneFile(session, plan, place, Encoding::Choose(wanted, name), options)};
}

}  // namespace
}  // namespace internal

std::vector<WrittenFile> DataStream::WriteParquet(const std::string& location,
                                                  const WriteOptions& options) const {
  return internal::WriteRows(*this, location, {}, options);
}

std::vector<WrittenFile> DataStream::WriteCsv(const std::string& location,
                                              const WriteOptions& options,
                                              const CsvSpelling& spelling) const {
  return internal::WriteRows(*this, location, {.csv = spelling}, options);
}

std::vector<WrittenFile> DataStream::WriteJson(const std::string& location,
                                               const WriteOptions& options,
                                               const JsonSpelling& spelling) const {
  return internal::WriteRows(*this, location, {.json = spelling}, options);
}

AnyExecutor OutputExecutor(const std::string& folder, OutputFormat format,
                           const std::string& prefix, const WriteOptions& options) {
  using internal::Fail;
  if (prefix.empty()) Fail(Fault::kQuery, "OutputExecutor needs a prefix");
  if (!options.partition_by.empty() || options.mode == WriteMode::kAppend) {
    Fail(Fault::kQuery, "OutputExecutor can neither partition nor append; give it a new prefix");
  }
  const auto csv = format == OutputFormat::kCsv ? std::optional(CsvSpelling()) : std::nullopt;
  const auto encoding =
      internal::Encoding::Choose({.csv = csv, .compression = options.compression}, "");
  const auto refuse = [](const auto& /*streams*/) -> std::vector<internal::OperatorSpecPtr> {
    Fail(Fault::kQuery, "OutputExecutor is for task graphs; a stream has methods that write");
  };
  const auto output = [=] {
    return std::make_shared<internal::FolderOutput>(internal::Destination::Of(folder), encoding,
                                                    options, prefix);
  };
  return internal::Access::Make<AnyExecutor>(
      internal::ExecutorRecipe{.make = refuse, .output = output});
}

}  // namespace tammar

// The settings of clouds, and the objects in them that Python's lake libraries read and write.
#include "api/access.h"
#include "api/session.h"
#include "bindings/convert.h"
#include "io/cloud/bucket.h"
#include "io/cloud/threads.h"
#include "io/cloud/tokens.h"
#include "io/files.h"

namespace tammar::bindings {
namespace {

internal::CloudAccess CloudSettingsOf(const Context& context) {
  return internal::Access::Get(context)->cloud();
}

Names ListLocation(const Context& context, const std::string& location) {
  const internal::CloudScope scope(CloudSettingsOf(context));
  Names paths;
  for (const auto& file : internal::ListFiles({location}, {})) paths.push_back(file.path);
  return paths;
}

internal::Bucket BucketFor(const internal::CloudAccess& access, const std::string& location) {
  internal::CheckLocation(location);
  if (!internal::IsRemote(location)) {
    internal::Fail(Fault::kQuery, "'", location, "' is not in a cloud");
  }
  return {std::make_shared<const internal::CloudAccess>(access.WithEnvironment()), location};
}

// The next three functions serve the logs of lake tables. This one returns None if there is no such
// object.
nb::object ReadWholeObject(const internal::CloudAccess& access, const std::string& location) {
  std::optional<internal::WholeObject> object;
  {
    const WithoutGil waits;
    object = BucketFor(access, location).Read(location);
  }
  if (!object) return nb::none();
  return nb::bytes(object->bytes.data(), object->bytes.size());
}

std::vector<std::pair<std::string, int64_t>> ListObjectTimes(const internal::CloudAccess& access,
                                                             const std::string& folder) {
  std::vector<std::pair<std::string, int64_t>> times;
  for (const auto& file : BucketFor(access, folder).List(folder, /*recursive=*/false).files) {
    times.emplace_back(file.path, file.modified_nanos);
  }
  return times;
}

// Returns false if the name is taken, unless `replaces` is set.
bool WriteObject(const internal::CloudAccess& access, const std::string& location,
                 const nb::bytes& content, bool replaces) {
  const std::string_view bytes(content.c_str(), content.size());
  const WithoutGil waits;
  const auto condition = replaces ? internal::WriteCondition() : internal::WriteCondition::Absent();
  return BucketFor(access, location).Put(location, bytes, condition).has_value();
}

std::string LakeLocation(const std::string& given) {
  std::string location = internal::ResolveLocation(given);
  if (internal::CloudOf(location) == internal::Cloud::kWeb) {
    internal::Fail(Fault::kQuery, "a lake table cannot be on a web server, as '",
                   internal::WithoutSecrets(location), "' is");
  }
  return location;
}

template <auto Member>
auto OfS3(const internal::CloudAccess& access) {
  return access.s3.*Member;
}

}  // namespace

void BindClouds(nb::module_& module) {
  using internal::AzureSettings;
  using internal::Cloud;
  using internal::CloudAccess;
  using internal::GcsSettings;
  using internal::S3Settings;
  // Prefetch requests must end before the libraries' static objects are destroyed.
  nb::module_::import_("atexit").attr("register")(nb::cpp_function(internal::FinishClouds));
  module.def("list_files", ListLocation, Waits());
  module.def("ec2_parquet_reader",
             [](Names files, const ScanOptions& scan, std::string name_column) {
               return InputEC2ParquetDataset(std::move(files), scan, {std::move(name_column)});
             });
  module.def("s3_files_reader", InputS3FilesDataset);
  module.def("s3_access", [](const Context& context, bool is_needed) {
    return is_needed ? CloudSettingsOf(context).WithEnvironment() : CloudSettingsOf(context);
  });
  // This is set here because a worker imports few of the Python modules.
  internal::SetTokenCommand(
      nb::cast<Names>(nb::module_::import_("tammar._cloud_tokens").attr("command")()));
  nb::enum_<Cloud>(module, "Cloud")
      .value("s3", Cloud::kS3)
      .value("gcs", Cloud::kGcs)
      .value("azure", Cloud::kAzure)
      .value("web", Cloud::kWeb);
  module.def("cloud_of", [](const std::string& location) { return internal::CloudOf(location); });
  nb::class_<GcsSettings>(module, "GcsSettings")
      .def_ro("endpoint", &GcsSettings::endpoint)
      .def_ro("token", &GcsSettings::token)
      .def_ro("anonymous", &GcsSettings::anonymous);
  nb::class_<AzureSettings>(module, "AzureSettings")
      .def_ro("account", &AzureSettings::account)
      .def_ro("endpoint", &AzureSettings::endpoint)
      .def_ro("account_key", &AzureSettings::account_key)
      .def_ro("sas_token", &AzureSettings::sas_token)
      .def_ro("anonymous", &AzureSettings::anonymous)
      .def("serving", [](const AzureSettings& self, const std::string& location) {
        return self.For(location);
      });
  nb::class_<CloudAccess>(module, "CloudAccess")
      .def_prop_ro("endpoint", OfS3<&S3Settings::endpoint>)
      .def_prop_ro("region", OfS3<&S3Settings::region>)
      .def_prop_ro("access_key", OfS3<&S3Settings::access_key>)
      .def_prop_ro("secret_key", OfS3<&S3Settings::secret_key>)
      .def_prop_ro("session_token", OfS3<&S3Settings::session_token>)
      .def_prop_ro("anonymous", OfS3<&S3Settings::anonymous>)
      .def_prop_ro("requester_pays", OfS3<&S3Settings::requester_pays>)
      .def_ro("gcs", &CloudAccess::gcs)
      .def_ro("azure", &CloudAccess::azure)
      .def_ro("retry_seconds", &CloudAccess::retry_seconds)
      .def("scrub", &CloudAccess::Scrub);
  module.def("read_object", ReadWholeObject);
  module.def("write_object", WriteObject);
  module.def(
      "delete_object",
      [](const CloudAccess& access, const std::string& location) {
        BucketFor(access, location).Delete(location);
      },
      Waits());
  module.def(
      "delete_objects",
      [](const CloudAccess& access, const std::string& folder) {
        BucketFor(access, folder).DeleteFolder(folder);
      },
      Waits());
  module.def(
      "list_folders",
      [](const CloudAccess& access, const std::string& folder) {
        return BucketFor(access, folder).List(folder, /*recursive=*/false).folders;
      },
      Waits());
  module.def("list_objects", ListObjectTimes, Waits());
  module.def("check_location", LakeLocation);
}

}  // namespace tammar::bindings

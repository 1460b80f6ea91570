#include "substrait/extensions.h"

#include "substrait/fields.h"
#include "substrait/refusal.h"

namespace tammar::internal::substrait {
namespace {

constexpr int64_t kOwnAnchor = 1;
constexpr size_t kLongestDeclaredName = 200;

using Locations = std::map<int64_t, std::string_view>;

Locations ReadLocations(const Message& plan, int field) {
  Locations locations;
  for (const std::string_view bytes : plan.Texts(field)) {
    const Message location(bytes);
    locations[location.Number(proto::Uri::kAnchor)] = location.Text(proto::Uri::kText);
  }
  return locations;
}

// A declaration may have both a URN and a URI, in which case the URN counts.
std::string_view LocationOf(const Message& mapping, const Locations& urns, const Locations& uris) {
  const auto urn = urns.find(mapping.Number(proto::Mapping::kUrn));
  if (urn != urns.end()) return urn->second;
  const auto uri = uris.find(mapping.Number(proto::Mapping::kUri));
  return uri != uris.end() ? uri->second : "";
}

Producer ProducerOf(const Message& plan) {
  const std::string_view name =
      plan.Child(proto::PlanMessage::kVersion).Text(proto::Version::kProducer);
  if (name == "datafusion") return Producer::kDataFusion;
  return name == "ibis-substrait" ? Producer::kIbis : Producer::kOther;
}

const Declared& DeclaredAt(const std::map<int64_t, Declared>& all, int64_t anchor,
                           std::string_view kind) {
  const auto found = all.find(anchor);
  if (found == all.end()) Refuse("the plan declares no ", kind, " with the anchor ", anchor);
  return found->second;
}

std::string WriteDeclaration(int kind, int64_t anchor, std::string_view name) {
  const std::string mapping = NumberField(proto::Mapping::kAnchor, anchor) +
                              TextField(proto::Mapping::kName, name) +
                              NumberField(proto::Mapping::kUrn, kOwnAnchor);
  return TextField(proto::PlanMessage::kExtensions, TextField(kind, mapping));
}

}  // namespace

bool Declared::is_standard() const {
  // A URI may be a whole address, a local file, or just the folder of the standard's files.
  const size_t slash = extension.rfind('/');
  const std::string_view folder = extension.substr(0, slash + 1);
  const std::string_view file = extension.substr(slash + 1);
  const bool is_of_substrait = folder.find("/substrait-io/") != std::string_view::npos ||
                               folder.find("//substrait.io/") != std::string_view::npos;
  const bool is_local = !folder.starts_with("http") && file.starts_with("functions_");
  return extension.empty() || extension.starts_with("extension:io.substrait:") || is_of_substrait ||
         is_local;
}

std::string Declared::ToString() const {
  return Cat('\'', name, '\'', extension.empty() ? "" : " of ", extension);
}

Extensions::Extensions(const Message& plan) : producer_(ProducerOf(plan)) {
  const Locations urns = ReadLocations(plan, proto::PlanMessage::kUrns);
  const Locations uris = ReadLocations(plan, proto::PlanMessage::kUris);
  for (const std::string_view bytes : plan.Texts(proto::PlanMessage::kExtensions)) {
    const Message extension(bytes);
    const int kind = extension.kind();
    extension.CheckFields("an extension", {proto::Extension::kType, proto::Extension::kVariation,
                                           proto::Extension::kFunction});
    const Message mapping = extension.Child(kind);
    const std::string_view name = mapping.Text(proto::Mapping::kName);
    const Declared declared{LocationOf(mapping, urns, uris), name.substr(0, name.find(':'))};
    // Each call copies its function's name, so a long one could multiply the plan's size.
    if (declared.name.size() > kLongestDeclaredName) Refuse("a declared name is too long");
    auto& all = kind == proto::Extension::kFunction ? functions_
                : kind == proto::Extension::kType   ? types_
                                                    : variations_;
    const auto [known, is_new] = all.emplace(mapping.Number(proto::Mapping::kAnchor), declared);
    if (!is_new && known->second.ToString() != declared.ToString()) {
      Refuse(known->second, " and ", declared, " have the same anchor");
    }
  }
}

const Declared& Extensions::FunctionAt(int64_t anchor) const {
  return DeclaredAt(functions_, anchor, "function");
}

const Declared& Extensions::TypeAt(int64_t anchor) const {
  return DeclaredAt(types_, anchor, "type");
}

const Declared* Extensions::FindVariation(int64_t anchor) const {
  const auto found = variations_.find(anchor);
  return found == variations_.end() ? nullptr : &found->second;
}

int64_t ExtensionWriter::FunctionAnchor(std::string_view name) {
  return functions_.emplace(name, functions_.size() + 1).first->second;
}

int64_t ExtensionWriter::TypeAnchor(std::string_view name) {
  return types_.emplace(name, types_.size() + 1).first->second;
}

std::string ExtensionWriter::Write() const {
  std::string fields =
      TextField(proto::PlanMessage::kUrns, NumberField(proto::Uri::kAnchor, kOwnAnchor) +
                                               TextField(proto::Uri::kText, kOwnExtension));
  for (const auto& [name, anchor] : types_) {
    fields += WriteDeclaration(proto::Extension::kType, anchor, name);
  }
  for (const auto& [name, anchor] : functions_) {
    fields += WriteDeclaration(proto::Extension::kFunction, anchor, name + ":any");
  }
  return fields;
}

}  // namespace tammar::internal::substrait

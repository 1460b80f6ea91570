#include "api/job_identity.h"

#include <algorithm>

#include "cluster/worker.h"
#include "io/file_table.h"
#include "io/folder/walk.h"
#include "io/remote_table.h"
#include "plan/explain.h"
#include "plan/rewrite.h"

namespace tammar::internal {
namespace {

constexpr std::string_view kJobFormat = "tammar-job 1";

struct NodeSaver {
  void operator()(const ScanNode& scan) const { archive.Save(scan.columns, scan.filters); }
  // The number of channels is left out, since the job may resume on a cluster of another size.
  void operator()(const UserNode& user) const {
    archive.Save(user.spec, user.required, user.outputs, user.partitioner, user.needs_order);
  }
  void operator()(const AsofNode& node) const { archive.Save<AsofOptions>(node); }
  void operator()(const WindowNode& node) const { archive.Save<WindowOptions>(node); }
  void operator()(const UnnestNode& node) const { archive.Save<UnnestOptions>(node); }
  void operator()(const TimeWindowNode& node) const { archive.Save<TimeWindowOptions>(node); }
  void operator()(const ShiftNode& node) const { archive.Save<ShiftOptions>(node); }
  void operator()(const RunningNode& node) const { archive.Save<RunningOptions>(node); }
  void operator()(const WindowJoinNode& node) const { archive.Save<WindowJoinOptions>(node); }
  void operator()(const LookupJoinNode& node) const { archive.Save<LookupJoinOptions>(node); }
  void operator()(const NearestNode& node) const { archive.Save<NearestOptions>(node); }
  void operator()(const GramianNode& node) const { archive.Save<GramianOptions>(node); }
  void operator()(const EventSequenceNode& node) const {
    archive.Save<pattern::SequenceOptions>(node);
  }
  void operator()(const MatchRecognizeNode& node) const {
    archive.Save<pattern::MatchOptions>(node);
  }
  void operator()(const auto& node) const { archive.Save(node); }

  Archive& archive;
};

std::string TakeDigest(Archive& archive) {
  return Cat(std::hash<std::string>()(archive.TakeBytes()));
}

std::string VersionOf(const DataFile& file) {
  return Cat(file.size, '/', file.etag.empty() ? Cat(file.modified_nanos) : file.etag);
}

std::string OnOneLine(std::string path) {
  std::ranges::replace(path, '\n', '?');
  return path;
}

}  // namespace

JobIdentity::JobIdentity(const PlanPtr& plan, const std::string& options) {
  Archive archive = Archive::ForDigests();
  std::unordered_map<const Plan*, size_t> positions;
  for (const PlanPtr& node : InputsFirst(plan)) {
    if (const auto* scan = node->as<ScanNode>()) {
      if (dynamic_cast<const RemoteTable*>(scan->table.get()) != nullptr) {
        Fail(Fault::kQuery, "a job cannot read ", scan->table->Describe(),
             ", since it could not tell whether that has changed");
      }
      if (const TableFiles* listed = scan->table->ListedFiles()) {
        for (const DataFile& file : listed->files) {
          versions_[OnOneLine(file.path)] = VersionOf(file);
        }
      }
      archive.Save(scan->table);
      steps_.push_back({TakeDigest(archive), node, /*is_table=*/true});
    }
    archive.Save(node->node.index());
    std::visit(NodeSaver{archive}, node->node);
    for (const PlanPtr& input : node->inputs) archive.Save(positions.at(input.get()));
    positions[node.get()] = steps_.size();
    steps_.push_back({TakeDigest(archive), node});
  }
  archive.Save(options);
  steps_.push_back({TakeDigest(archive), nullptr});
}

std::string JobIdentity::ToString() const {
  std::string text = Cat(kJobFormat, "\nbuild ", BuildName(), '\n');
  for (const auto& [path, version] : versions_) text += Cat("file ", version, ' ', path, '\n');
  for (const Step& step : steps_) text += Cat("step ", step.digest, '\n');
  return text;
}

bool JobIdentity::IsOfThisBuild(std::string_view stored) {
  return stored.starts_with(Cat(kJobFormat, "\nbuild ", BuildName(), '\n'));
}

std::string JobIdentity::DifferenceFrom(std::string_view stored, const std::string& path) const {
  const bool is_of_this_build = IsOfThisBuild(stored);
  if (TakeUpTo('\n', stored) != kJobFormat) {
    Fail(Fault::kIo, "'", path, "' is damaged, or was written by a later version of Tammar");
  }
  std::map<std::string, std::string> versions;
  std::vector<std::string> digests;
  while (!stored.empty()) {
    std::string_view line = TakeUpTo('\n', stored);
    const std::string_view kind = TakeUpTo(' ', line);
    if (kind == "step") digests.emplace_back(line);
    if (kind != "file") continue;
    const std::string_view version = TakeUpTo(' ', line);
    versions.emplace(line, version);
  }
  std::string difference = DifferenceOfFiles(versions);
  return difference.empty() && is_of_this_build ? DifferenceOfSteps(digests) : difference;
}

std::string JobIdentity::DifferenceOfFiles(const std::map<std::string, std::string>& stored) const {
  for (const auto& [path, version] : versions_) {
    if (!stored.contains(path)) return Cat("the input '", path, "' is new");
    if (stored.at(path) != version) return Cat("the input '", path, "' has changed");
  }
  for (const auto& [path, version] : stored) {
    if (!versions_.contains(path)) return Cat("the input '", path, "' is gone");
  }
  return "";
}

std::string JobIdentity::DifferenceOfSteps(const std::vector<std::string>& stored) const {
  const auto step = std::ranges::mismatch(steps_, stored, {}, &Step::digest).in1;
  if (step == steps_.end()) return "";
  if (!step->node) {
    return stored.size() == steps_.size() ? "the options of the write have changed"
                                          : "the code has changed: it has fewer steps";
  }
  if (step->is_table) {
    return Cat("the input ", step->node->as<ScanNode>()->table->Describe(),
               " has changed, or the options that it is read with");
  }
  return Cat("the code has changed, at: ", DescribeNode(*step->node));
}

}  // namespace tammar::internal

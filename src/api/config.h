// The settings of a context: their names, their defaults and the checks of their values.
#pragma once

#include "cluster/messages.h"
#include "core/settings.h"
#include "io/cloud/access.h"
#include "tammar/context.h"

namespace tammar::internal {

/// What Context::SetConfig sets.
struct Config {
  /// Starts with the defaults for this machine.
  Config();

  /// Throws a query error, and changes nothing, for an unknown key or a bad value.
  void Set(const std::string& key, const ConfigValue& value);
  ConfigValue Get(const std::string& key) const;

  Settings settings;
  size_t memory_limit;
  /// See UsefulWorkers.
  int min_workers = 2;
  CloudAccess cloud;
  /// Only front ends read these two.
  bool shows_progress = true;
  int64_t preview_rows = 10;
  std::vector<PlannedFault> faults;
  /// Quokka's tuning keys, which programs may set and which have no effect.
  std::map<std::string, ConfigValue> ported;
};

/// Returns each public key with its description, which is empty for the keys that have no effect.
std::vector<std::pair<std::string, std::string>> DescribeSettings();

}  // namespace tammar::internal

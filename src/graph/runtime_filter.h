// What a join tells the scan on its probe side: which keys can match.
#pragma once

#include <memory>
#include <optional>

#include "core/value.h"
#include "graph/context.h"

namespace tammar::internal {

/// A set of keys, or a superset. Immutable and thread-safe.
class RuntimeFilter {
 public:
  virtual ~RuntimeFilter() = default;

  /// Whether no key can match.
  virtual bool is_empty() const = 0;
  /// The least and greatest key, where they are known.
  virtual std::optional<std::pair<Value, Value>> Bounds() const = 0;
  /// A guess at the share of keys between `low` and `high` that pass.
  virtual double Density(const Value& low, const Value& high) const = 0;
  /// pass[i] = 0 if keys[i] is surely not in the set, else 1. A join's set has no null. `keys` has
  /// the type of the scanned column. A dictionary's entries may be tested as well as rows.
  virtual void Test(const Vector& keys, uint8_t* pass) const = 0;
};

/// Names one runtime filter in a graph: the join and the scan hold the same pointer.
struct RuntimeFilterName {
  std::string description;
};
using RuntimeFilterId = std::shared_ptr<const RuntimeFilterName>;

/// Where a join leaves its filter. The scan's actor runs after the join's build has finished, so
/// the slot needs no lock. It stays null if the join has no filter to offer.
struct RuntimeFilterSlot {
  std::shared_ptr<const RuntimeFilter> filter;

  /// Call while opening; read `filter` no sooner than Source::Start.
  static std::shared_ptr<RuntimeFilterSlot> Of(const RuntimeFilterId& id, RunContext& run) {
    return run.Shared<RuntimeFilterSlot>(id.get());
  }
};

}  // namespace tammar::internal

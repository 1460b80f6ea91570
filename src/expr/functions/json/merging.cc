// Compares two documents, and merges them.
#include <unordered_map>

#include "expr/functions/json/families.h"

namespace tammar::internal {
namespace {

// Finds the first value of each key of an object. Any other value has no keys.
class JsonKeyIndex {
 public:
  explicit JsonKeyIndex(const JsonValue* object) {
    if (object == nullptr) return;
    for (const JsonValue& key : object->keys()) values_.emplace(key.Content(heap_), key.next());
  }

  // `key` may belong to another object.
  const JsonValue* Find(const JsonValue& key) {
    const auto found = values_.find(key.Content(heap_));
    return found == values_.end() ? nullptr : found->second;
  }

 private:
  StringHeap heap_;
  std::unordered_map<Text, const JsonValue*> values_;
};

// As in DuckDB, 1 and 1.0 differ.
bool AreEqualScalars(const JsonValue& a, const JsonValue& b) {
  return a.text == b.text || a.Compact() == b.Compact();
}

// The order of keys does not count.
bool AreEqualJson(const JsonValue& a, const JsonValue& b) {
  if (a.kind != b.kind || a.count != b.count) return false;
  if (a.count == 1) return AreEqualScalars(a, b);
  if (a.length() != b.length()) return false;
  const JsonValue* other = b.first();
  for (const JsonValue& element : a.elements()) {
    if (!AreEqualJson(element, *other)) return false;
    other = other->next();
  }
  JsonKeyIndex index(&b);
  for (const JsonValue& key : a.keys()) {
    const JsonValue* value = index.Find(key);
    if (value == nullptr || !AreEqualJson(*key.next(), *value)) return false;
  }
  return true;
}

// Whether `whole` has all elements or members of `subset`, by the same rule at every depth.
bool CoversJson(const JsonValue& whole, const JsonValue& subset) {
  if (whole.kind != subset.kind) return false;
  if (!subset.is_array() && !subset.is_object()) return AreEqualScalars(whole, subset);
  const auto has_element = [&](const JsonValue& wanted) {
    for (const JsonValue& element : whole.elements()) {
      if (CoversJson(element, wanted)) return true;
    }
    return false;
  };
  for (const JsonValue& wanted : subset.elements()) {
    if (!has_element(wanted)) return false;
  }
  JsonKeyIndex index(&whole);
  for (const JsonValue& key : subset.keys()) {
    const JsonValue* value = index.Find(key);
    if (value == nullptr || !CoversJson(*value, *key.next())) return false;
  }
  return true;
}

bool ContainsJson(const JsonValue& whole, const JsonValue& subset) {
  if (CoversJson(whole, subset)) return true;
  for (const JsonValue& member : whole.is_object() ? whole.keys() : whole.elements()) {
    if (ContainsJson(whole.is_object() ? *member.next() : member, subset)) return true;
  }
  return false;
}

// As RFC 7396 says: a null removes its key. `old` may be missing.
void AppendPatchedMember(const JsonValue* old, const JsonValue& patch, std::string& out) {
  if (!patch.is_object()) {
    patch.AppendCompact(out);
    return;
  }
  JsonBrackets brackets(true, out);
  JsonKeyIndex patched(&patch);
  JsonKeyIndex old_keys(old);
  if (old != nullptr) {
    for (const JsonValue& key : old->keys()) {
      if (patched.Find(key) == nullptr) brackets.CopyMember(key);
    }
  }
  for (const JsonValue& key : patch.keys()) {
    if (key.next()->is_null()) continue;
    brackets.StartMember(key);
    AppendPatchedMember(old_keys.Find(key), *key.next(), out);
  }
  brackets.Close();
}

// As in DuckDB, a patch keeps its nulls if the whole document is not an object.
void AppendPatched(const JsonValue& old, const JsonValue& patch, std::string& out) {
  if (!old.is_object()) {
    patch.AppendCompact(out);
    return;
  }
  AppendPatchedMember(&old, patch, out);
}

// A null in the patch leaves the old value.
void AppendMerged(const JsonValue& old, const JsonValue& patch, std::string& out) {
  if (patch.is_null()) {
    old.AppendCompact(out);
    return;
  }
  if (!old.is_object() || !patch.is_object()) {
    patch.AppendCompact(out);
    return;
  }
  JsonBrackets brackets(true, out);
  JsonKeyIndex patched(&patch);
  JsonKeyIndex old_keys(&old);
  for (const JsonValue& key : old.keys()) {
    if (IsNull(patched.Find(key))) brackets.CopyMember(key);
  }
  for (const JsonValue& key : patch.keys()) {
    if (key.next()->is_null()) continue;
    if (const JsonValue* value = old_keys.Find(key)) {
      brackets.StartMember(key);
      AppendMerged(*value, *key.next(), out);
    } else {
      brackets.CopyMember(key);
    }
  }
  brackets.Close();
}

// Appends the merge patch that turns `old` into `changed`.
void AppendDifference(const JsonValue& old, const JsonValue& changed, std::string& out) {
  if (!old.is_object() || !changed.is_object()) {
    changed.AppendCompact(out);
    return;
  }
  JsonBrackets brackets(true, out);
  JsonKeyIndex kept(&changed);
  JsonKeyIndex old_keys(&old);
  for (const JsonValue& key : old.keys()) {
    if (kept.Find(key) != nullptr) continue;
    brackets.StartMember(key);
    out += "null";
  }
  for (const JsonValue& key : changed.keys()) {
    const JsonValue* value = old_keys.Find(key);
    if (value == nullptr) {
      brackets.CopyMember(key);
    } else if (!AreEqualJson(*value, *key.next())) {
      brackets.StartMember(key);
      AppendDifference(*value, *key.next(), out);
    }
  }
  brackets.Close();
}

using JsonCombiner = void (*)(const JsonValue& first, const JsonValue& second, std::string& out);

// The result is null where the second is, and is the second where only the first is null.
Column CombineJson(JsonCombiner combine, const Column& firsts, const Column& seconds) {
  JsonDocument first;
  JsonDocument second;
  return FormatRows(TypeId::kJson, seconds.size(), {&seconds, 1},
                    [&](size_t row, std::string& out) {
                      const JsonValue& value = second.Parse(TextAt(seconds, row));
                      if (firsts.IsValid(row)) {
                        combine(first.Parse(TextAt(firsts, row)), value, out);
                      } else {
                        value.AppendCompact(out);
                      }
                      return true;
                    });
}

Column ContainsKernel(Args args) {
  JsonDocument whole;
  JsonDocument subset;
  return MapRows(TypeId::kBool, args, [&](Text whole_text, Text subset_text) {
    return ContainsJson(whole.Parse(whole_text), subset.Parse(subset_text));
  });
}

}  // namespace

void AddJsonMerging(Registry& registry) {
  const auto add = [&](Text name, size_t most, JsonCombiner combine) {
    const auto kernel = [=](Args args) {
      Column result = args[0];
      for (const Column& next : args.subspan(1)) result = CombineJson(combine, result, next);
      return result;
    };
    AddOverJson(registry, name, 2, most, [=](const Nodes& args) {
      return KernelNode(TypeId::kJson, args, kernel, Effect::kMayFail);
    });
  };
  add("json_merge_patch", Registry::kAnyCount, AppendPatched);
  add("json_deep_merge", Registry::kAnyCount, AppendMerged);
  add("json_merge_patch_diff", 2, AppendDifference);
  AddOverJson(registry, "json_contains", 2, 2, [](const Nodes& args) {
    return KernelNode(TypeId::kBool, args, ContainsKernel, Effect::kMayFail);
  });
}

}  // namespace tammar::internal

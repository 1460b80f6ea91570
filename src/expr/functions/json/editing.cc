// Adds, replaces or removes the value at a path.
#include "expr/functions/json/families.h"
#include "expr/json_path.h"

namespace tammar::internal {
namespace {

using JsonSteps = std::span<const JsonPath::Step>;

struct JsonEdit {
  // Whether it adds a value where there is none, with the objects and arrays around it.
  bool adds;
  // Whether it changes a value that is there.
  bool replaces;
};

// Writes a document again, with a change. Where the path cannot be followed, nothing changes.
class JsonEditor {
 public:
  // If `value` is null, the edit removes what is at the path.
  JsonEditor(JsonEdit edit, const JsonValue* value, std::string& out)
      : edit_(edit), value_(value), out_(out) {}

  void Write(const JsonValue& old, JsonSteps steps) {
    if (steps.empty()) {
      (edit_.replaces ? *value_ : old).AppendCompact(out_);
      return;
    }
    if (old.is_object() && steps[0].key) {
      WriteObject(old, steps);
      return;
    }
    if (old.is_array() && (steps[0].index || steps[0].appends)) {
      WriteArray(old, steps);
      return;
    }
    old.AppendCompact(out_);
  }

 private:
  bool Removes(JsonSteps steps) const { return value_ == nullptr && steps.size() == 1; }

  // Whether a missing value can be created. In an array that is itself new, only the first position
  // exists.
  bool Adds(JsonSteps steps) const {
    return edit_.adds && std::ranges::all_of(steps.subspan(1), [](const JsonPath::Step& step) {
             return step.key || step.appends || step.index == 0;
           });
  }

  void WriteNew(JsonSteps steps) {
    if (steps.empty()) {
      value_->AppendCompact(out_);
      return;
    }
    JsonBrackets brackets(steps[0].key.has_value(), out_);
    if (steps[0].key) brackets.StartMember(*steps[0].key);
    WriteNew(steps.subspan(1));
    brackets.Close();
  }

  void WriteObject(const JsonValue& old, JsonSteps steps) {
    JsonBrackets brackets(true, out_);
    const bool drops_repeats = edit_.replaces && steps.size() == 1;
    bool is_found = false;
    for (const JsonValue& key : old.keys()) {
      const bool matches = key.HasContent(*steps[0].key);
      if (!matches || (is_found && !drops_repeats)) {
        brackets.CopyMember(key);
      } else if (!is_found && !Removes(steps)) {
        brackets.StartMember(key);
        Write(*key.next(), steps.subspan(1));
      }
      is_found |= matches;
    }
    if (!is_found && Adds(steps)) {
      brackets.StartMember(*steps[0].key);
      WriteNew(steps.subspan(1));
    }
    brackets.Close();
  }

  void WriteArray(const JsonValue& old, JsonSteps steps) {
    const auto length = static_cast<int64_t>(old.length());
    const int64_t index = steps[0].appends ? length : *steps[0].index;
    const int64_t place = index < 0 ? length + index : index;
    JsonBrackets brackets(false, out_);
    int64_t at = 0;
    for (const JsonValue& element : old.elements()) {
      if (at != place) {
        brackets.StartElement();
        element.AppendCompact(out_);
      } else if (!Removes(steps)) {
        brackets.StartElement();
        Write(element, steps.subspan(1));
      }
      ++at;
    }
    if (place == length && Adds(steps)) {
      brackets.StartElement();
      WriteNew(steps.subspan(1));
    }
    brackets.Close();
  }

  JsonEdit edit_;
  const JsonValue* value_;
  std::string& out_;
};

JsonPath PathToEdit(Text text) {
  JsonPath path(text, Fault::kData);
  if (path.has_wildcard()) {
    Fail(Fault::kData, "a wildcard is not supported in the path of a change: '", text, '\'');
  }
  return path;
}

// `args` are the documents, the paths, and the values unless it removes.
Column EditJson(JsonEdit edit, Args args) {
  JsonDocument document;
  JsonDocument value_document;
  Text path_text = "$";
  JsonPath path(path_text);
  return FormatRows(TypeId::kJson, args[0].size(), args, [&](size_t row, std::string& out) {
    if (TextAt(args[1], row) != path_text) {
      path_text = TextAt(args[1], row);
      path = PathToEdit(path_text);
    }
    const JsonValue& root = document.Parse(TextAt(args[0], row));
    const JsonValue* value =
        args.size() > 2 ? &value_document.Parse(TextAt(args[2], row)) : nullptr;
    if (value == nullptr && path.steps().empty()) return false;
    JsonEditor(edit, value, out).Write(root, path.steps());
    return true;
  });
}

}  // namespace

void AddJsonEditing(Registry& registry) {
  const auto add = [&](Text name, size_t count, JsonEdit edit) {
    const auto kernel = [=](Args args) { return EditJson(edit, args); };
    AddOverJson(registry, name, count, count, [=](const Nodes& args) {
      return KernelNode(TypeId::kJson, args, kernel, Effect::kMayFail);
    });
  };
  add("json_set", 3, {.adds = true, .replaces = true});
  add("json_insert", 3, {.adds = true, .replaces = false});
  add("json_replace", 3, {.adds = false, .replaces = true});
  add("json_remove", 2, {.adds = false, .replaces = true});
}

}  // namespace tammar::internal

// json_each and json_tree, which give a list with a struct for each value that they visit.
#include "expr/functions/json/families.h"
#include "expr/json_path.h"
#include "expr/list_access.h"
#include "expr/scanner.h"
#include "expr/specialize.h"

namespace tammar::internal {
namespace {

Type VisitType() {
  return StructType({{"key", TypeId::kString},
                     {"value", TypeId::kJson},
                     {"type", TypeId::kString},
                     {"atom", TypeId::kJson},
                     {"id", TypeId::kUInt64},
                     {"parent", TypeId::kUInt64},
                     {"fullkey", TypeId::kString},
                     {"path", TypeId::kString}});
}

std::string QuotedKeyStep(Text key) {
  std::string step = ".\"";
  for (const char c : key) {
    if (c == '"' || c == '\\') step += '\\';
    step += c;
  }
  return step + '"';
}

std::string KeyStep(Text key) {
  const bool is_word =
      !key.empty() && IsLetter(key[0]) && std::ranges::all_of(key, IsWordCharacter);
  return is_word ? Cat('.', key) : QuotedKeyStep(key);
}

struct JsonVisit {
  const JsonValue* value;
  std::optional<std::string> key;
  // These two are positions in the document, where keys count too.
  Int128 id;
  std::optional<Int128> parent;
  std::string full_key;
  // The part of the full key that leads to what holds the value.
  size_t path_size;
};

class JsonWalk {
 public:
  explicit JsonWalk(bool is_deep) : is_deep_(is_deep) {}

  size_t size() const { return visits_.size(); }

  void Add(const JsonValue& root, const JsonValue& start, const std::string& path) {
    if (is_deep_ || (!start.is_array() && !start.is_object())) {
      visits_.push_back({&start, {}, &start - &root, {}, path, path.size()});
    }
    AddMembers(root, start, path);
  }

  Column Finish() const {
    if (visits_.empty()) return Column(Vector::Nulls(VisitType(), 0));
    const auto format_values = [&](bool only_atoms) {
      return FormatRows(TypeId::kJson, size(), {}, [&](size_t row, std::string& out) {
        const JsonValue& value = *visits_[row].value;
        if (only_atoms && (value.is_null() || value.is_array() || value.is_object())) return false;
        value.AppendCompact(out);
        return true;
      });
    };
    const Type text = TypeId::kString;
    const std::array fields = {
        FieldOf(text, &JsonVisit::key),
        format_values(false),
        FieldOf(text, [](const JsonVisit& visit) { return visit.value->TypeName(); }),
        format_values(true),
        FieldOf(TypeId::kUInt64, &JsonVisit::id),
        FieldOf(TypeId::kUInt64, &JsonVisit::parent),
        FieldOf(text, &JsonVisit::full_key),
        FieldOf(text,
                [](const JsonVisit& visit) { return visit.full_key.substr(0, visit.path_size); })};
    return JoinStruct(VisitType(), fields, {});
  }

 private:
  void AddMembers(const JsonValue& root, const JsonValue& holder, const std::string& path) {
    const auto parent = is_deep_ ? std::optional<Int128>(&holder - &root) : std::nullopt;
    const auto add = [&](const JsonValue& value, const std::string& key, const std::string& step) {
      visits_.push_back({&value, key, &value - &root, parent, path + step, path.size()});
      if (is_deep_) AddMembers(root, value, path + step);
    };
    size_t index = 0;
    for (const JsonValue& element : holder.elements()) {
      add(element, Cat(index), Cat('[', index, ']'));
      ++index;
    }
    for (const JsonValue& key : holder.keys()) {
      const std::string name = key.Unquoted();
      add(*key.next(), name, KeyStep(name));
    }
  }

  template <class Getter>
  Column FieldOf(const Type& type, Getter get) const {
    const auto out = Vector::Make(type, size());
    for (size_t row = 0; row < size(); ++row) StoreRow(*out, row, std::invoke(get, visits_[row]));
    return Column(out);
  }

  bool is_deep_;
  std::vector<JsonVisit> visits_;
};

NodePtr WalkNode(const NodePtr& json, const std::string& given, bool is_deep) {
  const JsonPath path(given);
  if (given.starts_with('/') || path.has_wildcard()) {
    Fail(Fault::kQuery, "json_each and json_tree take no pointer or wildcard: '", given, '\'');
  }
  const std::string start =
      given.starts_with('$') ? given : Cat('$', given.empty() ? "" : QuotedKeyStep(given));
  const Type type = ListType(VisitType());
  const auto kernel = [=](Args args) {
    JsonDocument document;
    JsonWalk walk(is_deep);
    std::vector<int32_t> offsets = {0};
    for (const JsonValue* root : document.ParseColumn(args[0], /*is_error=*/true)) {
      JsonValues found;
      if (root != nullptr) path.Find(*root, found);
      if (!found.empty()) walk.Add(*root, *found[0], start);
      CheckItemCount(walk.size());
      offsets.push_back(static_cast<int32_t>(walk.size()));
    }
    return JoinLists(type, {walk.Finish(), offsets}, args);
  };
  return KernelNode(type, {json}, kernel, Effect::kMayFail);
}

NodePtr BindWalk(const Nodes& args, bool is_deep) {
  if (args.size() == 1) return WalkNode(args[0], "$", is_deep);
  return Specialize(ListType(VisitType()), args, 1, [=](const Nodes& fixed) {
    return WalkNode(fixed[0], fixed[1]->value().text(), is_deep);
  });
}

}  // namespace

void AddJsonWalking(Registry& registry) {
  AddOverJson(registry, "json_each", 1, 2, [](const Nodes& args) { return BindWalk(args, false); });
  AddOverJson(registry, "json_tree", 1, 2, [](const Nodes& args) { return BindWalk(args, true); });
}

}  // namespace tammar::internal

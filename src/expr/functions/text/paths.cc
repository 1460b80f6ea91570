// Takes the names of files apart and joins them. Nothing here touches a file.
#include "expr/functions/plain.h"
#include "expr/functions/text/families.h"
#include "expr/list_access.h"

namespace tammar::internal {
namespace {

constexpr Text kBothSlashes = "/\\";

// Any other option means both slashes.
Text SlashesOf(Text option) {
  if (option == "system" || option == "forward_slash") return "/";
  return option == "backslash" ? "\\" : kBothSlashes;
}

void AppendSegments(Text path, Text slashes, std::vector<Text>& segments) {
  while (!path.empty()) {
    const Text segment = path.substr(0, path.find_first_of(slashes));
    if (!segment.empty()) segments.push_back(segment);
    path.remove_prefix(std::min(path.size(), segment.size() + 1));
  }
}

// The root counts as a segment.
Column SplitPaths(Args args) {
  return MakeTextLists(args, [&](size_t row, std::vector<Text>& segments) {
    const Text path = args[0].At<StringView>(row).view();
    const Text slashes = SlashesOf(args[1].At<StringView>(row).view());
    if (path.find_first_of(slashes) == 0) segments.push_back(path.substr(0, 1));
    AppendSegments(path, slashes, segments);
  });
}

Text TopFolder(Text path, Text option) {
  const size_t end = path.find_first_of(SlashesOf(option));
  return end == Text::npos ? Text() : path.substr(0, std::max<size_t>(end, 1));
}

Text FolderOf(Text path, Text option) {
  const size_t end = path.find_last_of(SlashesOf(option));
  if (end == Text::npos) return {};
  return path.size() == 1 ? path : path.substr(0, end);
}

Text FileNameOf(Text path, bool drops_ending, Text option) {
  const Text name = path.substr(path.find_last_of(SlashesOf(option)) + 1);
  return drops_ending ? name.substr(0, name.rfind('.')) : name;
}

// A path without empty segments, and with no dots that can be resolved.
class NormalPath {
 public:
  explicit NormalPath(Text path) : text_(path) {
    const size_t scheme = path.find("://");
    size_t size = 0;
    if (scheme != Text::npos && scheme + 1 == path.find('/')) {
      size = std::min(path.find('/', scheme + 3), path.size());
    } else if (path.starts_with("file:/")) {
      size = path.find('/');
    }
    if (size > 0 || path.find_first_of(kBothSlashes) == 0) root_ = Cat(path.substr(0, size), '/');
    std::vector<Text> segments;
    AppendSegments(path.substr(size), kBothSlashes, segments);
    for (const Text segment : segments) Append(segment);
  }

  // A path with a root can only go on from this one.
  void Join(const NormalPath& next) {
    if (!next.root_.empty()) {
      if (next.root_ != root_ ||
          std::ranges::mismatch(segments_, next.segments_).in1 != segments_.end()) {
        Fail(Fault::kData, "cannot join the path '", next.text_, "' to '", ToString(), '\'');
      }
      segments_.clear();
    }
    for (const Text segment : next.segments_) Append(segment);
    text_ = next.text_;
  }

  std::string ToString() const {
    if (segments_.empty()) return root_.empty() ? "." : root_;
    return Cat(root_, JoinText(segments_, "/"), text_.ends_with('/') ? "/" : "");
  }

 private:
  void Append(Text segment) {
    if (segment.empty() || segment == ".") return;
    if (segment == ".." && !segments_.empty() && segments_.back() != "..") {
      segments_.pop_back();
    } else if (segment != ".." || root_.empty()) {
      segments_.push_back(segment);
    }
  }

  Text text_;  // The text of the last path that was joined.
  std::string root_;
  std::vector<Text> segments_;
};

Column JoinPaths(Args args) {
  auto out = MakeResult(TypeId::kString, args);
  for (size_t row = 0; row < out->size(); ++row) {
    if (!out->IsValid(row)) {
      StoreRow(*out, row, Text());
      continue;
    }
    NormalPath path(args[0].At<StringView>(row).view());
    for (const Column& next : args.subspan(1))
      path.Join(NormalPath(next.At<StringView>(row).view()));
    StoreRow(*out, row, path.ToString());
  }
  return Column(std::move(out));
}

// An option that is left out or null has its default.
NodePtr OptionOr(const Nodes& args, size_t position, const Value& fallback) {
  if (position >= args.size()) return ConstantNode(fallback);
  return CallNode("coalesce", {args[position], ConstantNode(fallback)});
}

void AddPathFunction(Registry& registry, Text name, const Type& result, const Kernel& kernel) {
  const Type text = TypeId::kString;
  const auto bind = [=](const Nodes& args) {
    return KernelNode(result, {args[0], OptionOr(args, 1, Value::String(""))}, kernel);
  };
  registry.Add(name, {text}, bind);
  registry.Add(name, {text, text}, bind);
}

// The flag and the option may each be left out.
NodePtr BindFileName(const Nodes& args) {
  const bool has_flag = args.size() > 1 && args[1]->type.is(TypeId::kBool);
  const Nodes operands = {args[0], OptionOr(args, has_flag ? 1 : args.size(), Value::Bool(false)),
                          OptionOr(args, has_flag ? 2 : 1, Value::String(""))};
  return KernelNode(TypeId::kString, operands, PlainKernel(TypeId::kString, FileNameOf));
}

}  // namespace

void AddPaths(Registry& registry) {
  const Type text = TypeId::kString;
  const Type flag = TypeId::kBool;
  AddPathFunction(registry, "parse_path", ListType(text), SplitPaths);
  AddPathFunction(registry, "parse_dirname", text, PlainKernel(text, TopFolder));
  AddPathFunction(registry, "parse_dirpath", text, PlainKernel(text, FolderOf));
  for (const std::vector<Type>& parameters :
       {std::vector{text}, {text, text}, {text, flag}, {text, flag, text}}) {
    registry.Add("parse_filename", parameters, BindFileName);
  }
  registry.Add("path_join", 1, Registry::kAnyCount, [=](const Nodes& args) {
    const auto is_text = [&](const NodePtr& arg) { return Converts(*arg, text); };
    if (!std::ranges::all_of(args, is_text)) return NodePtr();
    return KernelNode(text, CastAll(args, text), JoinPaths, Effect::kMayFail);
  });
}

}  // namespace tammar::internal

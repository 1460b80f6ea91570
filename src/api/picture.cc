#include "api/picture.h"

#include <algorithm>

namespace tammar::internal {
namespace {

constexpr int kLineCharacters = 44;
constexpr int kCharacterWidth = 7;  // That of the 11-pixel monospaced font, rounded up.
constexpr int kLineHeight = 16;
constexpr int kPadding = 10;
constexpr int kBoxWidth = kLineCharacters * kCharacterWidth + 2 * kPadding;
constexpr int kGap = 28;
constexpr int kRowGap = 56;
constexpr int kMaxChannelDots = 8;

struct Box {
  std::vector<std::string> lines;
  int row = 0;
  int x = 0;
  int y = 0;

  int height() const { return static_cast<int>(lines.size() + 1) * kLineHeight + 2 * kPadding; }
};

std::string Escaped(std::string_view text) {
  std::string out;
  for (const char c : text) {
    if (c == '<' || c == '>' || c == '&') {
      out += Cat("&#", int{c}, ';');
    } else {
      out += static_cast<unsigned char>(c) < ' ' ? ' ' : c;  // XML has no control characters.
    }
  }
  return out;
}

std::string Shortened(const std::string& text) {
  int characters = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const bool continues_character = (text[i] & 0xC0) == 0x80;
    if (continues_character) continue;
    ++characters;
    if (characters == kLineCharacters) return text.substr(0, i) + "…";
  }
  return text;
}

// The whole text shows when the pointer rests on it.
std::string Text(int x, int y, const std::string& text, std::string_view style = "") {
  return Cat("<text x='", x, "' y='", y, "' ", style, "><title>", Escaped(text), "</title>",
             Escaped(Shortened(text)), "</text>\n");
}

std::vector<ActorId> Predecessors(const Actor& actor) {
  std::vector<ActorId> ids;
  ids.reserve(actor.inputs.size() + actor.after.size());
  for (const Edge& edge : actor.inputs) ids.push_back(edge.source);
  ids.insert(ids.end(), actor.after.begin(), actor.after.end());
  return ids;
}

// Each actor goes one row above the highest of those that wait for it.
std::vector<Box> MakeBoxes(const Graph& graph) {
  std::vector<Box> boxes(graph.actors.size());
  for (size_t id = boxes.size(); id-- > 0;) {
    const Actor& actor = graph.actors[id];
    if (actor.source) boxes[id].lines.push_back(actor.source->Describe());
    for (const OperatorSpecPtr& op : actor.operators) boxes[id].lines.push_back(op->Describe());
    for (const ActorId before : Predecessors(actor)) {
      boxes[before].row = std::max(boxes[before].row, boxes[id].row + 1);
    }
  }
  return boxes;
}

struct Size {
  int width = 0;
  int height = 0;
};

// Rows are filled from the top. A box goes below those that feed it, as far as there is room.
Size Place(const Graph& graph, std::vector<Box>& boxes) {
  Size size;
  int y = kGap;
  for (int row = std::ranges::max(boxes, {}, &Box::row).row; row >= 0; --row) {
    std::vector<std::pair<int, size_t>> wanted;
    for (size_t id = 0; id < boxes.size(); ++id) {
      if (boxes[id].row != row) continue;
      int x = INT32_MAX;
      for (const ActorId before : Predecessors(graph.actors[id])) x = std::min(x, boxes[before].x);
      wanted.emplace_back(x, id);
    }
    std::ranges::sort(wanted);
    int free_x = kGap;
    for (const auto& [x, id] : wanted) {
      Box& box = boxes[id];
      box.x = x == INT32_MAX ? free_x : std::max(x, free_x);
      box.y = y;
      free_x = box.x + kBoxWidth + kGap;
      size = {std::max(size.width, free_x), std::max(size.height, y + box.height() + kGap)};
    }
    y = size.height - kGap + kRowGap;
  }
  return size;
}

std::string DrawActor(size_t id, const Actor& actor, const Box& box) {
  std::string svg = Cat("<g class='actor'><rect x='", box.x, "' y='", box.y, "' width='", kBoxWidth,
                        "' height='", box.height(), "' rx='6' stroke='#445' fill='",
                        actor.source ? "#e6f3e6" : "#e8eefa", "'/>\n");
  std::string title =
      Cat("actor ", id, ": ", actor.channels, actor.channels == 1 ? " channel" : " channels");
  if (actor.stage != 0) title += Cat(", stage ", actor.stage);
  int y = box.y + kPadding + kLineHeight - 4;
  svg += Text(box.x + kPadding, y, title, "font-weight='bold'");
  for (int dot = 0; dot < std::min(actor.channels, kMaxChannelDots); ++dot) {
    svg += Cat("<circle cx='", box.x + kBoxWidth - kPadding - 4 - dot * 10, "' cy='", y - 4,
               "' r='3.5' fill='#445'/>\n");
  }
  for (const std::string& line : box.lines) {
    y += kLineHeight;
    svg += Text(box.x + kPadding, y, line);
  }
  return svg + "</g>\n";
}

// An actor's arrows end side by side; dashed ones stand for waiting rather than for rows.
std::string DrawArrows(const Actor& actor, const Box& box, const std::vector<Box>& boxes) {
  const std::vector<ActorId> sources = Predecessors(actor);
  std::string svg;
  for (size_t i = 0; i < sources.size(); ++i) {
    const Box& from = boxes[sources[i]];
    const bool is_edge = i < actor.inputs.size();
    const int x0 = from.x + kBoxWidth / 4;
    const int y0 = from.y + from.height();
    const int x1 = box.x + static_cast<int>(kBoxWidth * (4 * i + 1) / (4 * sources.size()));
    const int bend = box.y - kRowGap / 2;
    svg += Cat(
        "<g class='", is_edge ? "edge" : "wait", "'><path d='M", x0, ' ', y0, " C", x0, ' ', bend,
        ' ', x1, ' ', bend, ' ', x1, ' ', box.y,
        "' fill='none' stroke='#667' marker-end='url(#tammar-arrow)'",
        is_edge ? "" : " stroke-dasharray='4 3'", "/>\n",
        Text(x0 + 6, y0 + kLineHeight - 2,
             is_edge ? actor.inputs[i].partitioner.ToString() : "finishes first", "fill='#556'"),
        "</g>\n");
  }
  return svg;
}

}  // namespace

std::string DrawGraph(const Graph& graph) {
  if (graph.actors.empty()) Fail(Fault::kQuery, "the graph has no nodes");
  std::vector<Box> boxes = MakeBoxes(graph);
  const Size size = Place(graph, boxes);
  std::string svg = Cat(
      "<svg xmlns='http://www.w3.org/2000/svg' width='", size.width, "' height='", size.height,
      "' viewBox='0 0 ", size.width, ' ', size.height,
      "' font-family='monospace' font-size='11'>\n",
      "<marker id='tammar-arrow' markerWidth='8' markerHeight='8' refX='8' refY='4' orient='auto'>",
      "<path d='M0 0L8 4L0 8z' fill='#667'/></marker>\n",
      "<rect width='100%' height='100%' fill='white'/>\n");
  for (size_t id = 0; id < boxes.size(); ++id) {
    svg += DrawArrows(graph.actors[id], boxes[id], boxes);
  }
  for (size_t id = 0; id < boxes.size(); ++id) svg += DrawActor(id, graph.actors[id], boxes[id]);
  return svg + "</svg>\n";
}

}  // namespace tammar::internal

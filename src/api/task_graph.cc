// TaskGraph: turns the nodes and edges that a user adds into actors.
#include <algorithm>

#include "api/access.h"
#include "api/execution.h"
#include "api/picture.h"
#include "api/session.h"
#include "api/stored_rows.h"
#include "expr/evaluator.h"
#include "io/write/folder_output.h"
#include "ops/basic.h"
#include "ops/ordered/item_order.h"
#include "ops/user/rebatcher.h"

namespace tammar::internal {

struct GraphDraft {
  struct Node {
    ActorId actor;
    /// How messages name the node if it is user code. Otherwise it is empty.
    std::string code;
    /// Whether its output already has the size that user code gets.
    bool is_rebatched = false;
  };
  struct Sink {
    std::shared_ptr<Collected> collected;
    std::shared_ptr<StoredRows> rows;
  };

  struct Writer {
    std::shared_ptr<FolderOutput> output;
    std::shared_ptr<Collected> drafts = std::make_shared<Collected>();
  };

  void CheckOpen() const {
    if (is_created) Fail(Fault::kQuery, "no node can be added to a graph after create() or run()");
  }

  NodeId AddNode(Node node) {
    nodes.push_back(std::move(node));
    return static_cast<NodeId>(nodes.size() - 1);
  }

  Node& NodeAt(NodeId id) {
    if (id < 0 || std::cmp_greater_equal(id, nodes.size())) {
      Fail(Fault::kQuery, "unknown node ", id, ": this graph has ", nodes.size(),
           " nodes that can feed another, counted from 0");
    }
    return nodes[id];
  }

  // Returns a node that has the rows of `source` on one channel, in the order of its work items.
  Node& InItemOrder(Node& source) {
    const Actor& actor = graph.actors[source.actor];
    if (actor.channels == 1) return source;
    if (!actor.source) {
      Fail(Fault::kQuery, "assume_sorted needs a reader or a single channel, but an executor with ",
           actor.channels, " channels has no order");
    }
    if (!in_item_order.contains(source.actor)) {
      in_item_order[source.actor] = {AddItemOrder(graph, source.actor, source.code)};
    }
    return in_item_order[source.actor];
  }

  // A built-in reader's columns are known, so mistakes on its edges can be reported at once.
  void CheckColumns(const Node& source, const TargetInfo& target) const {
    const SourceSpecPtr& reader = graph.actors[source.actor].source;
    const SchemaPtr schema = reader ? reader->schema() : nullptr;
    if (!schema) return;
    if (target.predicate) TypeOf(Access::Get(*target.predicate), *schema);
    const Partitioner& partitioner = *Access::Get(target.partitioner);
    if (!target.batch_funcs.empty() || partitioner.function) return;
    schema->IndicesOf(partitioner.keys);
    if (target.projection) schema->IndicesOf(*target.projection);
  }

  Edge MakeEdge(Node& source, int stream, const TargetInfo& target) {
    Edge edge{.source = source.actor,
              .stream = stream,
              .partitioner = *Access::Get(target.partitioner),
              .untyped_code = source.code};
    if (target.predicate) edge.filter = FilterSpec(Access::Get(*target.predicate));
    if (edge.partitioner.function && source.code.empty()) {
      edge.untyped_code = "the partition function";
      if (!source.is_rebatched) {
        graph.actors[source.actor].operators.push_back(RebatchSpec());
        source.is_rebatched = true;
      }
    }
    for (const TableFunction& function : target.batch_funcs) {
      const auto kind =
          edge.untyped_code.empty() ? Batching::Kind::kGathered : Batching::Kind::kCut;
      edge.functions.push_back(TableFunctionSpecs(function, {kind})[0]);
      edge.untyped_code = FunctionCode(function.name);
    }
    if (target.projection) edge.projection = KeepColumnsSpec(*target.projection);
    edge.keeps_batches = !edge.untyped_code.empty();
    return edge;
  }

  Node AddExecutor(const Inputs& inputs, const AnyExecutor& executor, int stage,
                   const PlacementStrategy& placement) {
    CheckOpen();
    if (inputs.empty()) Fail(Fault::kQuery, "an executor needs at least one input stream");
    Actor actor{.channels = session->TotalChannels(placement, NodeType::kExec),
                .stage = stage,
                .tag = placement.tag.value_or("")};
    std::vector<UserStream> streams;
    for (const auto& [id, input] : inputs) {
      Node& given = NodeAt(input.node);
      CheckColumns(given, input.target);
      Node& source = input.assume_sorted ? InItemOrder(given) : given;
      actor.inputs.push_back(MakeEdge(source, static_cast<int>(streams.size()), input.target));
      actor.stage = std::max(actor.stage, graph.actors[source.actor].stage);
      const bool is_cut = actor.inputs.back().keeps_batches;
      streams.push_back({id, {is_cut ? Batching::Kind::kCut : Batching::Kind::kGathered}});
    }
    const ExecutorRecipe& recipe = *Access::Get(executor);
    if (recipe.output) return {AddWriter(std::move(actor), recipe)};
    actor.operators = recipe.make(streams);
    return {graph.Add(std::move(actor)), recipe.code};
  }

  // The writer's output describes its drafts. The driver collects all of that in order to commit
  // them, and the node's consumers get only the file names.
  ActorId AddWriter(Actor actor, const ExecutorRecipe& recipe) {
    const CloudScope scope(session->cloud());
    const Writer writer{recipe.output()};
    actor.operators = {ForwardSpec(static_cast<int>(actor.inputs.size())),
                       DraftWriterSpec(writer.output->drafts())};
    Actor names{.operators = {KeepColumnsSpec({"filename"})},
                .channels = actor.channels,
                .stage = actor.stage,
                .tag = actor.tag};
    names.inputs = {{.source = graph.Add(std::move(actor))}};
    graph.Add({.inputs = names.inputs,
               .operators = {CollectSpec(writer.drafts)},
               .stage = names.stage,
               .place = Actor::Place::kDriver});
    writers.push_back(writer);
    return graph.Add(std::move(names));
  }

  std::shared_ptr<Session> session;
  Graph graph;
  std::vector<Node> nodes;
  std::map<ActorId, Node> in_item_order;
  std::vector<Sink> sinks;
  std::vector<Writer> writers;
  bool is_created = false;
  std::atomic<bool> has_run = false;
};

}  // namespace tammar::internal

namespace tammar {

using internal::Access;
using internal::Fail;
using internal::GraphDraft;

TaskGraph::TaskGraph(const Context& context) : draft_(std::make_shared<GraphDraft>()) {
  draft_->session = Access::Get(context);
}

NodeId TaskGraph::NewInputReaderNode(const AnyReader& reader, int stage,
                                     const PlacementStrategy& placement) {
  draft_->CheckOpen();
  const internal::ReaderRecipe& recipe = *Access::Get(reader);
  const int channels = TotalChannels(placement, NodeType::kInput);
  const internal::CloudScope scope(draft_->session->cloud());
  internal::Actor actor{.source = recipe.make(channels),
                        .channels = channels,
                        .stage = stage,
                        .tag = placement.tag.value_or("")};
  return draft_->AddNode({draft_->graph.Add(std::move(actor)), recipe.code});
}

NodeId TaskGraph::NewInputDatasetNode(const Dataset& dataset, int stage) {
  const internal::TablePtr table = Access::Get(dataset)->TableFor(*draft_->session);
  return NewInputReaderNode(
      internal::TableReader(internal::Execution(draft_->session).Repaired(table), {}), stage);
}

NodeId TaskGraph::NewNonBlockingNode(const Inputs& inputs, const AnyExecutor& executor, int stage,
                                     const PlacementStrategy& placement) {
  return draft_->AddNode(draft_->AddExecutor(inputs, executor, stage, placement));
}

Dataset TaskGraph::NewBlockingNode(const Inputs& inputs, const AnyExecutor& executor, int stage,
                                   const PlacementStrategy& placement,
                                   const std::optional<TableFunction>& transform) {
  GraphDraft::Node node = draft_->AddExecutor(inputs, executor, stage, placement);
  TargetInfo target;
  if (transform) target.batch_funcs.push_back(*transform);
  const GraphDraft::Sink sink{std::make_shared<internal::Collected>(),
                              std::make_shared<internal::StoredRows>()};
  const internal::Actor& producer = draft_->graph.actors[node.actor];
  draft_->graph.Add({.inputs = {draft_->MakeEdge(node, 0, target)},
                     .operators = {internal::CollectSpec(sink.collected)},
                     .channels = producer.channels,
                     .stage = producer.stage,
                     .place = internal::Actor::Place::kDriver});
  draft_->sinks.push_back(sink);
  return Access::Make<Dataset>(sink.rows);
}

int TaskGraph::TotalChannels(const PlacementStrategy& placement, NodeType type) const {
  return draft_->session->TotalChannels(placement, type);
}

std::string TaskGraph::Explain() const { return draft_->graph.ToString(); }
std::string TaskGraph::Draw() const { return internal::DrawGraph(draft_->graph); }

void TaskGraph::Create() {
  if (draft_->nodes.empty()) Fail(Fault::kQuery, "the graph has no nodes");
  draft_->is_created = true;
}

void TaskGraph::Run() {
  Create();
  const bool has_run = draft_->has_run.exchange(true);
  if (has_run) {
    Fail(Fault::kQuery, "this graph has already run; build a new one to run again");
  }
  const std::vector<GraphDraft::Writer> writers = std::move(draft_->writers);
  for (const GraphDraft::Writer& writer : writers) writer.output->Begin();
  draft_->session->Run(draft_->graph, [&] {
    for (const GraphDraft::Writer& writer : writers) writer.drafts->Clear();
    for (const GraphDraft::Sink& sink : draft_->sinks) sink.collected->Clear();
    return true;
  });
  for (const auto& [output, drafts] : writers) {
    const ArrowTable reported = internal::TableOf(*drafts, *internal::DraftSchema());
    output->Commit(internal::FindDrafts(output->drafts(), *reported), nullptr, {});
  }
  for (const GraphDraft::Sink& sink : draft_->sinks) {
    sink.rows->Fill(internal::TableOf(*sink.collected, internal::Schema({})));
  }
}

}  // namespace tammar

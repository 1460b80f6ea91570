// Runs users' executors, table functions and partition functions.
#include <algorithm>

#include "expr/result_types.h"
#include "graph/user_output.h"
#include "ops/user/rebatcher.h"
#include "ops/user/user.h"

namespace tammar::internal {
namespace {

struct ExecutorOptions {
  std::string code;
  std::function<std::unique_ptr<Executor>()> make;
  std::vector<UserStream> streams;
};

class UserExecutor : public Operator {
 public:
  UserExecutor(const ExecutorOptions& options, ChannelContext& context, MemoryMeter& meter)
      : options_(options),
        channel_(context.channel()),
        memory_(*context.run().memory, meter),
        output_(options.code, context.run()) {
    for (const UserStream& stream : options.streams) inputs_.emplace_back(stream.batching);
  }

  void Push(Batch batch, int stream) override {
    stream_ = stream;
    inputs_[stream].Add(std::move(batch));
  }

  void Finish(int stream) override {
    stream_ = stream;
    inputs_[stream].End();
  }

  Poll Pull(Batch& out) override {
    if (output_.Next(out)) return Poll::kOutput;
    if (const ArrowTable table = TakeInput()) {
      const int id = options_.streams[stream_].id;
      output_.Start([&] { return executor().Execute({table}, id, channel_); });
      return Poll::kYield;
    }
    if (!std::ranges::all_of(inputs_, &Rebatcher::ended)) return Poll::kNeedsInput;
    if (!is_done_) {
      is_done_ = true;
      output_.Start([&] { return executor().Done(channel_); });
      return Poll::kYield;
    }
    return output_.TakeEmpty(out) ? Poll::kOutput : Poll::kFinished;
  }

  bool TransferState(Archive& archive) override {
    std::optional<std::string> state;
    if (!archive.is_loading()) state = executor().Checkpoint();
    if (!archive.is_loading() && !state) return false;
    archive(state);
    for (Rebatcher& input : inputs_) input.TransferState(archive);
    if (archive.is_loading()) executor().Restore(state.value());
    return true;
  }

 private:
  Executor& executor() {
    if (!executor_) executor_ = options_.make();
    if (!executor_) Fail(Fault::kQuery, "the factory of ", options_.code, " returned null");
    return *executor_;
  }

  ArrowTable TakeInput() {
    Batch batch;
    const bool has_batch = inputs_[stream_].Take(batch);
    size_t bytes = 0;
    for (const Rebatcher& input : inputs_) bytes += input.bytes();
    memory_.Resize(bytes);
    return has_batch ? UserTable(batch) : nullptr;
  }

  const ExecutorOptions& options_;
  int channel_;
  Reservation memory_;
  std::vector<Rebatcher> inputs_;
  int stream_ = 0;  // The stream of the last input, which alone can have a batch ready.
  bool is_done_ = false;
  std::unique_ptr<Executor> executor_;
  UserOutput output_;  // May refer to the executor, so it is destroyed first.
};

using TableCall = std::function<Output(const ArrowTable&)>;

class FunctionExecutor : public Executor {
 public:
  explicit FunctionExecutor(const TableCall& call) : call_(call) {}

  Output Execute(const std::vector<ArrowTable>& batches, int /*stream*/, int /*channel*/) override {
    TAMMAR_CHECK(batches.size() == 1);
    return call_(batches.front());
  }

 private:
  const TableCall& call_;
};

struct MakeFunctionExecutor {
  TableCall call;

  std::unique_ptr<Executor> operator()() const { return std::make_unique<FunctionExecutor>(call); }
};

struct RouteByFunction {
  std::string code;
  PartitionFunction function;

  std::vector<RoutedBatch> operator()(const Batch& batch, int source, int targets) const {
    std::vector<RoutedBatch> routed;
    for (const auto& [target, table] : function(UserTable(batch), source, targets)) {
      if (target < 0 || target >= targets) {
        Fail(Fault::kQuery, code, " sent rows to channel ", target, ", but the channels are 0 to ",
             targets - 1);
      }
      Batch rows = table ? ImportUserTable(*table, code) : Batch{};
      if (rows.rows > 0) routed.push_back({target, std::move(rows)});
    }
    return routed;
  }
};

}  // namespace

std::string FunctionCode(const std::string& name) { return Cat("function '", name, "'"); }

OperatorSpecPtr UserExecutorSpec(std::string code, std::function<std::unique_ptr<Executor>()> make,
                                 std::vector<UserStream> streams) {
  ExecutorOptions options{code, std::move(make), std::move(streams)};
  return MakeOperatorSpec<UserExecutor>(std::move(code), std::move(options));
}

std::vector<OperatorSpecPtr> TableFunctionSpecs(const TableFunction& function, Batching batching) {
  std::vector<OperatorSpecPtr> specs;
  if (batching.kind == Batching::Kind::kWorkItems) {
    specs.push_back(RebatchSpec(batching));
    batching = {Batching::Kind::kAsGiven};
  }
  specs.push_back(UserExecutorSpec(FunctionCode(function.name),
                                   MakePortable(MakeFunctionExecutor{function.call}),
                                   {{0, batching}}));
  return specs;
}

Partitioner::Function UserPartitionFunction(std::string code, PartitionFunction function) {
  return MakePortable(RouteByFunction{std::move(code), std::move(function)});
}

}  // namespace tammar::internal

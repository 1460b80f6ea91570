#include "cluster/dataset_store.h"

#include "cluster/blocking_queue.h"
#include "core/batch_codec.h"
#include "core/builder.h"

namespace tammar::internal {
namespace {

struct StoreOptions {
  DatasetId dataset = 0;
  ActorId actor = 0;
};

// Gathers batches of one origin, so that a later fetch is worth its round trip.
class Store : public Operator {
 public:
  Store(const StoreOptions& options, ChannelContext& context, MemoryMeter& /*meter*/)
      : options_(options), context_(context) {}

  void Push(Batch batch, int /*stream*/) override {
    constexpr size_t kBatchBytes = size_t{8} << 20;
    if (!open_) {
      slice_.schema = batch.schema;
      open_.emplace(batch.schema);
    }
    if (origin_ != context_.origin() || open_->bytes() > kBatchBytes) Seal();
    origin_ = context_.origin();
    open_->Append(batch);
    if (open_->rows() >= kUserBatchRows) Seal();
  }

  void Finish(int /*stream*/) override {
    Seal();
    DatasetStore::Here().Put(options_.dataset, {options_.actor, context_.channel()},
                             std::move(slice_));
    finished_ = true;
  }

  Poll Pull(Batch& /*out*/) override { return finished_ ? Poll::kFinished : Poll::kNeedsInput; }

 private:
  void Seal() {
    if (!open_ || open_->rows() == 0) return;
    RunContext& run = context_.run();
    const auto batch =
        std::make_shared<const HeldBatch>(open_->Finish(), run.memory, run.settings.spill_dir);
    if (batch->is_spilled()) run.bytes_spilled += batch->bytes();
    slice_.batches.emplace_back(origin_, batch);
  }

  const StoreOptions& options_;
  ChannelContext& context_;
  DatasetStore::Slice slice_;
  std::optional<BatchBuilder> open_;
  size_t origin_ = 0;
  bool finished_ = false;
};

}  // namespace

DatasetStore& DatasetStore::Here() {
  static auto* const kHere = new DatasetStore;
  return *kHere;
}

void DatasetStore::Attach(std::string address, std::weak_ptr<Network> network) {
  const std::scoped_lock lock(mutex_);
  address_ = std::move(address);
  network_ = std::move(network);
}

bool DatasetStore::IsHere(const std::string& address) const {
  const std::scoped_lock lock(mutex_);
  return address == address_;
}

void DatasetStore::Open(DatasetId dataset) {
  const std::scoped_lock lock(mutex_);
  datasets_.try_emplace(dataset);
}

void DatasetStore::Put(DatasetId dataset, ChannelId id, Slice slice) {
  const std::scoped_lock lock(mutex_);
  if (datasets_.contains(dataset)) datasets_[dataset][id] = std::move(slice);
}

std::vector<SliceIndex> DatasetStore::List(DatasetId dataset) const {
  const std::scoped_lock lock(mutex_);
  std::vector<SliceIndex> indices;
  if (!datasets_.contains(dataset)) return indices;
  for (const auto& [id, slice] : datasets_.at(dataset)) {
    SliceIndex& index = indices.emplace_back(SliceIndex{id, slice.schema, {}});
    for (const auto& [origin, batch] : slice.batches) {
      index.batches.push_back({origin, batch->rows(), batch->bytes()});
    }
  }
  return indices;
}

std::map<ChannelId, DatasetStore::Slice> DatasetStore::Take(DatasetId dataset) {
  const std::scoped_lock lock(mutex_);
  return std::exchange(datasets_.at(dataset), {});
}

void DatasetStore::Forget(DatasetId dataset) {
  const std::scoped_lock lock(mutex_);
  datasets_.erase(dataset);
}

Batch DatasetStore::Get(const FetchBatch& wanted) const {
  HeldBatchPtr batch;
  try {
    const std::scoped_lock lock(mutex_);
    batch = datasets_.at(wanted.dataset).at(wanted.slice).batches.at(wanted.index).second;
  } catch (const std::out_of_range&) {
    Fail(Fault::kIo, "the worker does not hold that batch");
  }
  return batch->Read(batch->schema()->Select(wanted.columns));
}

Packet DatasetStore::Answer(const FetchBatch& wanted) const {
  const EncodedBatch encoded = EncodeBatch(Get(wanted));
  return {ToBytes(OutputHeader{.schema = encoded.schema, .rows = encoded.rows}), encoded.bytes};
}

Batch DatasetStore::Fetch(const std::string& address, const FetchBatch& wanted,
                          std::shared_ptr<Network> network) const {
  constexpr std::chrono::seconds kTimeout{10};
  if (IsHere(address)) return Get(wanted);
  if (!network) network = network_.lock();
  TAMMAR_CHECK(network != nullptr);
  // A packet without a body holds the reason why there is no answer.
  const auto answers = std::make_shared<BlockingQueue<Packet>>();
  const std::shared_ptr<PacketStream> stream =
      network->Open(address, ToPacket(StreamRequest(wanted)),
                    {.on_packet = [answers](Packet packet) { answers->Post(std::move(packet)); },
                     .on_end = [answers](const std::string& reason) { answers->Post({reason}); }});
  const Packet answer = answers->Take(kTimeout).value_or(Packet{"it does not answer"});
  stream->End("it is no longer wanted");
  if (!answer.body) Fail(Fault::kIo, address, ": ", answer.head);
  const auto header = FromBytes<OutputHeader>(answer.head);
  return DecodeBatch({header.schema, header.rows, answer.body});
}

OperatorSpecPtr StoreSpec(DatasetId dataset, ActorId actor) {
  return MakeOperatorSpec<Store>("Store", StoreOptions{dataset, actor});
}

}  // namespace tammar::internal

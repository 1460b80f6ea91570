#include "io/user_reader.h"

#include <algorithm>

#include "graph/user_output.h"

namespace tammar::internal {
namespace {

struct ReaderItem {
  int channel;
  int64_t number;
  size_t position;  // Among the items of its channel.
};

struct ReaderOptions {
  std::string code;
  std::shared_ptr<const Reader> original;
  ReaderCopier copy;
  std::vector<ReaderItem> items;
};

class UserSource : public Source {
 public:
  UserSource(const ReaderOptions& options, ChannelContext& context)
      : options_(options), output_(options.code, context.run()) {}

  void Start(size_t item) override {
    output_.Start([&] {
      if (!reader_) reader_ = options_.copy(*options_.original);
      return reader_->Execute(options_.items[item].channel, options_.items[item].number);
    });
  }

  bool Next(Batch& out) override { return output_.Next(out) || output_.TakeEmpty(out); }

 private:
  const ReaderOptions& options_;
  std::shared_ptr<Reader> reader_;
  UserOutput output_;  // May refer to the reader, so it is destroyed first.
};

SourceSpecPtr RemakeReader(std::string code, const std::shared_ptr<const PortableReader>& reader,
                           std::vector<ReaderItem> items);

class UserSourceSpec : public SourceSpec {
 public:
  explicit UserSourceSpec(ReaderOptions options) : options_(std::move(options)) {}

  std::string Describe() const override { return options_.code; }
  SchemaPtr schema() const override { return nullptr; }
  size_t items() const override { return options_.items.size(); }
  std::optional<int> ChannelOf(size_t item) const override { return options_.items[item].channel; }
  std::unique_ptr<Source> Open(ChannelContext& context) const override {
    return std::make_unique<UserSource>(options_, context);
  }
  void Save(Archive& archive) const override {
    const auto reader = std::dynamic_pointer_cast<const PortableReader>(options_.original);
    if (!reader) {
      Fail(Fault::kQuery, options_.code, " is C++ code, which cannot be sent to workers");
    }
    archive.SaveCall<&RemakeReader>(options_.code, reader, options_.items);
  }

 private:
  ReaderOptions options_;
};

SourceSpecPtr RemakeReader(std::string code, const std::shared_ptr<const PortableReader>& reader,
                           std::vector<ReaderItem> items) {
  const auto copy = [](const Reader& r) { return dynamic_cast<const PortableReader&>(r).Copy(); };
  return std::make_shared<UserSourceSpec>(
      ReaderOptions{std::move(code), reader, copy, std::move(items)});
}

}  // namespace

SourceSpecPtr UserReaderSpec(std::string code, std::shared_ptr<Reader> reader, ReaderCopier copy,
                             int channels) {
  std::vector<ReaderItem> items;
  for (const auto& [channel, numbers] : reader->GetOwnState(channels)) {
    if (!numbers.empty() && (channel < 0 || channel >= channels)) {
      Fail(Fault::kQuery, code, " gave work to channel ", channel, ", but its channels are 0 to ",
           channels - 1);
    }
    for (size_t position = 0; position < numbers.size(); ++position) {
      items.push_back({channel, numbers[position], position});
    }
  }
  // This restores the order of the data, if the reader has assigned it round-robin.
  std::ranges::stable_sort(items, {}, &ReaderItem::position);
  return std::make_shared<UserSourceSpec>(
      ReaderOptions{std::move(code), std::move(reader), copy, std::move(items)});
}

}  // namespace tammar::internal

#include "io/text/bad_rows.h"

#include <algorithm>

#include "core/builder.h"

namespace tammar::internal {
namespace {

// Drops the line breaks at the end, and replaces each byte that is not UTF-8 by U+FFFD.
Value AsValidText(std::string_view bytes) {
  while (!bytes.empty() && IsLineBreak(bytes.back())) bytes.remove_suffix(1);
  std::string text;
  while (!bytes.empty()) {
    const size_t valid = ValidUtf8Prefix(bytes);
    text += bytes.substr(0, valid);
    if (valid < bytes.size()) text += "\uFFFD";
    bytes.remove_prefix(std::min(valid + 1, bytes.size()));
  }
  return Value::String(std::move(text));
}

class BadRowSource : public Source {
 public:
  BadRowSource(std::unique_ptr<RejectingSource> reader, SchemaPtr columns)
      : reader_(std::move(reader)), columns_(std::move(columns)) {}

  void Start(size_t item) override { reader_->Start(item); }

  bool Next(Batch& out) override {
    if (!reader_->Next(out)) return false;
    BadRows rows = reader_->bad_rows();
    std::ranges::sort(rows, {}, &BadRow::offset);
    BatchBuilder batches(RejectsSchema());
    for (const BadRow& row : rows) batches.Append(Describe(row));
    out = batches.Finish().Project(RejectsSchema()->IndicesOf(columns_->names()), columns_);
    return true;
  }

 private:
  Batch Describe(const BadRow& row) {
    const TextFile& file = reader_->file();
    if (!lines_ || &lines_->file() != &file) lines_.emplace(file);
    const std::string_view reason = std::string_view(row.reason).substr(2);
    return {RejectsSchema(),
            {AsValidText(file.stored.path).Repeat(1),
             Value::Integer(TypeId::kInt64, lines_->LineAt(row.offset)).Repeat(1),
             AsValidText(reason).Repeat(1), AsValidText(row.text).Repeat(1)},
            1};
  }

  std::unique_ptr<RejectingSource> reader_;
  SchemaPtr columns_;
  std::optional<LineCounter> lines_;
};

}  // namespace

void SetReaders(const OpenRejectingSource& open, OnBadRows policy, PlainFileSpec& spec) {
  spec.open = open;
  if (policy != OnBadRows::kReject) return;
  spec.open_rejects = [open](const SchemaPtr& columns, ChannelContext& context) {
    return std::make_unique<BadRowSource>(open(MakeSchema({}), context), columns);
  };
}

}  // namespace tammar::internal

#include "core/archive.h"

#include <cstring>

namespace tammar::internal {
namespace {

// Filled before main, and only read after.
auto& Loaders() {
  static std::map<std::string, std::shared_ptr<const Portable> (*)(Archive&), std::less<>> loaders;
  return loaders;
}

bool HasPrivateNumber(std::string_view text) {
  const size_t end = text.find_first_not_of("0123456789", 1);
  return text.starts_with('#') && end > 1 && end < text.size() && text[end] == ':';
}

}  // namespace

void Portable::Save(Archive& /*archive*/) const {
  Fail(Fault::kQuery, "a ", typeid(*this).name(), " cannot be sent to workers");
}

Archive Archive::ForDigests() {
  Archive archive;
  archive.is_digest_ = true;
  return archive;
}

void Archive::FailMalformed() { Fail(Fault::kData, "a message between processes is malformed"); }

void Archive::Raw(void* data, size_t size) {
  if (!is_loading_) {
    saved_.append(static_cast<const char*>(data), size);
    return;
  }
  if (size > rest_.size()) FailMalformed();
  std::memcpy(data, rest_.data(), size);
  rest_.remove_prefix(size);
}

size_t Archive::Count(size_t count) {
  if (count > INT32_MAX) Fail(Fault::kResources, "a message between processes is past 2 GiB");
  auto narrow = static_cast<uint32_t>(count);
  Visit(narrow);
  if (is_loading_ && narrow > rest_.size()) FailMalformed();
  return narrow;
}

void Archive::View(std::string_view& bytes) {
  // The number in a column's private name tells only how many the process has made before it.
  if (is_digest_ && HasPrivateNumber(bytes)) {
    const size_t unused = private_names_.size();
    return Save(private_names_.try_emplace(std::string(bytes), unused).first->second,
                std::string(bytes.substr(bytes.find(':'))));
  }
  const size_t size = Count(bytes.size());
  if (is_loading_) {
    bytes = rest_.substr(0, size);
    rest_.remove_prefix(size);
  } else {
    saved_ += bytes;
  }
}

void Archive::Pointer(std::shared_ptr<const void>& pointer, const std::type_info& type,
                      const std::function<std::shared_ptr<const void>()>& transfer) {
  if (is_digest_ && pointer) {
    if (!digests_.contains(pointer)) {
      std::string before = TakeBytes();
      transfer();
      digests_[pointer] = std::hash<std::string>()(std::exchange(saved_, std::move(before)));
    }
    return Save(digests_.at(pointer));
  }
  // Objects are numbered from 1, as they first appear.
  if (!is_loading_) {
    if (!pointer) return Save(uint32_t{0});
    const auto [entry, is_new] = numbers_.try_emplace(pointer, numbers_.size() + 1);
    Save(entry->second);
    if (is_new) transfer();
    return;
  }
  constexpr int kMostDepth = 1100;
  const auto number = Load<uint32_t>();
  pointer = nullptr;
  if (number == 0) return;
  if (number == loaded_.size() + 1) {
    if (++depth_ > kMostDepth) FailMalformed();
    loaded_.emplace_back(nullptr, &type);
    std::shared_ptr<const void> object = transfer();
    loaded_[number - 1].first = std::move(object);
    --depth_;
  }
  if (number > loaded_.size() || !loaded_[number - 1].first ||
      *loaded_[number - 1].second != type) {
    FailMalformed();
  }
  pointer = loaded_[number - 1].first;
}

std::string Archive::Register(std::string name, Loader loader) {
  TAMMAR_CHECK(Loaders().emplace(name, loader).second);
  return name;
}

Archive::PortablePtr Archive::LoadCall() {
  const auto found = Loaders().find(Load<std::string>());
  if (found == Loaders().end()) FailMalformed();
  return found->second(*this);
}

}  // namespace tammar::internal

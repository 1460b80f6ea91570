#include "core/archive.h"

#include <cstring>

namespace tammar::internal {
namespace {

// The registry is filled before main starts and is only read afterwards, so it needs no lock.
auto& Loaders() {
  static std::map<std::string, std::shared_ptr<const Portable> (*)(Archive&), std::less<>> loaders;
  return loaders;
}

// Whether `text` has the form of a column's private name, such as "#12:price".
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
  // The number in a private name only counts the names that this process has made before, so it is
  // replaced by one that counts within this archive.
  if (is_digest_ && HasPrivateNumber(bytes)) {
    const auto entry = private_names_.try_emplace(std::string(bytes), private_names_.size()).first;
    Save(entry->second, std::string(bytes.substr(bytes.find(':'))));
    return;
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
  if (is_loading_) {
    pointer = LoadPointer(type, transfer);
  } else if (is_digest_ && pointer) {
    DigestPointer(pointer, transfer);
  } else {
    SavePointer(pointer, transfer);
  }
}

// Saves the hash of the object's bytes, which is the same whether or not the object is shared.
void Archive::DigestPointer(const std::shared_ptr<const void>& pointer,
                            const PointerTransfer& transfer) {
  if (!digests_.contains(pointer)) {
    std::string before = TakeBytes();
    transfer();
    digests_[pointer] = std::hash<std::string>()(saved_);
    saved_ = std::move(before);
  }
  Save(digests_.at(pointer));
}

// Objects are numbered from 1 as they first appear, and 0 is the null pointer. Only the first
// occurrence of a number is followed by the object.
void Archive::SavePointer(const std::shared_ptr<const void>& pointer,
                          const PointerTransfer& transfer) {
  if (!pointer) {
    Save(uint32_t{0});
    return;
  }
  const auto [entry, is_new] = numbers_.try_emplace(pointer, numbers_.size() + 1);
  Save(entry->second);
  if (is_new) transfer();
}

std::shared_ptr<const void> Archive::LoadPointer(const std::type_info& type,
                                                 const PointerTransfer& transfer) {
  // Loading recurses, so damaged bytes could otherwise overflow the stack.
  constexpr int kMaxDepth = 1100;
  const auto number = Load<uint32_t>();
  if (number == 0) return nullptr;
  if (number == loaded_.size() + 1) {
    if (depth_ == kMaxDepth) FailMalformed();
    ++depth_;
    loaded_.emplace_back(nullptr, &type);
    std::shared_ptr<const void> object = transfer();
    loaded_[number - 1].first = std::move(object);
    --depth_;
  }
  if (number > loaded_.size()) FailMalformed();
  const auto& [object, loaded_type] = loaded_[number - 1];
  if (!object || *loaded_type != type) FailMalformed();
  return object;
}

std::string Archive::Register(std::string name, Loader loader) {
  const bool is_new = Loaders().emplace(name, loader).second;
  TAMMAR_CHECK(is_new);
  return name;
}

Archive::PortablePtr Archive::LoadCall() {
  const auto found = Loaders().find(Load<std::string>());
  if (found == Loaders().end()) FailMalformed();
  return found->second(*this);
}

}  // namespace tammar::internal

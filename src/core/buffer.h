#pragma once

#include <cstddef>
#include <cstring>
#include <utility>

namespace tammar::internal {

/// Uninitialised memory, aligned to 64 bytes. The kPadding bytes past its end may be read and
/// written, so that vector loops need no scalar tail. Any thread may free it.
class Buffer {
 public:
  static constexpr size_t kPadding = 64;

  Buffer() = default;
  /// Throws a resources error if the system has no memory.
  explicit Buffer(size_t bytes);
  static Buffer Zeroed(size_t bytes);
  Buffer(Buffer&& other) noexcept
      : data_(std::exchange(other.data_, nullptr)), size_(std::exchange(other.size_, 0)) {}
  Buffer& operator=(Buffer&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    return *this;
  }
  ~Buffer();

  size_t size() const { return size_; }
  explicit operator bool() const { return data_ != nullptr; }
  template <class T = char>
  T* as() {
    return static_cast<T*>(data_);
  }
  template <class T = char>
  const T* as() const {
    return static_cast<const T*>(data_);
  }

  /// Grows to at least `bytes`, by doubling, and keeps the first `kept` bytes.
  void Grow(size_t bytes, size_t kept);

  /// Returns room for `count` values of T. The buffer's content is lost if it has to grow.
  template <class T>
  T* Scratch(size_t count) {
    if (data_ == nullptr || size_ < count * sizeof(T)) Grow(count * sizeof(T), 0);
    return as<T>();
  }

 private:
  void* data_ = nullptr;
  size_t size_ = 0;
};

}  // namespace tammar::internal

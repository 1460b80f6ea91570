// Serializes objects for another process of the same build, such as a task graph for a worker. No
// other build reads the bytes, so the format has no version.
//
//   struct Range { int64_t first; std::optional<int64_t> last; };
//   Range copy = FromBytes<Range>(ToBytes(range));  // A plain struct needs no code of its own.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <typeinfo>
#include <utility>
#include <variant>
#include <vector>

#include "core/error.h"

namespace tammar::internal {

class Archive;

/// The base of polymorphic classes whose objects are serialized through a pointer to a base class.
class Portable {
 public:
  virtual ~Portable() = default;
  /// An override calls Archive::SaveCall. The default throws a query error.
  virtual void Save(Archive& archive) const;
};

/// An archive either saves or loads. Both directions go through the same calls, so they cannot
/// disagree about the format. Not thread-safe.
///
/// It handles numbers, enums, strings, the standard containers, structs of all these, and shared
/// pointers to const, which still share their objects after loading. Any other type needs a `void
/// Transfer(Archive&, T&)` in its own namespace. Loading throws a data error if the bytes end early
/// or nest too deeply.
class Archive {
 public:
  Archive() = default;
  /// Loads from `bytes`, which must outlive it.
  explicit Archive(std::string_view bytes) : is_loading_(true), rest_(bytes) {}

  /// Returns an archive whose bytes serve as a fingerprint: they cannot be loaded, but equal
  /// objects give equal bytes in any process. They leave out what is incidental, such as which
  /// pointers are shared, and cloud credentials.
  static Archive ForDigests();

  bool is_loading() const { return is_loading_; }
  bool is_digest() const { return is_digest_; }
  std::string TakeBytes() { return std::exchange(saved_, {}); }
  bool is_at_end() const { return rest_.empty(); }
  [[noreturn]] static void FailMalformed();

  /// Saves or loads each of `objects`, whichever this archive does.
  template <class... Objects>
  void operator()(Objects&... objects) {
    (Visit(objects), ...);
  }
  template <class... Objects>
  void Save(const Objects&... objects) {
    (Visit(const_cast<Objects&>(objects)), ...);
  }
  template <class T>
  T Load() {
    T object{};
    Visit(object);
    return object;
  }

  /// Saves an object as a call of its factory, `Make(args...)`, which loading repeats. `Make`
  /// returns a shared pointer.
  template <auto Make, class... Args>
  void SaveCall(const Args&... args) {
    Save(Call<Make, Args...>::kName, args...);
  }

  /// Saves `bytes`, or loads a view into the archive's.
  void View(std::string_view& bytes);
  /// Saves `count`, or loads a count, and returns it. Each counted item must take at least one
  /// byte, so that a damaged count is refused before anything is allocated for it.
  size_t Count(size_t count);
  /// Runs `transfer` for the first pointer to each object, and makes later ones share its result.
  void Pointer(std::shared_ptr<const void>& pointer, const std::type_info& type,
               const std::function<std::shared_ptr<const void>()>& transfer);

  /// Saves or loads the object behind `pointer`, as operator() does by default. It is public for
  /// the Transfer functions of types that are incomplete where the pointer to them is declared.
  template <class T>
  void SharedObject(std::shared_ptr<const T>& pointer) {
    std::shared_ptr<const void> untyped = pointer;
    Pointer(untyped, typeid(T), [&]() -> std::shared_ptr<const void> {
      if constexpr (std::is_base_of_v<Portable, T>) {
        if (is_loading_) return std::dynamic_pointer_cast<const T>(LoadCall());
        pointer->Save(*this);
      } else {
        if (is_loading_) return std::make_shared<const T>(Load<T>());
        Save(*pointer);
      }
      return pointer;
    });
    if (is_loading_) pointer = std::static_pointer_cast<const T>(untyped);
  }

 private:
  using PortablePtr = std::shared_ptr<const Portable>;
  using Loader = PortablePtr (*)(Archive&);

  static std::string Register(std::string name, Loader loader);
  /// Each instantiation registers its loader under its own type name, before main starts.
  template <auto Make, class... Args>
  struct Call {
    static PortablePtr Load(Archive& archive) {
      return std::apply(Make, std::tuple<Args...>{archive.Load<Args>()...});
    }
    static inline const std::string kName = Register(typeid(Call).name(), Load);
  };
  using PointerTransfer = std::function<std::shared_ptr<const void>()>;
  void DigestPointer(const std::shared_ptr<const void>& pointer, const PointerTransfer& transfer);
  void SavePointer(const std::shared_ptr<const void>& pointer, const PointerTransfer& transfer);
  std::shared_ptr<const void> LoadPointer(const std::type_info& type,
                                          const PointerTransfer& transfer);

  PortablePtr LoadCall();
  void Raw(void* data, size_t size);

  template <class T>
  void Visit(T& object) {
    if constexpr (requires { Transfer(*this, object); }) {
      Transfer(*this, object);
    } else if constexpr (std::is_same_v<T, bool>) {
      auto byte = static_cast<uint8_t>(object);
      Raw(&byte, 1);
      if (is_loading_) object = byte != 0;
    } else if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
      Raw(&object, sizeof object);
    } else if constexpr (requires { typename T::allocator_type; }) {
      VisitContainer(object);
    } else {
      VisitOther(object);
    }
  }

  template <class T>
  void VisitContainer(T& items) {
    if constexpr (std::is_same_v<T, std::string>) {
      std::string_view text = items;
      View(text);
      if (is_loading_) items = text;
    } else {
      const size_t count = Count(items.size());
      if (!is_loading_) {
        for (const auto& item : std::as_const(items)) Save(item);
        return;
      }
      items.clear();
      for (size_t i = 0; i < count; ++i) {
        if constexpr (requires { typename T::mapped_type; }) {
          items.insert(Load<std::pair<typename T::key_type, typename T::mapped_type>>());
        } else {
          items.insert(items.end(), Load<typename T::value_type>());
        }
      }
    }
  }

  template <class T>
  void VisitOther(std::optional<T>& object) {
    bool has_value = object.has_value();
    Visit(has_value);
    if (!has_value) {
      if (is_loading_) object.reset();
    } else if (is_loading_) {
      object = Load<T>();
    } else {
      Visit(*object);
    }
  }

  template <class A, class B>
  void VisitOther(std::pair<A, B>& pair) {
    (*this)(const_cast<std::remove_const_t<A>&>(pair.first), pair.second);
  }

  template <class... Ts>
  void VisitOther(std::variant<Ts...>& object) {
    auto index = static_cast<uint8_t>(object.index());
    Visit(index);
    if (!is_loading_) {
      std::visit([this](const auto& held) { Save(held); }, object);
      return;
    }
    LoadAlternative<0>(index, object);
  }

  template <size_t kIndex, class Variant>
  void LoadAlternative(size_t index, Variant& object) {
    if constexpr (kIndex == std::variant_size_v<Variant>) {
      FailMalformed();
    } else if (index == kIndex) {
      object = Load<std::variant_alternative_t<kIndex, Variant>>();
    } else {
      LoadAlternative<kIndex + 1>(index, object);
    }
  }

  template <class T>
  void VisitOther(std::shared_ptr<const T>& pointer) {
    SharedObject(pointer);
  }

  // A mutable object, such as the place where a result is collected, belongs to one process.
  template <class T>
  void VisitOther(std::shared_ptr<T>& /*pointer*/) {
    Fail(Fault::kEngine, "a ", typeid(T).name(), " cannot leave its process");
  }

  // Visits every field of a struct, so that a field which is added later cannot be forgotten. C++20
  // has no reflection, so the fields are counted by finding the longest list of `{}` that
  // initializes the struct, and are then reached through a structured binding. A struct may have up
  // to 16 fields, each of which must be constructible from `{}`.
  template <class T>
  void VisitOther(T& object) {
    static_assert(std::is_aggregate_v<T>, "this type needs a Transfer function");
#define TAMMAR_IF_FIELDS(braces, ...)      \
  if constexpr (requires { T{braces}; }) { \
    auto& [__VA_ARGS__] = object;          \
    (*this)(__VA_ARGS__);                  \
  } else
#define TAMMAR_2 \
  {}, {}
#define TAMMAR_4 TAMMAR_2, TAMMAR_2
#define TAMMAR_LIST(...) __VA_ARGS__
#define TAMMAR_12 TAMMAR_4, TAMMAR_4, TAMMAR_4
    if constexpr (!std::is_empty_v<T>) {
      // clang-format off
      TAMMAR_IF_FIELDS(TAMMAR_LIST(TAMMAR_12, TAMMAR_4), a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p)
      TAMMAR_IF_FIELDS(TAMMAR_LIST(TAMMAR_12, TAMMAR_2, {}), a, b, c, d, e, f, g, h, i, j, k, l, m, n, o)
      TAMMAR_IF_FIELDS(TAMMAR_LIST(TAMMAR_12, TAMMAR_2), a, b, c, d, e, f, g, h, i, j, k, l, m, n)
      TAMMAR_IF_FIELDS(TAMMAR_LIST(TAMMAR_12, {}), a, b, c, d, e, f, g, h, i, j, k, l, m)
      TAMMAR_IF_FIELDS(TAMMAR_LIST(TAMMAR_12), a, b, c, d, e, f, g, h, i, j, k, l)
      TAMMAR_IF_FIELDS(TAMMAR_LIST(TAMMAR_4, TAMMAR_4, TAMMAR_2, {}), a, b, c, d, e, f, g, h, i, j, k)
      TAMMAR_IF_FIELDS(TAMMAR_LIST(TAMMAR_4, TAMMAR_4, TAMMAR_2), a, b, c, d, e, f, g, h, i, j)
      TAMMAR_IF_FIELDS(TAMMAR_LIST(TAMMAR_4, TAMMAR_4, {}), a, b, c, d, e, f, g, h, i)
      TAMMAR_IF_FIELDS(TAMMAR_LIST(TAMMAR_4, TAMMAR_4), a, b, c, d, e, f, g, h)
      TAMMAR_IF_FIELDS(TAMMAR_LIST(TAMMAR_4, TAMMAR_2, {}), a, b, c, d, e, f, g)
      TAMMAR_IF_FIELDS(TAMMAR_LIST(TAMMAR_4, TAMMAR_2), a, b, c, d, e, f)
      TAMMAR_IF_FIELDS(TAMMAR_LIST(TAMMAR_4, {}), a, b, c, d, e)
      TAMMAR_IF_FIELDS(TAMMAR_LIST(TAMMAR_4), a, b, c, d)
      TAMMAR_IF_FIELDS(TAMMAR_LIST(TAMMAR_2, {}), a, b, c)
      TAMMAR_IF_FIELDS(TAMMAR_LIST(TAMMAR_2), a, b)
      // clang-format on
      {
        auto& [only] = object;
        Visit(only);
      }
    }
#undef TAMMAR_IF_FIELDS
#undef TAMMAR_2
#undef TAMMAR_4
#undef TAMMAR_12
#undef TAMMAR_LIST
  }

  bool is_loading_ = false;
  bool is_digest_ = false;
  int depth_ = 0;

  // For saving: the output, and the number that each saved pointer got.
  std::string saved_;
  std::map<std::shared_ptr<const void>, uint32_t> numbers_;

  // For loading: the unread input, and the objects loaded so far, in the order of their numbers.
  std::string_view rest_;
  std::vector<std::pair<std::shared_ptr<const void>, const std::type_info*>> loaded_;

  // For fingerprints: the hash of each object, and a stable number for each private column name.
  std::map<std::shared_ptr<const void>, uint64_t> digests_;
  std::map<std::string, size_t, std::less<>> private_names_;
};

template <class T>
std::string ToBytes(const T& object) {
  Archive archive;
  archive.Save(object);
  return archive.TakeBytes();
}

template <class T>
T FromBytes(std::string_view bytes) {
  Archive archive(bytes);
  T object = archive.Load<T>();
  if (!archive.is_at_end()) Archive::FailMalformed();
  return object;
}

// Serialization of the data model. A batch is saved in the encoding of core/batch_codec.h.
class Schema;
class Type;
class Value;
struct Batch;
void Transfer(Archive& archive, Type& type);
void Transfer(Archive& archive, Value& value);
void Transfer(Archive& archive, std::shared_ptr<const Schema>& schema);
void Transfer(Archive& archive, Batch& batch);

}  // namespace tammar::internal

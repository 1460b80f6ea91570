// Lets an Archive serialize a std::function, provided that MakePortable made it.
//
//   struct AddTo {
//     int operator()(int x) const { return x + amount; }
//     int amount;
//   };
//   std::function<int(int)> add = MakePortable(AddTo{2});
//
// The functor's fields are saved along with the name of its type. A lambda will not do, because its
// captures cannot be reached.
#pragma once

#include "core/archive.h"

namespace tammar::internal {

template <class Signature>
class PortableCode;

template <class Result, class... Args>
class PortableCode<Result(Args...)> : public Portable {
 public:
  /// What a portable std::function holds.
  struct Caller {
    Result operator()(Args... args) const { return code->Run(std::forward<Args>(args)...); }
    std::shared_ptr<const PortableCode> code;
  };

  template <class Functor>
  static std::shared_ptr<const PortableCode> Of(Functor functor) {
    struct Holder : PortableCode {
      explicit Holder(Functor given) : held(std::move(given)) {}
      Result Run(Args... args) const override { return held(std::forward<Args>(args)...); }
      void Save(Archive& archive) const override {
        archive.SaveCall<&PortableCode::Of<Functor>>(held);
      }
      Functor held;
    };
    return std::make_shared<Holder>(std::move(functor));
  }

  virtual Result Run(Args... args) const = 0;
};

template <class Function>
struct CodeFor;
template <class Signature>
struct CodeFor<std::function<Signature>> : std::type_identity<PortableCode<Signature>> {};

/// Returns a std::function that calls `functor`, which must be a struct that an Archive can
/// serialize.
template <class Functor>
auto MakePortable(Functor functor) {
  using Function = decltype(std::function(functor));
  using Code = typename CodeFor<Function>::type;
  return Function(typename Code::Caller{Code::Of(std::move(functor))});
}

template <class Signature>
void Transfer(Archive& archive, std::function<Signature>& function) {
  using Caller = typename PortableCode<Signature>::Caller;
  const Caller* held = function.template target<Caller>();
  if (function && held == nullptr && !archive.is_digest()) {
    Fail(Fault::kQuery,
         "C++ code cannot be sent to workers, unless it is a PluginExecutor or a PluginAggregate");
  }
  Caller caller = held != nullptr ? *held : Caller{};
  archive(caller.code);
  if (archive.is_loading() && caller.code) function = std::move(caller);
}

}  // namespace tammar::internal

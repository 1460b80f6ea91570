#include "cluster/failure.h"

#include "core/portable_function.h"

namespace tammar::internal {

Failed DescribeFailure(const std::exception_ptr& error, FragmentId fragment) {
  // The outer handlers also catch what PortableException::ToBytes throws.
  try {
    try {
      std::rethrow_exception(error);
    } catch (const PortableException& foreign) {
      return {fragment, Fault::kQuery, foreign.what(), foreign.ToBytes()};
    }
  } catch (const Diverged& diverged) {
    return {fragment, diverged.fault(), diverged.what(), "", true};
  } catch (const Error& own) {
    return {fragment, own.fault(), own.what()};
  } catch (const std::bad_alloc&) {
    return {fragment, Fault::kResources, "a worker ran out of memory"};
  } catch (const std::exception& other) {
    return {fragment, Fault::kQuery, Cat("user code on a worker threw: ", other.what())};
  } catch (...) {
    return {fragment, Fault::kQuery, "user code on a worker threw something that is no exception"};
  }
}

void Rethrow(const Failed& failed) {
  if (!failed.foreign.empty()) {
    const auto rethrow = FromBytes<Rethrower>(failed.foreign);
    rethrow();
  }
  throw Error(failed.fault, failed.message);
}

}  // namespace tammar::internal

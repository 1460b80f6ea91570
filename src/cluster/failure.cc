#include "cluster/failure.h"

#include "core/portable_function.h"

namespace tammar::internal {

Failed DescribeFailure(const std::exception_ptr& error, PartId part) {
  try {
    try {
      std::rethrow_exception(error);
    } catch (const PortableException& foreign) {
      return {part, Fault::kQuery, foreign.what(), foreign.ToBytes()};
    }
  } catch (const Diverged& diverged) {
    return {part, diverged.fault(), diverged.what(), "", true};
  } catch (const Error& own) {
    return {part, own.fault(), own.what()};
  } catch (const std::bad_alloc&) {
    return {part, Fault::kResources, "a worker ran out of memory"};
  } catch (const std::exception& other) {
    return {part, Fault::kQuery, Cat("user code on a worker threw: ", other.what())};
  } catch (...) {
    return {part, Fault::kQuery, "user code on a worker threw something that is no exception"};
  }
}

void Rethrow(const Failed& failed) {
  if (!failed.foreign.empty()) FromBytes<Rethrower>(failed.foreign)();
  throw Error(failed.fault, failed.message);
}

}  // namespace tammar::internal

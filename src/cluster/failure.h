// Carries exceptions from workers to the driver.
#pragma once

#include <exception>

#include "cluster/messages.h"

namespace tammar::internal {

/// An exception of user code in another language, which the driver can raise as itself.
class PortableException : public std::exception {
 public:
  /// Bytes from which an Archive loads a Rethrower.
  virtual std::string ToBytes() const = 0;
};

using Rethrower = std::function<void()>;

/// On a worker: turns any exception into a report.
Failed DescribeFailure(const std::exception_ptr& error, FragmentId fragment);
/// On the driver: throws the exception that a report describes.
[[noreturn]] void Rethrow(const Failed& failed);

}  // namespace tammar::internal

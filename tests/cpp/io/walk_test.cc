#include "io/folder/walk.h"

#include <gtest/gtest.h>

#include "core/error.h"
#include "io/cloud/access.h"

namespace tammar::internal {
namespace {

TEST(LookIfAllowed, IgnoresOnlyADenial) {
  EXPECT_NO_THROW(LookIfAllowed([] { throw AccessDenied("cannot list 's3://bucket'"); }));
  const auto read_damaged = [] { Fail(Fault::kIo, "'/data/ACCESS_DENIED/record' is damaged"); };
  EXPECT_THROW(LookIfAllowed(read_damaged), Error);
}

}  // namespace
}  // namespace tammar::internal

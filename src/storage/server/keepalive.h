#pragma once

namespace tammar::internal::storage {

/// Makes the kernel close each connection that this process accepts on `port` from now on, once its
/// peer has been silent for `seconds`. Flight has no option for that, and gRPC waits two hours.
void DropSilentPeers(int port, int seconds);

}  // namespace tammar::internal::storage

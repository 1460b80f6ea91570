// The pool of threads that prefetch from clouds, and its shutdown.
#pragma once

namespace arrow::internal {
class ThreadPool;
}

namespace tammar::internal {

arrow::internal::ThreadPool& CloudThreads();

/// Ends the requests of those threads, and makes all later ones fail. It runs at exit, if it was
/// not called before.
void FinishClouds();
/// Throws an I/O error after FinishClouds.
void CheckCloudsUnfinished();

}  // namespace tammar::internal

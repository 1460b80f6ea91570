// Workers, clusters and their credentials.
#include "tammar/cluster.h"

#include "bindings/convert.h"
#include "core/cpu.h"
#include "net/certificate.h"

namespace tammar::bindings {

void BindCluster(nb::module_& module) {
  nb::class_<Credentials>(module, "Credentials")
      .def(nb::init<std::string, std::string, std::string>());
  nb::class_<Worker>(module, "Worker")
      .def(nb::init<Credentials, std::string, int>())
      .def("address", &Worker::address);
  module.def("new_certificate", [] {
    const Credentials made = Credentials::Make();
    return nb::make_tuple(made.certificate, made.private_key);
  });
  module.def("is_loopback", internal::IsLoopback);
  module.def("available_cores", internal::AvailableCores);
  // It need do nothing itself, because WithoutGil's destructor interrupts the cancelled code.
  module.def("interrupt_cancelled_code", [] {}, Waits());
  nb::class_<ThreadInterrupter>(module, "ThreadInterrupter")
      .def(nb::init<>())
      .def("interrupt", &ThreadInterrupter::Interrupt);
  nb::class_<ClusterLoad>(module, "ClusterLoad")
      .def_ro("idle_seconds", &ClusterLoad::idle_seconds)
      .def_ro("work_seconds", &ClusterLoad::work_seconds)
      .def_ro("most_workers", &ClusterLoad::most_workers);
  nb::class_<Cluster>(module, "Cluster")
      .def(nb::init<Credentials, double>())
      .def("add_worker", &Cluster::AddWorker, Waits())
      .def("remove_worker", &Cluster::RemoveWorker, Waits())
      .def("drain_worker", &Cluster::DrainWorker, Waits())
      .def("workers", &Cluster::workers)
      .def("expect_growth", &Cluster::ExpectGrowth)
      .def("load", &Cluster::load)
      .def("release_worker", &Cluster::ReleaseWorker, Waits())
      .def("close", &Cluster::Close, Waits());
}

}  // namespace tammar::bindings

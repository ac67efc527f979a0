#include "geodesica/core/deadline.h"
#include "geodesica/core/parallel.h"
#include "geodesica/core/spelling.h"
#include "geodesica/io/checkpoint.h"
#include "python/native/bindings.h"

namespace geodesica::python {

Progress watched(Progress show) {
  return [show = std::move(show), next = std::make_shared<Deadline>(0.05)](Index done, Index total) {
    if (!next->passed()) return;
    *next = Deadline(0.05);
    const nb::gil_scoped_acquire lock;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    show(done, total);
  };
}

io::NumberType number_type_of(nb::dlpack::dtype type) {
  using enum io::NumberType::Kind;
  const auto code = static_cast<nb::dlpack::dtype_code>(type.code);
  return {code == nb::dlpack::dtype_code::Float ? real
          : code == nb::dlpack::dtype_code::Int ? signed_integer
                                                : unsigned_integer,
          type.bits / 8};
}

io::Dataset to_dataset(const nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>& array) {
  return {std::make_shared<std::decay_t<decltype(array)>>(array),
          {static_cast<const char*>(array.data()), array.nbytes()},
          number_type_of(array.dtype()),
          Shape(array.shape_ptr(), array.shape_ptr() + array.ndim())};
}

}  // namespace geodesica::python

// NOLINTNEXTLINE(performance-unnecessary-value-param): the macro declares the parameter.
NB_MODULE(_native, module) {
  using namespace geodesica;
  using namespace geodesica::python;
  nb::set_leak_warnings(false);  // Frameworks keep user functions, and so spaces, alive past the interpreter's end.
  bind_diagnostics(module);
  nb::register_exception_translator([](const std::exception_ptr& failure, void* /*payload*/) {
    try {
      std::rethrow_exception(failure);
    } catch (const std::system_error& fault) {
      PyErr_SetObject(PyExc_OSError, nb::make_tuple(fault.code().value(), fault.what()).ptr());
    }
  });
  module.attr("version") = GEODESICA_VERSION;
  module.def("set_thread_count", set_thread_count);
  module.def("discard_checkpoint", io::Checkpoint::discard);
  module.def("find_entry", [](const std::string& entry, const std::vector<std::string>& names, const std::string& kind,
                              Index first) { return find_entry(entry, names, kind, first); });
  module.def("find_name", [](const std::string& name, const std::vector<std::string>& names, const std::string& kind) {
    return find_name(name, names, kind);
  });
  bind_manifolds(module);
  bind_tables(module);
  bind_spaces(module);
  bind_cells(module);
  bind_trajectories(module);
  bind_workflows(module);
  bind_external(module);
  bind_devices(module);
  bind_statistics(module);
  bind_hierarchies(module);
  bind_flows(module);
  bind_explain(module);
  bind_reports(module);
  bind_counterfactuals(module);
}

#pragma once

#include <nanobind/eigen/dense.h>
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "geodesica/core/watchdog.h"
#include "geodesica/io/settings.h"
#include "geodesica/manifold/manifold.h"

// The private module under the Python package, which brings arguments to the exact types that these functions take.

namespace geodesica::python {

namespace nb = nanobind;
using namespace nb::literals;

using M = const Manifold&;
using X = const Matrix&;
using O = const SolverOptions&;

/// Other Python threads run meanwhile.
/// A call from a user's callback is not under the time limit of the solver that called that.
using Unlocked = nb::call_guard<nb::gil_scoped_release, Watchdog::Scope>;

/// A progress function that answers Ctrl-C, and calls `show(done, total)` a few times a second.
[[nodiscard]] Progress watched(Progress show);
/// The same as `Unlocked` for work that takes no progress function, and must still answer Ctrl-C.
struct SignalWatch {
  Watchdog::Scope detached;
  Watchdog watchdog{HUGE_VAL, watched([](Index /*done*/, Index /*total*/) {})};
};
using Interruptible = nb::call_guard<nb::gil_scoped_release, SignalWatch>;

[[nodiscard]] io::NumberType number_type_of(nb::dlpack::dtype type);
/// Shares the array's memory.
[[nodiscard]] io::Dataset to_dataset(const nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>& array);

void bind_diagnostics(nb::module_& module);
void bind_manifolds(nb::module_& module);
void bind_tables(nb::module_& module);
void bind_spaces(nb::module_& module);
void bind_cells(nb::module_& module);
void bind_trajectories(nb::module_& module);
void bind_workflows(nb::module_& module);
void bind_external(nb::module_& module);
void bind_devices(nb::module_& module);
void bind_statistics(nb::module_& module);
void bind_hierarchies(nb::module_& module);
void bind_flows(nb::module_& module);
void bind_explain(nb::module_& module);
void bind_counterfactuals(nb::module_& module);
void bind_reports(nb::module_& module);

}  // namespace geodesica::python

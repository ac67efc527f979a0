#pragma once

#include "python/native/bindings.h"

namespace geodesica::python {

using StatusCodes = Eigen::Vector<std::uint8_t, Eigen::Dynamic>;

[[nodiscard]] inline Eigen::Map<const StatusCodes> view_of(const std::vector<Status>& status) {
  return {reinterpret_cast<const std::uint8_t*>(status.data()), std::ssize(status)};
}
[[nodiscard]] inline StatusCodes codes_of(const std::vector<Status>& status) { return view_of(status); }

/// (values, errors, status)
template <class Values>
[[nodiscard]] auto unpack(Estimates<Values> estimates) {
  return std::tuple(std::move(estimates.values), std::move(estimates.errors), codes_of(estimates.status));
}

using Counts = Eigen::Vector<Index, Eigen::Dynamic>;
/// The fields of Python's `PathDetails`, with an entry for each path.
using DetailArrays = std::tuple<std::vector<std::string>, Counts, Counts, Counts, Vector, std::vector<std::string>>;
[[nodiscard]] DetailArrays unpack_details(std::span<const Path> found);

/// The curves filled up to one array, each one's steps likewise, the lengths, the reaches, and the details.
using PathArrays = std::tuple<Matrix, Matrix, std::tuple<Vector, Vector, StatusCodes>, Vector, DetailArrays>;
[[nodiscard]] PathArrays unpack_paths(const std::vector<Path>& found, Index coordinates);
/// From the flat curves and the steps that `unpack_paths` gives.
[[nodiscard]] std::vector<Path> packed_paths(const Matrix& points, const Matrix& steps);

}  // namespace geodesica::python

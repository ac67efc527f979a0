#pragma once

#include "python/native/bindings.h"

namespace geodesica::python {

using StatusCodes = Eigen::Vector<std::uint8_t, Eigen::Dynamic>;

[[nodiscard]] inline StatusCodes codes_of(const std::vector<Status>& status) {
  return Eigen::Map<const StatusCodes>(reinterpret_cast<const std::uint8_t*>(status.data()), std::ssize(status));
}

/// (values, errors, status)
template <class Values>
[[nodiscard]] auto unpack(Estimates<Values> estimates) {
  return std::tuple(std::move(estimates.values), std::move(estimates.errors), codes_of(estimates.status));
}

/// The curves filled up to one array, each one's steps likewise, the lengths, and the reaches.
using PathArrays = std::tuple<Matrix, Matrix, std::tuple<Vector, Vector, StatusCodes>, Vector>;
[[nodiscard]] PathArrays unpack_paths(const std::vector<Path>& found, Index coordinates);

}  // namespace geodesica::python

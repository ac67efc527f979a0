#pragma once

#include <cstdint>
#include <string_view>

namespace geodesica {

/// How a solver ended, for one result. Of the first five, later ones are worse. Stored files hold these numbers.
enum class Status : std::uint8_t {
  converged,        ///< The result meets the tolerance.
  iteration_limit,  ///< The solver ran out of steps or of precision; the result is the best so far.
  time_limit,       ///< The time ran out; the result is the best so far.
  not_finite,       ///< The metric was NaN, infinite or undefined on the way; the result is NaN.
  out_of_range,     ///< The input lies far outside what the decoder can make, so the result says little about it.
  rough,            ///< A quick estimate was asked for, and nothing has checked it.
  not_found,        ///< No way around what a path must keep out of was found; the result is NaN.
};

/// Whether a result is less than was asked for. A rough one was asked for.
[[nodiscard]] constexpr bool is_failure(Status status) {
  return status != Status::converged && status != Status::rough;
}

/// Whether a result is NaN however long the solver runs.
[[nodiscard]] constexpr bool is_undefined(Status status) {
  return status == Status::not_finite || status == Status::not_found;
}

/// The name that the command line prints.
[[nodiscard]] constexpr std::string_view to_string(Status status) {
  switch (status) {
    case Status::converged: return "converged";
    case Status::iteration_limit: return "iteration_limit";
    case Status::time_limit: return "time_limit";
    case Status::out_of_range: return "out_of_range";
    case Status::rough: return "rough";
    case Status::not_found: return "not_found";
    case Status::not_finite: break;
  }
  return "not_finite";
}

}  // namespace geodesica

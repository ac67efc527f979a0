#pragma once

#include "cli/results.h"
#include "geodesica/manifold/manifold.h"

namespace geodesica::cli {

/// Throws InputError unless each name that is not empty can take an array.
void require_outputs(const std::vector<std::string>& names);

/// Lists the error and the status of each row under its number, which is called `noun`.
[[nodiscard]] Results list_status(const Rows& rows, const std::string& noun);

/// The same, after writing the rows to `output`.
[[nodiscard]] Results write_rows(const std::string& output, const Rows& rows, const std::string& noun);

}  // namespace geodesica::cli

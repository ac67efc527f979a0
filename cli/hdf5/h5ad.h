#pragma once

#include "geodesica/io/annotated.h"

namespace geodesica::cli {

[[nodiscard]] bool names_h5ad(const std::string& file);

/// A file in anndata's format, from version 0.7 on, or Cell Ranger's matrix. Errors leave out its name.
[[nodiscard]] io::Annotated open_h5ad(const std::string& file);

}  // namespace geodesica::cli

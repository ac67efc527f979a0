#pragma once

#include <string>
#include <vector>

namespace geodesica::cli {

/// Throws InputError if an output would replace an input, a file of a folder that is read, or another output. Words
/// that name no file are harmless.
void require_inputs_safe(const std::vector<std::string>& inputs, const std::vector<std::string>& outputs);

}  // namespace geodesica::cli

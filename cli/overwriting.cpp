#include "cli/overwriting.h"

#include <set>

#include "geodesica/core/error.h"
#include "geodesica/io/file.h"

namespace geodesica::cli {
namespace {

/// Whether a file is the manifest of a stored folder, or is named there. A folder may hold a user's files too.
bool is_stored_in(const io::Path& file, const io::Path& folder) {
  std::error_code ignored;
  if (file.parent_path() != folder) return false;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    if (entry.path().extension() != ".toml" || !entry.is_regular_file(ignored)) continue;
    const std::string text = io::read_file(entry.path());
    if (text.find("format = ") == std::string::npos) continue;
    if (entry.path() == file || text.find('"' + file.filename().string() + '"') != std::string::npos) return true;
  }
  return false;
}

}  // namespace

void require_inputs_safe(const std::vector<std::string>& inputs, const std::vector<std::string>& outputs) {
  std::set<io::Path> written;
  std::error_code ignored;
  for (const std::string& output : outputs) {
    // A pipe has no place, and nothing to lose.
    if (output.empty() || std::filesystem::is_other(output, ignored)) continue;
    const io::Path target = io::resolved(output);
    if (!written.insert(target).second) throw InputError("{}: two outputs have this name; give each its own", output);
    for (const std::string& input : inputs) {
      // An array of a .npz file follows its name.
      const size_t colon = input.rfind(".npz:");
      const io::Path name = colon == std::string::npos ? input : input.substr(0, colon + 4);
      if (!exists(name, ignored) || is_other(name, ignored) || !exists(target, ignored)) continue;
      const io::Path source = io::resolved(name);
      if (source == target || is_stored_in(target, source) || is_stored_in(source, target))
        throw InputError("{}: this would replace the input {}, or a part of it; choose another name", output, input);
    }
  }
}

}  // namespace geodesica::cli

#include "cli/outputs.h"

#include "geodesica/io/array_file.h"

namespace geodesica::cli {

void require_outputs(const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    if (!name.empty()) io::require_array_output(name);
  }
}

Results write_rows(const std::string& output, const Rows& rows, const std::string& noun) {
  io::write_array(output, rows.values);
  return list_status(rows, noun);
}

Results list_status(const Rows& rows, const std::string& noun) {
  Results results({noun, "error", "status"});
  for (Index i = 0; i < rows.values.rows(); ++i) results.add({i, rows.errors[i], rows.status[i]});
  return results;
}

}  // namespace geodesica::cli

#include "geodesica/core/classes.h"

#include <algorithm>
#include <map>

#include "geodesica/core/error.h"

namespace geodesica {

Classes::Classes(const std::vector<std::string>& labels) : of_rows(labels.size()) {
  std::map<std::pair<size_t, std::string>, std::vector<Index>> groups;
  for (Index row = 0; const std::string& label : labels) {
    const bool whole = label.find_first_not_of("0123456789") == std::string::npos;
    groups[{whole ? label.size() : label.max_size(), label}].push_back(row++);
  }
  for (auto& [key, rows] : groups) {
    for (const Index row : rows) of_rows[row] = count();
    names.push_back(key.second);
    members.push_back(std::move(rows));
  }
}

Classes::Classes(const std::vector<std::string>& labels, Index rows, Index most) : Classes(labels) {
  if (labels.empty()) throw InputError("there are no labels; give one for each row");
  if (std::ssize(labels) != rows)
    throw InputError("{} labels, but {} rows; give one label for each", labels.size(), rows);
  if (count() < 2 || count() > most) throw InputError("the labels form {} class(es); give from 2 to {}", count(), most);
}

void Classes::mark(Index row, float* out) const {
  std::fill_n(out, count(), 0.0F);
  out[of_rows[row]] = 1;
}

}  // namespace geodesica

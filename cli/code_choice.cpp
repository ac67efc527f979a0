#include "cli/code_choice.h"

#include <algorithm>

#include "cli/data.h"
#include "cli/points.h"
#include "geodesica/core/error.h"
#include "geodesica/core/spelling.h"
#include "geodesica/io/cells.h"
#include "geodesica/io/label_table.h"
#include "geodesica/trajectory/pseudotime.h"

namespace geodesica::cli {
namespace {

Index code_named(const std::string& entry, const std::vector<std::string>& names) {
  if (!names.empty()) return find_entry(entry, names, "cell");
  const std::optional<double> number = io::parse_number(entry);
  if (!number || *number != std::floor(*number))
    throw InputError("'{}' is no index, and the codes have no names; count from 0", io::excerpt(entry));
  return static_cast<Index>(std::clamp(*number, -1e15, 1e15));
}

}  // namespace

CodeChoice::CodeChoice(Arguments& arguments, std::string option, const std::string& help) : option_(std::move(option)) {
  arguments.optional(option_, entries_, help + ": indices from 0, as in 4,7, or names of cells");
  arguments.optional(option_ + "-label", labels_, "The same by a label: all codes that have it; repeatable");
}

std::vector<std::vector<Index>> CodeChoice::read_groups(const Space& space) const {
  const SpaceParts& parts = space.parts();
  std::vector<std::vector<Index>> groups;
  for (const std::string& list : labels_) {
    for (const std::string& label :
         std::ranges::count(parts.labels, list) > 0 ? std::vector{list} : split_lists({list}))
      groups.push_back(with_place(option_ + "-label", [&] { return io::rows_of_classes(parts.labels, {label}); }));
  }
  for (const std::string& entry : split_lists(entries_))
    groups.push_back({with_place(option_, [&] { return code_named(entry, parts.names); })});
  return groups;
}

std::vector<Index> CodeChoice::read(const Space& space) const {
  std::vector<Index> rows;
  for (const std::vector<Index>& group : read_groups(space)) rows.insert(rows.end(), group.begin(), group.end());
  if (rows.empty()) throw InputError("no code is chosen; give {0} or {0}-label", option_);
  static_cast<void>(pick_codes(space.codes(), rows, option_));
  return rows;
}

}  // namespace geodesica::cli

#include "geodesica/io/features.h"

#include <algorithm>
#include <map>

#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"
#include "geodesica/core/spelling.h"
#include "geodesica/io/cells.h"

namespace geodesica::io {
namespace {

/// Gives the number of names that it changes.
Index make_distinct(std::vector<std::string>& names) {
  Index repeats = 0;
  std::map<std::string, Index> uses;
  for (const std::string& name : names) uses[name] = 0;
  for (std::string& name : names) {
    Index& count = uses[name];
    if (count++ == 0) continue;
    ++repeats;
    while (uses.contains(fmt::format("{}-{}", name, count - 1))) ++count;
    name += fmt::format("-{}", count - 1);
  }
  return repeats;
}

/// The features that a model was fitted to, in its order.
std::vector<Index> find_features(const std::vector<std::string>& expected, const std::vector<std::string>& names,
                                 const std::vector<Index>& open) {
  std::map<std::string_view, Index> by_name;
  for (const Index feature : open) by_name[names[feature]] = feature;
  std::vector<Index> found;
  std::vector<std::string_view> lacking;
  for (const std::string& name : expected) {
    if (const auto entry = by_name.extract(name)) {
      found.push_back(entry.mapped());
    } else {
      lacking.push_back(name);
    }
  }
  if (!lacking.empty()) {
    throw InputError(
        "this lacks {} of the columns that the model was fitted to, such as '{}'; count against the same reference{}",
        lacking.size(), lacking[0], found.empty() ? ", or give " + switch_option("by-position") : "");
  }
  return found;
}

}  // namespace

std::vector<std::string> feature_names(const std::vector<std::string>& lines) {
  std::vector<std::string> names;
  for (const std::string& line : lines) {
    Record record;
    RecordReader(line, '\t').next(record);
    record.cells.resize(2);
    names.push_back(record.cells[record.cells[1].empty() ? 0 : 1]);
  }
  return names;
}

FeatureChoice choose_features(std::vector<std::string> names, const TableColumns& wanted) {
  const Index repeats = make_distinct(names);
  FeatureChoice choice{.places = std::vector<Index>(names.size(), -1)};
  if (repeats > 0) choice.remarks.push_back(fmt::format("{} repeated name(s) get a number, as in NAME-1", repeats));
  std::vector<Index> chosen = index_range(0, std::ssize(names));
  for (const std::string& name : wanted.ignored)
    std::erase(chosen, static_cast<Index>(find_name(name, names, "feature")));
  if (const std::vector<std::string> expected = wanted.expected.names(); !expected.empty() && !wanted.by_position) {
    const size_t given = std::exchange(chosen, find_features(expected, names, chosen)).size();
    if (chosen.size() < given)
      choice.remarks.push_back(fmt::format("left out: {} that the model lacks", given - chosen.size()));
  }
  for (const Index feature : chosen) {
    choice.places[feature] = std::ssize(choice.schema.columns);
    choice.schema.columns.push_back({names[feature]});
  }
  return choice;
}

}  // namespace geodesica::io

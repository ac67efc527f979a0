#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "geodesica/core/array.h"

namespace geodesica {

/// The `count` nearest of the points that it is offered. Ties go to the lower index, and NaN counts as farthest.
class NearestList {
 public:
  struct Entry {
    double distance;
    Index index;

    [[nodiscard]] std::pair<double, Index> rank() const { return {std::isnan(distance) ? HUGE_VAL : distance, index}; }
    bool operator<(const Entry& other) const { return rank() < other.rank(); }
  };

  explicit NearestList(Index count) : count_(count) {}

  /// A point that is farther than this is of no use.
  [[nodiscard]] double bound() const { return bar_.first; }

  // Entries are gathered and thinned out in turns, which is cheaper than keeping a heap.
  void offer(double distance, Index index) {
    const Entry entry{distance, index};
    if (entry.rank() > bar_ || count_ == 0) return;
    entries_.push_back(entry);
    if (std::ssize(entries_) != count_ && 2 * std::ssize(entries_) <= 3 * count_) return;
    std::ranges::nth_element(entries_, entries_.begin() + count_ - 1, std::less());
    entries_.resize(count_);
    bar_ = entries_.back().rank();
  }

  /// From the nearest on.
  [[nodiscard]] std::vector<Entry> sorted() const {
    std::vector<Entry> entries = entries_;
    std::ranges::sort(entries, std::less());
    entries.resize(std::min(count_, std::ssize(entries)));
    return entries;
  }

 private:
  Index count_;
  std::vector<Entry> entries_;
  std::pair<double, Index> bar_{HUGE_VAL, std::numeric_limits<Index>::max()};
};

}  // namespace geodesica

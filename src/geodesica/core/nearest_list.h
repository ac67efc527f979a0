#pragma once

#include <algorithm>
#include <cmath>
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
  };

  explicit NearestList(Index count) : count_(count) {}

  /// A point that is farther than this is of no use.
  [[nodiscard]] double bound() const {
    return heap_.empty() || std::ssize(heap_) < count_ ? HUGE_VAL : heap_.front().rank().first;
  }

  void offer(double distance, Index index) {
    const Entry entry{distance, index};
    if (std::ssize(heap_) == count_) {
      if (heap_.empty() || entry.rank() > heap_.front().rank()) return;
      std::ranges::pop_heap(heap_, {}, &Entry::rank);
      heap_.pop_back();
    }
    heap_.push_back(entry);
    std::ranges::push_heap(heap_, {}, &Entry::rank);
  }

  /// From the nearest on.
  [[nodiscard]] std::vector<Entry> sorted() const {
    std::vector<Entry> entries = heap_;
    std::ranges::sort_heap(entries, {}, &Entry::rank);
    return entries;
  }

 private:
  Index count_;
  std::vector<Entry> heap_;
};

}  // namespace geodesica

#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

#include "geodesica/core/array.h"

namespace geodesica {

/// The open nodes of a search, by a key that is not negative and can only fall. It is a heap with four children to a
/// parent. Each node is in it at most once, and ties go to the lower node.
class Frontier {
 public:
  explicit Frontier(Index nodes) : places_(nodes, unseen) {}

  [[nodiscard]] bool empty() const { return heap_.empty(); }
  [[nodiscard]] bool is_closed(std::int32_t node) const { return places_[node] == closed; }
  [[nodiscard]] float least_key() const { return std::bit_cast<float>(static_cast<std::uint32_t>(heap_[0] >> 32U)); }

  void lower(std::int32_t node, float key) {
    if (places_[node] == unseen) {
      places_[node] = static_cast<std::int32_t>(heap_.size());
      heap_.emplace_back();
    }
    // The bits of a float that is not negative are in the order of the values.
    rise(places_[node], std::uint64_t{std::bit_cast<std::uint32_t>(key)} << 32U | static_cast<std::uint32_t>(node));
  }

  /// Closes the node with the least key.
  std::int32_t pop() {
    const auto node = static_cast<std::int32_t>(heap_[0]);
    const std::uint64_t last = heap_.back();
    heap_.back() = ~std::uint64_t{0};
    // The hole sinks to the bottom with no comparison that could be mispredicted, and the last entry rises from there.
    size_t hole = 0;
    for (size_t first = 1; first + 3 < heap_.size(); first = 4 * hole + 1) {
      const size_t left = first + static_cast<size_t>(heap_[first + 1] < heap_[first]);
      const size_t right = first + 2 + static_cast<size_t>(heap_[first + 3] < heap_[first + 2]);
      const size_t child = heap_[right] < heap_[left] ? right : left;
      put(std::exchange(hole, child), heap_[child]);
    }
    heap_.pop_back();
    if (const size_t first = 4 * hole + 1; first < heap_.size()) {
      const auto child =
          static_cast<size_t>(std::min_element(heap_.begin() + static_cast<Index>(first), heap_.end()) - heap_.begin());
      put(std::exchange(hole, child), heap_[child]);
    }
    if (!heap_.empty()) rise(hole, last);
    places_[node] = closed;
    return node;
  }

 private:
  static constexpr std::int32_t unseen = -1;
  static constexpr std::int32_t closed = -2;

  void put(size_t place, std::uint64_t entry) {
    heap_[place] = entry;
    places_[static_cast<std::uint32_t>(entry)] = static_cast<std::int32_t>(place);
  }
  void rise(size_t place, std::uint64_t entry) {
    for (; place > 0 && entry < heap_[(place - 1) / 4]; place = (place - 1) / 4) put(place, heap_[(place - 1) / 4]);
    put(place, entry);
  }

  std::vector<std::uint64_t> heap_;
  std::vector<std::int32_t> places_;
};

}  // namespace geodesica

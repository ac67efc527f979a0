#pragma once

#include "geodesica/net/graph.h"

namespace geodesica::net {

/// The order in which a graph's operators run, and where each value lives.
struct Schedule {
  /// Memory that values of one size use in turn.
  struct Slot {
    Index row_size;
    Index chunk_rows;  ///< If not 0, the slot is private to one segment and holds only the current chunk.
  };

  static constexpr Index no_slot = -1;  ///< For a constant.

  struct Step {
    Value value;
    std::vector<Index> input_slots;
    Index slot;
  };

  /// Steps that run one after another on a chunk of rows, small enough to stay in the cache. This fuses a
  /// layer with its activation, and any chain of elementwise operators.
  struct Segment {
    size_t stage;
    size_t first_step;
    size_t end_step;
    Index chunk_rows;  ///< 0 for all rows at once.
  };

  std::vector<Slot> slots;
  std::vector<Step> steps;
  std::vector<Segment> segments;
  std::vector<Index> input_slots;
  std::vector<Index> output_slots;
  Values outputs;
};

[[nodiscard]] Schedule make_schedule(const Values& inputs, const std::vector<Values>& stages);

}  // namespace geodesica::net

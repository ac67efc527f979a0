#pragma once

#include "geodesica/net/cpu/steps.h"

namespace geodesica::net {

/// The order in which a graph's operators run, and where each value lives.
struct Schedule {
  /// Memory that values of one size use in turn.
  struct Slot {
    Index row_size;
    Index chunk_rows;  ///< If not 0, the slot is private to one segment and holds only the current chunk.
  };

  /// The memory of a value, its views, and the values that overwrite it in place.
  struct Storage {
    Index row_size;
    size_t first_step;
    size_t last_step;
    Index slot = none;
    /// A single row needs no slots to keep its address, so large values of all sizes share one arena.
    Index arena_offset = none;
  };

  static constexpr Index none = -1;

  /// A step's storages. A fixed input has none.
  struct Operands {
    std::vector<Index> inputs;
    Index output;
  };

  /// Steps that run one after another on a chunk of rows, small enough to stay in the cache.
  struct Segment {
    size_t stage;
    size_t first_step;
    size_t end_step;
    Index chunk_rows;  ///< 0 for all rows at once.
  };

  std::vector<Step> steps;
  std::vector<Operands> operands;
  std::vector<Segment> segments;
  std::vector<Storage> storages;
  std::vector<Slot> slots;
  Index arena_size = 0;
  std::vector<Index> input_storages;
  std::vector<Index> output_storages;
  Values outputs;
};

/// At most about `kept_floats` of a row wait for a later stage.
[[nodiscard]] Schedule make_schedule(const Values& inputs, const std::vector<Values>& stages, Index kept_floats);

}  // namespace geodesica::net

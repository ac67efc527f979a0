#pragma once

#include "geodesica/core/random.h"
#include "geodesica/io/dataset.h"
#include "geodesica/io/schema.h"
#include "geodesica/net/network.h"

namespace geodesica::flows {

/// The columns that take only a few values, their levels. Each level has a probability, given the observation and the
/// discrete columns before it; the flow proper learns the other columns, given them all.
struct Levels {
  struct Column {
    Index place;       ///< Among all columns.
    RowVector values;  ///< They rise.
    RowVector counts;  ///< Of the rows with each. This and the next are known only in training.
    bool is_category = false;
  };

  /// The schema's categories, and with `whole_numbers`, the columns whose whole numbers all recur.
  [[nodiscard]] static Levels find(const io::Dataset& data, const io::Schema& schema, bool whole_numbers);

  [[nodiscard]] Index size() const { return std::ssize(columns); }
  /// The levels in the columns before the given one.
  [[nodiscard]] Index before(Index column) const;
  /// The places of the other columns.
  [[nodiscard]] std::vector<Index> others(Index dim) const;
  /// (rows, size): the position of each value among its column's levels, or −1 if it rounds to none.
  [[nodiscard]] FloatMatrix positions(const Matrix& x) const;
  /// The same for the levels whose share of the normal distribution holds each code.
  [[nodiscard]] FloatMatrix decode(const Matrix& z, const FloatMatrix& context) const;
  /// Writes the codes in the middle of those shares to their columns of `z`.
  void encode(const FloatMatrix& positions, const FloatMatrix& log_masses, Matrix& z) const;
  /// `decode` in a graph: all columns, with 0 in the others, and the new context.
  [[nodiscard]] std::pair<net::Value, net::Value> decode(const net::Value& z, const net::Value& context) const;

  std::vector<Column> columns;
  /// From the positions and the context to the log probabilities of all levels, and the other columns' context.
  net::Network network;
};

/// The layers of `Levels::network`.
struct LevelLayers {
  /// Features of the observation, each of which may be null; and for some rows, the fixed ones and the positions.
  struct Given {
    net::Value learned;
    net::Value fixed;
    Matrix known;
    FloatMatrix positions;
  };

  LevelLayers(const Levels& levels, const Given& given, Index hidden, Random& random);

  net::Value positions;   ///< The input.
  net::Value log_masses;  ///< Of all levels.
  net::Value log_mass;    ///< Of the given ones together.
  net::Value state;       ///< Learned features of the observation and the given levels.
  net::Value statistics;  ///< Fixed features of the given levels.
};

}  // namespace geodesica::flows

#pragma once

#include "geodesica/core/classes.h"
#include "geodesica/core/points.h"
#include "geodesica/report/frames.h"
#include "geodesica/report/report.h"

namespace geodesica::report {

/// The plane in which a space is drawn: its own two axes, or else the codes' first principal ones.
struct Plane {
  explicit Plane(const Matrix& codes);

  [[nodiscard]] Matrix project(ConstMatrixView points) const;
  /// The latent points at the centres of side × side cells, from the top left on.
  [[nodiscard]] Matrix grid(Index side) const;

  RowVector origin;
  Matrix axes;
  std::array<std::string, 2> names;
  RowVector low;
  RowVector high;
};

/// The metric within the plane.
struct Field {
  Field(const Manifold& manifold, const Plane& plane);
  [[nodiscard]] Json json() const;

  io::Bitmap volume;
  std::array<double, 2> range{};  ///< The log₁₀ of the volume at the lightest and the darkest shade.
  Matrix ellipses;                ///< Rows of x, y and the tensor's xx, xy and yy.
};

/// A way between two points, with what the decoder makes of it.
struct Way {
  std::string kind;  ///< "straight", "shortest" or "steered".
  Path path;
  double plain_length;
  Matrix stops;  ///< Latent points at equal steps.
  FloatMatrix frames;
  Matrix probabilities;  ///< At the stops, if there is a classifier.
  std::string outcome;   ///< How its frames compare with the data, if that was asked for.
};

/// What the page of a space and the explorer share.
struct Map {
  Map(Space shown, std::filesystem::path classifier_file);

  /// For each pair, its ways. `steered` may be null.
  [[nodiscard]] std::vector<std::vector<Way>> connect(const Matrix& from, const Matrix& to,
                                                      const MetricManifold* steered) const;
  /// Gives each way its `outcome`.
  void compare(std::vector<std::vector<Way>>& pairs, const AmbientMetric& metric) const;
  [[nodiscard]] Json json(const std::vector<Way>& ways) const;
  /// The codes, their labels, and what the decoder gives across the map.
  [[nodiscard]] Json json() const;
  [[nodiscard]] std::string summary() const;
  /// Which of the space's codes are shown.
  [[nodiscard]] std::vector<Index> rows() const;
  [[nodiscard]] FloatMatrix decode(const Matrix& points) const { return as_rows(space.decode(points)); }

  Space space;
  std::filesystem::path classifier;
  std::shared_ptr<const MetricManifold> plain;
  Matrix codes;  ///< At most some thousands. A space without any shows draws from its prior.
  Classes classes;
  Plane plane;
  Frames frames;
};

/// Adds the layers that `names` lists to the page's view, or as figures.
void add_layers(Page& page, const Map& map, const Manifold& manifold, const std::vector<std::string>& names,
                const ReportOptions& options);

/// Throws InputError unless `map_figure` can follow these options.
void require_map_options(const Map& map, const ReportOptions& options);
[[nodiscard]] Figure map_figure(const Map& map, const Field& field, const std::vector<std::vector<Way>>& pairs,
                                const ReportOptions& options);

}  // namespace geodesica::report

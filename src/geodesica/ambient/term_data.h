#pragma once

#include "geodesica/ambient/examples.h"
#include "geodesica/io/settings.h"

namespace geodesica::ambient {

/// Points in the recipe's space, which is data space after any projection.
struct Sample {
  Matrix points;
  std::vector<std::string> labels;
};

/// What a term is fitted to. A term's keys `data` and `labels` replace the examples, and `label` selects among them.
class TermData {
 public:
  /// What is kept of some rows in data space, in place of their projection.
  using Reduce = std::function<Matrix(const Matrix& rows)>;

  /// `projection` is (dim, size of a point), or empty.
  TermData(const Examples& examples, Matrix projection, std::uint64_t seed)
      : examples_(examples), projection_(std::move(projection)), seed_(seed) {}

  [[nodiscard]] const Shape& shape() const { return examples_.shape; }
  [[nodiscard]] bool are_pictures() const { return examples_.are_pictures; }
  [[nodiscard]] Index latent_dim() const { return examples_.latent_dim; }
  [[nodiscard]] Index dim() const { return projection_.size() > 0 ? projection_.rows() : element_count(shape()); }
  [[nodiscard]] bool projects() const { return projection_.size() > 0; }
  [[nodiscard]] std::uint64_t seed() const { return seed_; }

  /// The term's points. Past `points` (a key; by default 8,192) or 2^24 values, they are thinned out evenly.
  [[nodiscard]] Sample sample(const io::Settings& term) const;
  /// Whether those are the decoded codes, for want of real rows.
  [[nodiscard]] bool decodes_sample(const io::Settings& term) const {
    return !term.has("data") && examples_.data.rows() == 0;
  }
  /// The term's points as the decoder renders them, which is where paths run. Strengths are set there.
  [[nodiscard]] Matrix rendered(const io::Settings& term) const;
  /// Those along at most `count` principal axes, or as many as the key `components` says; and that view. Unless it
  /// `selects`, the key `label` only makes sure that its classes are among the points.
  [[nodiscard]] std::pair<Sample, Matrix> rendered_in_view(const io::Settings& term, Index count, bool selects) const;
  /// As `rendered`, but a folder of pictures is brought to the decoder's size.
  [[nodiscard]] Matrix examples(const io::Settings& term, const Reduce& reduce) const;
  /// Up to `count` of the decoded codes or, if there are none, of the data.
  [[nodiscard]] Matrix typical(Index count, const Reduce& reduce) const;
  /// Whether there are any of those.
  [[nodiscard]] bool has_points() const { return examples_.codes > 0 || examples_.data.rows() > 0; }
  /// A few of them in data space, for a rough idea of their size; or none.
  [[nodiscard]] Matrix some_points() const;
  /// Their standard deviation in some columns of data space; 0 without points.
  [[nodiscard]] RowVector deviations(const std::vector<Index>& columns) const;
  /// Their root mean square distance from their mean, in a view of the recipe's space; NaN without points.
  [[nodiscard]] double spread(const Matrix& view) const;
  /// For each value of a table, its column's name, or "column=category"; else none.
  [[nodiscard]] std::vector<std::string> column_names() const;
  /// From data space to the recipe's.
  [[nodiscard]] Matrix project(const Matrix& rows) const;
  /// The key `centers`, which is in data space.
  [[nodiscard]] Matrix centers(const io::Settings& term) const;
  /// Each point's class from 0 on, by its label and the key `groups`. Points in no group are removed.
  [[nodiscard]] std::vector<Index> classes(const io::Settings& term, Sample& sample) const;

  /// Principal axes of all points, whatever their label.
  [[nodiscard]] Matrix principal_axes(const io::Settings& term, Index count) const;
  /// The axes along which a term's kernels measure distance; empty for all. Many dimensions drown the difference
  /// between near and far, so a term that chooses its own bandwidth looks at a few principal components.
  [[nodiscard]] Matrix view(const io::Settings& term) const;

 private:
  [[nodiscard]] Sample read(const io::Settings& term, bool selects, bool decodes, const Reduce& reduce = nullptr,
                            Index image_size = 0) const;

  const Examples& examples_;
  Matrix projection_;
  std::uint64_t seed_;
};

/// The points' coordinates along the axes of a view.
[[nodiscard]] Matrix in_view(const Matrix& points, const Matrix& view);

}  // namespace geodesica::ambient

#pragma once

#include "geodesica/core/random.h"
#include "geodesica/io/annotated.h"
#include "geodesica/models/fit.h"

// A cell's depth is the sum of its counts. It tells how much of the cell was sequenced, and little of its state.

namespace geodesica::models {

/// The data's own, or else the sums of its rows.
[[nodiscard]] Vector depths_of(const io::Data& data);
/// Over the rows that have counts.
[[nodiscard]] double median_depth(const Vector& depths);
/// Each row over its size factor; 0 if that is 0.
[[nodiscard]] io::Dataset at_one_depth(const io::Dataset& counts, const Vector& size_factors);
[[nodiscard]] bool has_fractions(const io::Dataset& counts);

/// Gives a space whose `depth` is set the cells' names, labels and genes.
void attach_cells(SpaceParts& parts, const io::Data& cells);

/// Writes what a shallower sequencing of the same cell might have counted. An encoder that must explain the full counts
/// from those learns to ignore the depth, and cannot learn a cell's noise by heart.
void thin(std::span<const float> counts, Random& random, float* out);

/// It keeps minor causes of variation out of the codes. docs/performance.md has what it trades.
inline constexpr double usual_beta_for_cells = 4;

/// Which of a fit's options the user has given. For cells, the others follow from the values.
struct Chosen {
  bool model = false;
  bool likelihood = false;
  bool beta = false;
};

/// What the values of cells must be for a fit with those options.
[[nodiscard]] io::CellOptions::Values values_for(const FitOptions& options, bool chose_likelihood);
/// Counts get the negative binomial and that beta. Other values get their principal components, at most as many as
/// there are columns.
void settle_for_cells(FitOptions& options, const Chosen& chosen, const io::Data& cells);

/// How to read cells that the space is to encode.
[[nodiscard]] io::CellOptions reading_for(const Space& space);

}  // namespace geodesica::models

#pragma once

#include "geodesica/core/array.h"

namespace geodesica {

/// More latents than these are those of a large generator, whose paths find room around every hill.
constexpr Index many_latents = 64;

/// The solver's constants; docs/solver.md explains the method. They give the fewest decoder passes at few misses in
/// bench/accuracy.py, and bench/tuning.cpp varies them.
struct Tuning {
  // Starts.
  Index first_segments = 3;     ///< Of the straight line: the fewest that can bend in an S.
  double nudge_share = 0.038;   ///< How far that line is bent, as a share of its extent.
  Index other_segments = 4;     ///< Of an arch, and at least of a route over the codes.
  Index arch_codes = 3;         ///< Each gives two arches,
  double arch_share = 1;        ///< whose height is this share of its offset from the codes' mean.
  Index routes = 4;             ///< The most from a grid,
  double route_slack = 0.12;    ///< which may be longer than its shortest by this share.
  double route_margin = 0.04;   ///< The share by which a route that was pulled taut may still overstate its geodesic.
  double rippled_margin = 0.5;  ///< The same under a nearness term, whose walls are thinner than the cells.
  Index taut_segments = 8;
  double direct_share = 0.45;  ///< A path whose chord is under this share of its length needs the fine grid.
  double astray_ratio = 2.2;   ///< A path this many times as long as its chord may have climbed the wall of σ.

  // The search. Its risk of another valley is (room_risk·room + bend_risk·bending)·difficulty^risk_power.
  double room_risk = 5;
  double bend_risk = 0.082;
  double steered_risk = 0.1;  ///< In place of `bend_risk`, where chords are no bounds.
  double risk_power = 1.3;
  double usual_levels = 5;         ///< Each level past these
  double level_risk = 0.5;         ///< adds this to the risk.
  double fruitless_starts = 3;     ///< The most in a row that may fail to gain
  double notable_gain = 0.24;      ///< this share of the tolerance.
  double merged_share = 0.21;      ///< A line has joined another once this share of their first distance is left.
  double patience = 4.5;           ///< A longer line is dropped after this many times the passes of the best path.
  double climbing_patience = 0.2;  ///< The same for a straight line that leaves the data.
  double rippled_patience = 0.5;   ///< The same for a second route under a nearness term, which has many valleys.
  Index blocked_levels = 6;        ///< A line is dropped once it has been in a keep-out for this many levels in a row.

  // Relaxation.
  Index history = 16;        ///< The steps that L-BFGS remembers.
  double first_scale = 0.4;  ///< Of its first guess at the inverse Hessian; later ones stay within the next two.
  double least_scale = 0.02;
  double most_scale = 4;
  double least_trusted = 0.05;       ///< A crease can shrink the scale below this, but not what is thought to be left.
  double speed_power = 0.2;          ///< How far a segment's stiffness follows its own speed, and not the line's.
  double rough_least_speed = 0.9;    ///< The least that it is taken to have, as a multiple of the line's,
  double near_least_speed = 2.9;     ///< and the same for a careful line.
  double spacing = 0.65;             ///< The springs that keep the nodes' spacing, as a share of that stiffness.
  double shortfall_stiffness = 5.8;  ///< What a segment's shortfall adds to its spring.
  double trust = 1.3;                ///< A step changes no segment by more than this many times its extent.
  Index first_steps = 2;             ///< The fewest on the first level of a rough line. Other levels need one,
  Index sliding_steps = 5;           ///< or this many across a wall, since moving the crossing gains only slowly.
  Index node_steps = 4;              ///< The most on one level, for each node.

  // When a level's relaxation ends: once what is left is under the largest of these.
  double relaxation_share = 0.076;  ///< Of the tolerance.
  double share_segments = 20;       ///< Past so many segments that share grows with them,
  double most_share = 0.3;          ///< up to this.
  double coarse_gaps = 0.078;       ///< Of the last check's gaps.
  double coarse_first = 0.08;       ///< On the first level, of what the chords exceed the pair's by,
  double near_first = 0.38;         ///< or of what they miss of a near start's length.

  // The error model.
  double series_factor = 0.2;     ///< On the gains that a relaxation's steps foretell,
  double slope_factor = 4.1;      ///< and on gradientᵀ·H⁻¹·gradient.
  double shortest_series = 0.32;  ///< Gains to come are at least this many times the last ones,
  double longest_series = 3.3;    ///< and at most this many: creased decoders gain in bursts.
  double spread_factor = 0.45;    ///< The power of the spread of a line's speeds that is its difficulty.
  double expected_factor = 1.3;   ///< On the gain that the halved line's gradient promises,
  double gap_cap = 1.7;       ///< which counts up to this many times the gaps, since a crease keeps it from vanishing.
  double gap_factor = 0.12;   ///< The share of a doubtful gap that more nodes may gain.
  double end_spline = 0.7;    ///< The share of its neighbour's curvature that an end segment gets.
  double draft_share = 0.15;  ///< Of the tolerance, what the draft's rounding may take.

  // Splitting, and going back.
  double splitting_share = 0.66;  ///< Of the tolerance, what a split aims to leave.
  double least_need = 0.38;       ///< Segments with less than this share of the mean error stay whole,
  double split_all = 0.54;        ///< unless this share is split: halving all of them saves measuring the line again.
  Index few_segments = 8;         ///< A grid's line with more is checked without the gradient.
  double most_hidden = 0.05;      ///< A careful line that may hide more than this share of its length does not move.
  double first_stride = 0.042;    ///< The share of its length that it may gain before it is checked.
  double rough_slip = 0.07;       ///< A rough line has jumped a ridge if it grows by this share of its length,
  double near_slip = 0.37;        ///< and a careful one by this share of the tolerance.

  /// Where each pass is costly (bench/generators.py). Other starts end in the same valley there,
  /// and steps gain so slowly that half of the tolerance is best spent on what they leave.
  [[nodiscard]] Tuning for_large_generator() const {
    Tuning tuning = *this;
    tuning.room_risk = tuning.bend_risk = tuning.steered_risk = tuning.level_risk = 0;
    tuning.relaxation_share = tuning.most_share = 0.55;
    tuning.first_stride = 0.15;
    tuning.first_scale = 0.12;
    return tuning;
  }
};

}  // namespace geodesica

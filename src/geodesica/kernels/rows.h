#pragma once

#include <cstdint>
#include <span>

#include "geodesica/core/array.h"

namespace geodesica::kernels {

/// Σ (a[i] − b[i])². Short runs are summed in float and the runs in double, so long rows lose no digits.
[[nodiscard]] double squared_distance(const float* a, const float* b, Index count);

/// Σ a[i]·b[i], summed in the same way.
[[nodiscard]] double dot(const float* a, const float* b, Index count);

/// out[r] = Σ_i x[r·count + i], for `rows` rows.
void sum_rows(const float* x, Index rows, Index count, float* out);

/// The same for the largest value, or NaN if there is one.
void max_rows(const float* x, Index rows, Index count, float* out);

/// Writes each of `rows` values `count` times.
void repeat_each(const float* x, Index rows, Index count, float* out);

/// out = p·(y − before) + q·(y − after): the pull of two springs on a node.
void spring_force(const float* before, const float* y, const float* after, float p, float q, float* out, Index count);

/// out += weight·x
void add_scaled(float weight, const float* x, float* out, Index count);

/// out[c·out_stride + r] = x[r·stride + c]
void transpose(const float* x, Index stride, Index rows, Index columns, float* out, Index out_stride);

/// One step of Adam (Kingma and Ba, 2015). `rate` and `epsilon` include its bias correction.
struct AdamStep {
  float rate;
  float first_decay;
  float second_decay;
  float epsilon;
};
void adam(const AdamStep& step, const float* gradient, float* first, float* second, float* weights, Index count);

/// `count` floats that move from one buffer to another.
struct Run {
  std::int32_t from;
  std::int32_t to;
  std::int32_t count;
};

/// Copies each run; one whose `from` is negative writes zeros.
void copy_runs(std::span<const Run> runs, const float* from, float* to);

/// to[i] = from[offsets[i]]
void gather(std::span<const std::int32_t> offsets, const float* from, float* to);

/// to[i] = weights[i]·from[offsets[i]], which is 0 where the weight is; with `adds`, plus what is there.
void gather_weighted(const std::int32_t* offsets, const float* weights, Index count, const float* from, float* to,
                     bool adds);

}  // namespace geodesica::kernels

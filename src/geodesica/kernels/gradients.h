#pragma once

#include <optional>
#include <vector>

#include "geodesica/kernels/product.h"
#include "geodesica/kernels/rows.h"
#include "geodesica/kernels/window.h"

// Weight gradients on all cores. No result depends on the number of threads.

namespace geodesica::kernels {

/// aᵀ·b, for two matrices with the same rows.
class OuterProducts {
 public:
  OuterProducts(Index a_columns, Index b_columns) : a_columns_(a_columns), b_columns_(b_columns) {}

  /// `out` is (a_columns, b_columns).
  void sum(const float* a, const float* b, Index rows, float* out);

 private:
  Index a_columns_;
  Index b_columns_;
  std::vector<Index> row_offsets_;
  std::vector<Index> column_offsets_;
  std::optional<PackedMatrix> packed_;
  Buffer transposed_;
};

/// The gradient in the weights of a convolution with one group, or of its transpose.
class ConvolutionGradient {
 public:
  explicit ConvolutionGradient(const Window& window);

  /// Of the two stacks of images, one is the layer's input and the other its output's cotangent.
  void sum(const float* fine, const float* coarse, Index images, float* out);

 private:
  /// What a fixed share of the images needs.
  struct Share {
    std::vector<float> padded;
    PackedMatrix patches;
    Buffer transposed;
    Buffer product;
    std::vector<float> total;
  };

  Window window_;
  Index padded_size_;
  std::vector<Run> padding_;  ///< From a fine image into `padded`.
  std::vector<Index> patch_starts_;
  std::vector<Index> patch_offsets_;
  std::vector<Share> shares_;
};

}  // namespace geodesica::kernels

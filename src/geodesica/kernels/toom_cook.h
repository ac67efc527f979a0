#pragma once

#include <array>
#include <cstddef>

namespace geodesica::kernels {

/// The matrices with which M outputs of a filter g of three taps on the values x are output·((filter·g) ⊙ (input·x)).
/// They evaluate and interpolate polynomials at M + 1 points and at infinity.
template <size_t M>
class ToomCook {
 public:
  [[nodiscard]] static constexpr auto output() {
    std::array<std::array<float, M + 2>, M> matrix{};
    for (size_t j = 0; j <= M; ++j) {
      float power = 1;
      for (size_t i = 0; i < M; ++i, power *= point(j)) matrix[i][j] = power;
    }
    matrix[M - 1][M + 1] = 1;
    return matrix;
  }

  [[nodiscard]] static constexpr auto filter() {
    std::array<std::array<float, 3>, M + 2> matrix{};
    for (size_t j = 0; j <= M; ++j) {
      float scale = 1;
      for (size_t k = 0; k <= M; ++k) scale *= k == j ? 1 : point(j) - point(k);
      matrix[j] = {1 / scale, point(j) / scale, point(j) * point(j) / scale};
    }
    matrix[M + 1][2] = 1;
    return matrix;
  }

  /// Row j holds the coefficients of Π (x − point), over all points but the j-th.
  [[nodiscard]] static constexpr auto input() {
    std::array<std::array<float, M + 2>, M + 2> matrix{};
    for (size_t j = 0; j <= M + 1; ++j) {
      std::array<float, M + 2>& row = matrix[j];
      row[0] = 1;
      for (size_t k = 0; k <= M; ++k) {
        if (k == j) continue;
        for (size_t i = M + 1; i > 0; --i) row[i] = row[i - 1] - point(k) * row[i];
        row[0] *= -point(k);
      }
    }
    return matrix;
  }

 private:
  /// Points near ±c and ±1/c keep the powers alike in size, which keeps rounding small. These are exact in binary.
  static constexpr float point(size_t j) {
    return M == 2 ? std::array<float, 3>{0, 1, -1}[j] : std::array<float, 5>{0, 0.625, -0.625, 1.5, -1.5}[j];
  }
};

}  // namespace geodesica::kernels

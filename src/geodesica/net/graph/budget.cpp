#include "geodesica/net/graph/budget.h"

#include <algorithm>
#include <utility>

#include "geodesica/core/error.h"

namespace geodesica::net {
namespace {

constexpr double free_values = 1 << 27;
constexpr double values_per_weight = 32;

thread_local Budget* current_budget = nullptr;

}  // namespace

Budget::Budget(Index stored_values, Index rows)
    : limit_(limit(stored_values)), rows_(rows), outer_(std::exchange(current_budget, this)) {}

double Budget::limit(Index stored_values) {
  return free_values + values_per_weight * static_cast<double>(stored_values);
}

Budget::~Budget() { current_budget = outer_; }

Index Budget::rows() { return current_budget != nullptr ? current_budget->rows_ : 1; }

void Budget::spend(Index count, double floats_each) {
  if (current_budget == nullptr) return;
  current_budget->spent_ += std::max(0.0, static_cast<double>(count) * floats_each);
  if (current_budget->spent_ > current_budget->limit_) {
    throw InputError(
        "the constants and indices that the model computes are past the limit of {:.0f} values; check its shapes, or "
        "export it with constant folding",
        current_budget->limit_);
  }
}

}  // namespace geodesica::net

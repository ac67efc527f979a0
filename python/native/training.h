#pragma once

#include <tuple>

#include "geodesica/net/training_options.h"

namespace geodesica::python {

/// (epochs, loss, validation loss)
[[nodiscard]] inline auto figures_of(const TrainingReport& report) {
  return std::tuple(report.epochs, report.loss, report.validation_loss);
}

}  // namespace geodesica::python

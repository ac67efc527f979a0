#pragma once

#include "geodesica/models/generator.h"
#include "geodesica/net/graph/graph.h"

namespace geodesica::models {

/// How a network's last layer describes a row of data. All values are flat.
struct Observation {
  net::Value mean;
  net::Value loss;          ///< The negative log likelihood, up to a constant.
  net::Value dispersion;    ///< A negative binomial's r, which depends on no input.
  net::Value poisson_loss;  ///< For counts. Where it is least, the means add up to the counts, whatever their noise.
};

/// Throws InputError if the data cannot come from the options' likelihood.
void require_likelihood(const Task& task);

/// The value in the data that stands for a probability of 1.
[[nodiscard]] double bernoulli_white(const Task& task);

/// What an encoder is given for the row x.
[[nodiscard]] net::Value encoder_input(const Task& task, const net::Value& x);

/// `log_size`, the logarithm of a size factor, is null unless the task has those.
[[nodiscard]] Observation observe(const Task& task, const net::Value& output, const net::Value& x,
                                  const net::Value& log_size);

}  // namespace geodesica::models

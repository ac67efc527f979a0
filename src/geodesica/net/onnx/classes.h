#pragma once

#include <map>

#include "geodesica/net/onnx/model.h"

// What exporters of classifiers put around the computation: labels, maps from classes, and texts.

namespace geodesica::onnx {

/// Leaves the model only its output of scores, as a plain tensor, and returns the classes' names if it has them.
/// Throws InputError if it gives only labels.
std::vector<std::string> keep_scores(Model& model);

/// Puts a number in place of each text in the model, and returns those. Blanks around a text do not count.
std::map<std::string, Index> number_texts(Model& model);

}  // namespace geodesica::onnx

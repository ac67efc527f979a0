#pragma once

#include "geodesica/core/diagnostic.h"
#include "geodesica/io/schema.h"
#include "geodesica/net/onnx/model.h"

namespace geodesica::ambient {

/// Gives a classifier one input, the decoder's values, in place of its own: one for each column, or one matrix of some
/// columns. Returns what was chosen unasked.
Diagnostics feed_columns(onnx::Model& model, const io::Schema& schema);

}  // namespace geodesica::ambient

#pragma once

#include "geodesica/net/onnx/literal.h"

namespace geodesica::onnx {

/// A value of a batch, as one row sees it.
struct RowValue {
  net::Value value;
  /// Entry e of the batch's value belongs to row (e / stride) mod the number of rows. It is 0 for a constant.
  Index stride = 0;
};

/// What each output of a literal graph is for `row`, an input with a batch of one. The batch is followed through every
/// operator, also where it is merged with other axes. Throws InputError, naming the node, where rows meet.
[[nodiscard]] std::vector<RowValue> follow_batch(const Literal& literal, const net::Value& row);

/// The entries of a constant that belong to the first of `rows` rows, if all rows have the same; else null. They lie
/// along `axis`, in runs of `run` places.
[[nodiscard]] net::Value shared_row(const net::Value& constant, Index rows, Index axis, Index run);

}  // namespace geodesica::onnx

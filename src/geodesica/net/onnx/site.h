#pragma once

#include <map>
#include <string>
#include <string_view>

#include "geodesica/core/error.h"
#include "geodesica/net/onnx/model.h"
#include "geodesica/net/ops.h"

namespace geodesica::onnx {

/// One ONNX node with its inputs, as a rule sees it. The batch axis is present, with extent 1.
/// Integers and booleans are held as floats.
struct Site {
  const Node& node;
  net::Values inputs;  ///< Null where an optional input is left out.
  Index opset;
  Index batch;    ///< The batch size that the model was exported with, or −1 if it is free.
  bool integral;  ///< Whether the first input has an integer type.
  bool integral_second;

  [[nodiscard]] const net::Value& x(size_t i = 0) const;
  [[nodiscard]] net::Value optional(size_t i) const { return i < inputs.size() ? inputs[i] : nullptr; }
  /// Input `i`, which must not depend on the model's input.
  [[nodiscard]] const net::Value& fixed(size_t i) const;

  [[nodiscard]] const Attribute* find(std::string_view name) const;
  [[nodiscard]] Index integer(std::string_view name, Index otherwise) const;
  [[nodiscard]] float real(std::string_view name, float otherwise) const;
  [[nodiscard]] std::string text(std::string_view name, std::string_view otherwise) const;
  /// A list that is an attribute in early opsets, and input `i` in later ones.
  [[nodiscard]] Shape integers(std::string_view name, size_t i = no_input, Shape otherwise = {}) const;
  /// The same, which must have `count` entries.
  [[nodiscard]] Shape integers_each(std::string_view name, Index count, Index otherwise) const;

  /// An axis of the first input, or of a value with `rank` axes, counted from the front.
  [[nodiscard]] Index axis(Index value, Index rank = -1) const;
  [[nodiscard]] net::Axes axes(net::Axes values, Index rank = -1) const;
  /// Throws if working along these axes of the first input would let the rows of a batch affect each other.
  void refuse_batch_axis(const net::Axes& axes) const;

  static constexpr size_t no_input = 1000;
};

/// Turns a node into its outputs.
using Rule = std::function<net::Values(const Site&)>;

class Rules {
 public:
  /// `rule` returns one value, or several.
  template <class Lower>
  void add(const char* op, Lower rule) {
    rules_.emplace(op, [rule](const Site& site) { return net::Values{rule(site)}; });
  }
  [[nodiscard]] const Rule* find(const std::string& op) const {
    const auto found = rules_.find(op);
    return found == rules_.end() ? nullptr : &found->second;
  }

 private:
  std::map<std::string, Rule> rules_;
};

void add_elementwise_rules(Rules& rules);
void add_layer_rules(Rules& rules);
void add_window_rules(Rules& rules);
void add_resize_rules(Rules& rules);
void add_shape_rules(Rules& rules);
void add_indexing_rules(Rules& rules);

[[nodiscard]] net::Value integer_constant(const Shape& values);

}  // namespace geodesica::onnx

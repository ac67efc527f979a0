#pragma once

#include <map>
#include <string>
#include <string_view>

#include "geodesica/core/error.h"
#include "geodesica/net/graph/ops.h"
#include "geodesica/net/onnx/model.h"

namespace geodesica::onnx {

/// One ONNX node with its inputs, as a rule sees it. A rule follows the standard to the letter, and knows of no batch.
/// Integers and booleans are held as floats.
struct Site {
  const Node& node;
  net::Values inputs;  ///< Null where an optional input is left out.
  std::vector<Type> types;
  Index opset;

  [[nodiscard]] Type type(size_t i) const { return i < types.size() ? types[i] : Type::float32; }
  [[nodiscard]] bool integral() const { return is_integer(type(0)); }
  [[nodiscard]] const net::Value& x(size_t i = 0) const;
  [[nodiscard]] net::Value optional(size_t i) const { return i < inputs.size() ? inputs[i] : nullptr; }
  /// Input `i`, which must not depend on the model's input.
  [[nodiscard]] const net::Value& fixed(size_t i) const;

  /// For an operator whose result depends on an integer's last digits, which float32 keeps only up to 2²⁴.
  void require_last_digits() const;

  [[nodiscard]] const Attribute* find(std::string_view name) const { return node.find(name); }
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

  static constexpr size_t no_input = 1000;
};

/// Turns a node into its outputs.
using Rule = std::function<net::Values(const Site&)>;

class Rules {
 public:
  /// `rule` returns one value, or several.
  template <class Lower>
  void add(const std::string& op, const Lower& rule) {
    rules_.emplace(op, [lower = rule](const Site& site) { return net::Values{lower(site)}; });
  }
  [[nodiscard]] const Rule* find(const std::string& op) const {
    const auto found = rules_.find(op);
    return found == rules_.end() ? nullptr : &found->second;
  }

 private:
  std::map<std::string, Rule> rules_;
};

void add_elementwise_rules(Rules& rules);
void add_type_rules(Rules& rules);
void add_layer_rules(Rules& rules);
void add_window_rules(Rules& rules);
void add_resize_rules(Rules& rules);
void add_shape_rules(Rules& rules);
void add_indexing_rules(Rules& rules);
void add_scatter_rules(Rules& rules);
void add_attention_rules(Rules& rules);
void add_recurrent_rules(Rules& rules);
void add_sampling_rules(Rules& rules);
void add_ml_rules(Rules& rules);

[[nodiscard]] Type output_type(const Site& site, size_t i);
/// Rounded towards zero, and wrapped into the range of a type of up to 16 bits.
[[nodiscard]] net::Value as_integer(const net::Value& x, Type type);
/// ONNX's Gather. The indices may depend on the code.
[[nodiscard]] net::Value gather_along(const net::Value& x, Index axis, const net::Value& indices);
/// x at one index of an axis, without that axis.
[[nodiscard]] net::Value entry(const net::Value& x, Index axis, Index index);
[[nodiscard]] net::Value integer_constant(const Shape& values);

}  // namespace geodesica::onnx

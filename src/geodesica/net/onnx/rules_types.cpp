// Element types: casts, quantization and bits. Every value is held as a float32, whatever its type.

#include <algorithm>
#include <cmath>

#include "geodesica/net/graph/budget.h"
#include "geodesica/net/onnx/site.h"

namespace geodesica::onnx {
namespace {

using namespace net;

bool is_among(const std::string& op, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, op) != names.end();
}

Type type_named(const Site& s, const char* attribute, Type otherwise) {
  const Index code = s.integer(attribute, 0);
  return code > 0 && code < 256 ? static_cast<Type>(code) : otherwise;
}

Value cast(const Site& s) {
  const Type type = output_type(s, 0);
  if (type == s.type(0)) return s.x();
  if (type == Type::boolean) return scalar(1) - equal(s.x(), scalar(0));
  if (element_bits(type) < (is_integer(type) ? 8 : 16))
    throw InputError("a cast to a type of {} bits is not supported; export in float32", element_bits(type));
  if (!is_integer(type) || (s.integral() && element_bits(type) > 16)) return s.x();
  s.require_last_digits();
  return as_integer(s.x(), type);
}

/// A scale or a zero point: one for all, one for each index along an axis, or one for each block along it.
Value quantization_step(const Site& s, size_t i) {
  Value given = s.optional(i) ? s.x(i) : scalar(0);
  if (given->size == 1) return reshape(given, {});
  const Index axis = s.axis(s.integer("axis", 1));
  const Index block = s.integer("block_size", 0);
  Shape shape(s.x()->rank(), 1);
  shape[axis] = s.x()->shape[axis];
  if (block <= 0) return reshape(given, shape);
  if (given->rank() != s.x()->rank()) throw InputError("the blocks {} do not fit the input", to_string(given->shape));
  Budget::spend(shape[axis], Budget::index_cost);
  Shape blocks(shape[axis]);
  for (Index k = 0; k < shape[axis]; ++k) blocks[k] = k / block;
  return take(given, axis, blocks);
}

Value dequantize(const Site& s) { return (s.x() - quantization_step(s, 2)) * quantization_step(s, 1); }

Value quantize(const Site& s) {
  const Type type = output_type(s, 0);
  if (!is_integer(type)) throw InputError("quantizing to a float is not supported; export in float32");
  const double count = std::ldexp(1.0, static_cast<int>(element_bits(type)));
  const double least = is_signed(type) ? -count / 2 : 0;
  const Value steps = map(Function::round, s.x() / quantization_step(s, 1)) + quantization_step(s, 2);
  return minimum(maximum(steps, scalar(least)), scalar(least + count - 1));
}

/// Models use these on masks and shapes, which are constants.
auto on_bits(std::int64_t (*combine_bits)(const Site&, std::int64_t, std::int64_t)) {
  return [combine_bits](const Site& s) {
    const Value& second = s.fixed(s.inputs.size() > 1 ? 1 : 0);
    const Shape shape = broadcast_shapes(s.fixed(0)->shape, second->shape);
    std::vector<float> values = *broadcast(s.x(), shape)->constant;
    const Value others = broadcast(second, shape);
    s.require_last_digits();
    const Index bits = element_bits(s.type(0));
    for (size_t i = 0; i < values.size(); ++i) {
      std::int64_t result = combine_bits(s, std::llround(values[i]), std::llround(others->fixed()[i]));
      if (bits < 64) result &= (std::int64_t{1} << bits) - 1;
      if (bits < 64 && is_signed(s.type(0)) && (result >> (bits - 1)) != 0) result -= std::int64_t{1} << bits;
      values[i] =
          is_signed(s.type(0)) ? static_cast<float>(result) : static_cast<float>(static_cast<std::uint64_t>(result));
    }
    return constant(shape, std::move(values));
  };
}

std::int64_t shift(const Site& s, std::int64_t a, std::int64_t b) {
  const bool left = s.text("direction", "") == "LEFT";
  if (b < 0 || b >= element_bits(s.type(0))) return left || a >= 0 ? 0 : -1;
  return left ? static_cast<std::int64_t>(static_cast<std::uint64_t>(a) << b) : a >> b;
}

}  // namespace

Value as_integer(const Value& x, Type type) {
  const auto count = element_bits(type) > 16 ? 0 : std::ldexp(1.0F, static_cast<int>(element_bits(type)));
  return map(Function::to_integer, x, is_signed(type) ? -count : count);
}

Type output_type(const Site& s, size_t i) {
  const std::string& op = s.node.op;
  if (s.node.domain == ml_domain && op != "ArrayFeatureExtractor")
    return s.find("values_int64s") != nullptr || (op.ends_with("Classifier") && i == 0) ? Type::int64 : Type::float32;
  if (op == "Cast") return type_named(s, "to", Type::float32);
  if (is_among(op, {"Where", "CastLike"})) return s.type(1);
  if (op == "OneHot") return s.type(2);
  if (op == "EyeLike") return type_named(s, "dtype", s.type(0));
  if (op == "DequantizeLinear") return Type::float32;
  if (op == "QuantizeLinear") return s.optional(2) ? s.type(2) : type_named(s, "output_dtype", Type::uint8);
  if (is_among(op, {"Shape", "Size", "ArgMax", "ArgMin", "NonZero"}) || (op == "TopK" && i == 1)) return Type::int64;
  if (is_among(op, {"Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual", "IsNaN", "IsInf"}) ||
      (op == "Dropout" && i == 1))
    return Type::boolean;
  if (!is_among(op, {"Constant", "ConstantOfShape"})) return s.type(0);
  if (const Attribute* value = s.find("value")) return value->tensor.type;
  return s.find("value_int") != nullptr || s.find("value_ints") != nullptr ? Type::int64 : Type::float32;
}

void add_type_rules(Rules& rules) {
  using Bits = std::int64_t;
  rules.add("Cast", cast);
  rules.add("CastLike", cast);
  rules.add("DequantizeLinear", dequantize);
  rules.add("QuantizeLinear", quantize);
  rules.add("BitwiseAnd", on_bits([](const Site& /*s*/, Bits a, Bits b) { return a & b; }));
  rules.add("BitwiseOr", on_bits([](const Site& /*s*/, Bits a, Bits b) { return a | b; }));
  rules.add("BitwiseXor", on_bits([](const Site& /*s*/, Bits a, Bits b) { return a ^ b; }));
  rules.add("BitwiseNot", on_bits([](const Site& /*s*/, Bits a, Bits /*b*/) { return ~a; }));
  rules.add("BitShift", on_bits(shift));
}

}  // namespace geodesica::onnx

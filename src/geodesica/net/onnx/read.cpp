#include <algorithm>
#include <charconv>
#include <map>
#include <protozero/pbf_reader.hpp>
#include <unordered_set>

#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"
#include "geodesica/io/file.h"
#include "geodesica/io/numbers.h"
#include "geodesica/net/onnx/functions.h"

namespace geodesica::onnx {
namespace {

using protozero::pbf_reader;
using protozero::pbf_wire_type;

/// Sparse weights are filled in, so a few bytes could ask for any size.
constexpr Index max_sparse_bytes = Index{1} << 29;

/// protozero only asserts that a field has the wire type asked for.
pbf_reader& expect(pbf_reader& field, pbf_wire_type type) {
  if (field.wire_type() != type) throw protozero::unknown_pbf_wire_type_exception();
  return field;
}
Index integer(pbf_reader& field) { return expect(field, pbf_wire_type::varint).get_int64(); }
std::string text(pbf_reader& field) { return expect(field, pbf_wire_type::length_delimited).get_string(); }
pbf_reader message(pbf_reader& field) { return expect(field, pbf_wire_type::length_delimited).get_message(); }
Type element_type(pbf_reader& field) { return static_cast<Type>(std::clamp<Index>(integer(field), 0, 255)); }

/// Repeated fields come one value at a time, or packed.
void append_integers(pbf_reader& field, std::vector<Index>& values) {
  if (field.wire_type() != pbf_wire_type::length_delimited) return values.push_back(integer(field));
  for (const auto value : field.get_packed_int64()) values.push_back(value);
}

void append_reals(pbf_reader& field, std::string& bytes) {
  const auto append = [&](auto bits) { bytes.append(reinterpret_cast<const char*>(&bits), sizeof bits); };
  if (field.wire_type() == pbf_wire_type::fixed32) return append(field.get_fixed32());
  if (field.wire_type() == pbf_wire_type::fixed64) return append(field.get_fixed64());
  bytes += text(field);
}

/// Calls `read` on each field of that number.
template <class Read>
void for_each_field(pbf_reader fields, protozero::pbf_tag_type number, const Read& read) {
  while (fields.next(number)) read(fields);
}

Port read_port(const pbf_reader& fields) {
  Port port;
  const auto read_extent = [&](pbf_reader& dimension) {
    Index& extent = port.shape->emplace_back(-1);
    for_each_field(message(dimension), 1, [&](pbf_reader& value) { extent = integer(value); });
    if (extent <= 0) extent = -1;
  };
  for_each_field(fields, 1, [&](pbf_reader& name) { port.name = text(name); });
  for_each_field(fields, 2, [&](pbf_reader& type) {
    for_each_field(message(type), 1, [&](pbf_reader& tensor_type) {
      const pbf_reader tensor = message(tensor_type);
      for_each_field(tensor, 1, [&](pbf_reader& element) { port.type = element_type(element); });
      for_each_field(tensor, 2, [&](pbf_reader& shape) {
        port.shape = Shape();
        for_each_field(message(shape), 1, read_extent);
      });
    });
  });
  return port;
}

/// A message of two fields, a text and a value.
template <class Read>
auto read_entry(const pbf_reader& fields, const Read& read_value) {
  std::pair<std::string, std::invoke_result_t<Read, pbf_reader&>> entry;
  for_each_field(fields, 1, [&](pbf_reader& key) { entry.first = text(key); });
  for_each_field(fields, 2, [&](pbf_reader& value) { entry.second = read_value(value); });
  return entry;
}

void refuse_lfs_pointer(std::string_view bytes) {
  if (bytes.starts_with("version https://git-lfs")) {
    throw InputError("this is a Git LFS pointer, not the file itself; run 'git lfs pull'");
  }
}

class Reader {
 public:
  explicit Reader(io::Path folder) : folder_(std::move(folder)) {}

  Model read(pbf_reader fields) {
    Model model;
    LocalFunctions functions;
    while (fields.next()) {
      if (fields.tag() == 1) {
        model.ir_version = integer(fields);
      } else if (fields.tag() == 7) {
        model.graph = read_graph(message(fields), 0);
      } else if (fields.tag() == 8) {
        const auto [domain, version] = read_entry(message(fields), integer);
        if (domain.empty() || domain == "ai.onnx") model.opset = version;
        // A file of trees alone names no standard opset.
        if (domain == ml_domain && model.opset == 0) model.opset = 13;
      } else if (fields.tag() == 25) {
        functions.insert(read_function(message(fields)));
      } else {
        fields.skip();
      }
    }
    if (model.opset == 0) model.opset = function_opset_;
    if (model.opset == 0 || model.graph.outputs.empty()) throw protozero::end_of_buffer_exception();
    inline_functions(model.graph, functions);
    return model;
  }

 private:
  LocalFunctions::value_type read_function(pbf_reader fields) {
    LocalFunction function;
    Node call;
    while (fields.next()) {
      switch (fields.tag()) {
        case 1: call.op = text(fields); break;
        case 4: function.inputs.push_back(text(fields)); break;
        case 5: function.outputs.push_back(text(fields)); break;
        case 7: function.nodes.push_back(read_node(message(fields), 0)); break;
        case 9:
          if (const auto [domain, version] = read_entry(message(fields), integer); domain.empty())
            function_opset_ = version;
          break;
        case 10: call.domain = text(fields); break;
        case 11: function.defaults.push_back(read_attribute(message(fields), 0)); break;
        case 13: call.overload = text(fields); break;
        default: fields.skip();
      }
    }
    return {function_key(call.domain, call.op, call.overload), std::move(function)};
  }

  Graph read_graph(pbf_reader fields, int depth) {
    if (depth > max_nesting) throw InputError("graphs are nested past the limit of {} levels", max_nesting);
    Graph graph;
    while (fields.next()) {
      switch (fields.tag()) {
        case 1: graph.nodes.push_back(read_node(message(fields), depth)); break;
        case 5: graph.initializers.push_back(read_tensor(message(fields))); break;
        case 11: graph.inputs.push_back(read_port(message(fields))); break;
        case 12: graph.outputs.push_back(read_port(message(fields))); break;
        case 15: graph.initializers.push_back(read_sparse_tensor(message(fields))); break;
        default: fields.skip();
      }
    }
    std::unordered_set<std::string> weights;
    for (const Tensor& tensor : graph.initializers) weights.insert(tensor.name);
    std::erase_if(graph.inputs, [&](const Port& port) { return weights.contains(port.name); });
    return graph;
  }

  Node read_node(pbf_reader fields, int depth) {
    if (++nodes_ > max_nodes) throw InputError("the graph is past the limit of {} nodes", max_nodes);
    Node node;
    while (fields.next()) {
      switch (fields.tag()) {
        case 1: node.inputs.push_back(text(fields)); break;
        case 2: node.outputs.push_back(text(fields)); break;
        case 3: node.name = text(fields); break;
        case 4: node.op = text(fields); break;
        case 5: node.attributes.push_back(read_attribute(message(fields), depth)); break;
        case 7: node.domain = text(fields); break;
        case 8: node.overload = text(fields); break;
        default: fields.skip();
      }
    }
    if (node.domain == "ai.onnx") node.domain.clear();
    return node;
  }

  Attribute read_attribute(pbf_reader fields, int depth) {
    Attribute attribute;
    Tensor reals;
    std::optional<Tensor> sparse;
    while (fields.next()) {
      switch (fields.tag()) {
        case 1: attribute.name = text(fields); break;
        case 2:
        case 7: append_reals(fields, reals.bytes); break;
        case 3:
        case 8: append_integers(fields, attribute.integers); break;
        case 4: attribute.text = text(fields); break;
        case 5: attribute.tensor = read_tensor(message(fields)); break;
        case 6: attribute.graphs.push_back(read_graph(message(fields), depth + 1)); break;
        case 9: attribute.texts.push_back(text(fields)); break;
        case 21: attribute.reference = text(fields); break;
        case 22: sparse = read_sparse_tensor(message(fields)); break;
        case 20: attribute.kind = static_cast<Attribute::Kind>(std::clamp<Index>(integer(fields), 0, 255)); break;
        default: fields.skip();
      }
    }
    if (sparse) return {.name = "value", .kind = Attribute::Kind::tensor, .tensor = std::move(*sparse)};
    attribute.reals = tensor_values(reals);
    // A writer may leave out a value of zero.
    if (attribute.kind == Attribute::Kind::real) attribute.reals.resize(1);
    if (attribute.kind == Attribute::Kind::integer) attribute.integers.resize(1);
    return attribute;
  }

  Tensor read_tensor(pbf_reader fields) {
    Tensor tensor;
    std::vector<Index> integers;
    std::map<std::string, std::string> external;
    while (fields.next()) {
      switch (fields.tag()) {
        case 1: append_integers(fields, tensor.shape); break;
        case 2: tensor.type = element_type(fields); break;
        case 4:
        case 10: append_reals(fields, tensor.bytes); break;
        case 5:
        case 7:
        case 11: append_integers(fields, integers); break;
        case 6: tensor.texts.push_back(text(fields)); break;
        case 8: tensor.name = text(fields); break;
        case 9: tensor.bytes = text(fields); break;
        case 13: external.insert(read_entry(message(fields), text)); break;
        default: fields.skip();
      }
    }
    if (tensor.type == Type::text && std::ssize(tensor.texts) == element_count(tensor.shape)) return tensor;
    with_place(fmt::format("weights '{}'", tensor.name), [&] {
      const Index width = ceil_div(element_bits(tensor.type), 8);
      const Index needed = ceil_div(element_count(tensor.shape) * element_bits(tensor.type), 8);
      for (const Index& bits : integers) tensor.bytes.append(reinterpret_cast<const char*>(&bits), width);
      if (external.contains("location")) tensor.bytes = read_external(external["location"], external["offset"], needed);
      if (std::ssize(tensor.bytes) != needed) {
        throw InputError("shape {} needs {} bytes, and {} are there; copy or export the model again",
                         to_string(tensor.shape), needed, tensor.bytes.size());
      }
    });
    return tensor;
  }

  /// Its indices are places in the flattened tensor, or one coordinate for each axis.
  Tensor read_sparse_tensor(const pbf_reader& fields) {
    Tensor values;
    Tensor indices;
    Shape shape;
    for_each_field(fields, 1, [&](pbf_reader& field) { values = read_tensor(message(field)); });
    for_each_field(fields, 2, [&](pbf_reader& field) { indices = read_tensor(message(field)); });
    for_each_field(fields, 3, [&](pbf_reader& field) { append_integers(field, shape); });
    const Index width = element_bits(values.type) / 8;
    const Index size = element_count(shape);
    sparse_bytes_ += size * width;
    if (sparse_bytes_ > max_sparse_bytes)
      throw InputError("the sparse weights are past the limit of 512 MB once filled in");
    const std::vector<double> places =
        io::decode_numbers<double>(indices.bytes, {io::NumberType::Kind::signed_integer, 8});
    const Shape strides = indices.shape.size() == 2 ? row_major_strides(shape) : Shape{1};
    const Index count = width > 0 ? std::ssize(values.bytes) / width : -1;
    const InputError misfit("weights '{}': their indices do not fit {}; export the model again", values.name,
                            to_string(shape));
    if (count < 0 || std::ssize(places) != count * std::ssize(strides)) throw InputError(misfit);
    Tensor tensor{values.name, values.type, shape, std::string(size * width, '\0')};
    for (Index i = 0; i < count; ++i) {
      double place = 0;
      for (size_t k = 0; k < strides.size(); ++k)
        place += places[i * strides.size() + k] * static_cast<double>(strides[k]);
      if (place < 0 || place >= static_cast<double>(size)) throw InputError(misfit);
      tensor.bytes.replace(static_cast<size_t>(place) * width, width, values.bytes, i * width, width);
    }
    return tensor;
  }

  std::string read_external(const std::string& location, const std::string& offset_text, Index size) {
    external_bytes_ += size;
    if (external_bytes_ > max_weight_bytes)
      throw InputError("the weights are past the limit of 2 GB; export them as float16");
    const io::Path name = io::Path(location).lexically_normal();
    const io::Path root = weakly_canonical(folder_.empty() ? std::filesystem::current_path() : absolute(folder_));
    if (name.empty() || name.is_absolute() || *weakly_canonical(root / name).lexically_relative(root).begin() == "..") {
      throw InputError("their file '{}' is outside the model's folder; save the weights beside the model", location);
    }
    if (!std::filesystem::is_regular_file(folder_ / name)) {
      throw InputError("their file '{}' is missing; copy it into the model's folder", location);
    }
    if (!files_.contains(name)) files_[name] = with_place(location, [&] { return io::read_file(folder_ / name); });
    const std::string& bytes = files_[name];
    with_place(location, [&] { refuse_lfs_pointer(bytes); });
    size_t offset = 0;
    std::from_chars(offset_text.data(), offset_text.data() + offset_text.size(), offset);
    return bytes.substr(std::min(offset, bytes.size()), size);
  }

  io::Path folder_;
  std::map<io::Path, std::string> files_;
  size_t nodes_ = 0;
  Index external_bytes_ = 0;
  Index sparse_bytes_ = 0;
  Index function_opset_ = 0;
};

}  // namespace

Model parse_model(const std::string& bytes, const std::filesystem::path& folder) {
  refuse_lfs_pointer(bytes);
  const bool pickle = bytes.size() > 1 && bytes[0] == '\x80' && bytes[1] >= 2 && bytes[1] <= 5;
  const bool safetensors = bytes.size() > 10 && bytes.compare(6, 4, std::string_view("\0\0{\"", 4)) == 0;
  if (bytes.starts_with("PK\3\4") || pickle || safetensors) {
    throw InputError("this is a PyTorch checkpoint or another archive, not ONNX; export with torch.onnx.export");
  }
  try {
    return Reader(folder).read(pbf_reader(bytes));
  } catch (const protozero::exception&) {
    throw InputError("the file is truncated or is not an ONNX model; copy or export it again");
  }
}

}  // namespace geodesica::onnx

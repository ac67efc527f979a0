// Lets test_operators.py see the derivatives of any ONNX model. In the folder given, it reads model.onnx, x.npy,
// tangent.npy and cotangent.npy, and writes value.npy, jvp.npy, vjp.npy and second.npy (the VJP of the JVP, in x).

#include <cstdio>

#include "geodesica/io/array_file.h"
#include "geodesica/io/file.h"
#include "geodesica/io/npy.h"
#include "geodesica/net/cpu/program.h"
#include "geodesica/net/graph/differentiate.h"
#include "geodesica/net/onnx/lower.h"

int main(int /*argc*/, char** argv) try {
  using namespace geodesica;
  const io::Path folder = argv[1];
  const auto read = [&](const char* name) { return io::parse_npy<float>(io::read_file(folder / name)); };
  const net::Graph graph = onnx::lower(onnx::parse_model(io::read_file(folder / "model.onnx")));
  const net::Values tangent = net::inputs_like(graph.inputs);
  const net::Values cotangent = net::inputs_like(graph.outputs);
  const net::Values jvp = net::jvp(graph, tangent);
  const net::Graph all{
      {graph.inputs[0], tangent[0], cotangent[0]},
      {graph.outputs[0], jvp[0], net::vjp(graph, cotangent)[0], net::vjp({graph.inputs, jvp}, cotangent)[0]}};
  const FloatArray x = read("x.npy");
  const auto results = net::evaluate(
      all, {x.values.data(), read("tangent.npy").values.data(), read("cotangent.npy").values.data()}, x.shape[0]);
  for (size_t i = 0; const char* name : {"value.npy", "jvp.npy", "vjp.npy", "second.npy"})
    io::write_array(folder / name, results[i++]);
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 2;
}

// Usage: consumer SPACE. Prints the length of the shortest path between a space's first two codes.

#include <geodesica/geodesica.h>

#include <iostream>

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const geodesica::Space space = geodesica::Space::load(argv[1]);
  const geodesica::Path path = space.manifold()->paths(space.codes().row(0), space.codes().row(1))[0];
  std::cout << path.length << ' ' << to_string(path.status) << '\n';
}

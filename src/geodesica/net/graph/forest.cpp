#include "geodesica/net/graph/forest.h"

#include "geodesica/core/error.h"
#include "geodesica/net/graph/operators.h"

namespace geodesica::net {

Value sum_trees(const Value& x, std::shared_ptr<const Forest> forest) {
  if (x->rank() != 2) throw InputError("trees take rows of features, not {}", to_string(x->shape));
  for (const Forest::Split& split : forest->nodes) {
    if (split.feature < 0 || split.feature >= x->shape[1])
      throw InputError("a tree reads feature {} of {}; export the model again", split.feature, x->shape[1]);
  }
  const Shape shape{x->shape[0], forest->width};
  return make_node(op::Trees{std::move(forest)}, {x}, shape);
}

}  // namespace geodesica::net

#pragma once

#include "cli/geometry.h"
#include "geodesica/explain/concepts.h"

namespace geodesica::cli {

/// The options that give examples of concepts.
class ConceptArguments {
 public:
  explicit ConceptArguments(Arguments& arguments);

  [[nodiscard]] Concepts fit(Geometry& geometry) const;

  [[nodiscard]] const std::string& file() const { return examples_; }

 private:
  std::string examples_;
  std::string labels_;
};

}  // namespace geodesica::cli

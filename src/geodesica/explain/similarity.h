#pragma once

#include <filesystem>
#include <memory>

#include "geodesica/core/matrix.h"
#include "geodesica/core/progress.h"
#include "geodesica/io/data_file.h"
#include "geodesica/net/training_options.h"

namespace geodesica {

namespace net {
class Network;
}

struct SimilarityOptions {
  Index dim = 16;
  bool hyperbolic = false;
  bool convolutional = false;
  std::vector<Index> hidden;  ///< As in `FitOptions`.
  /// Rows of three row numbers: an anchor, one like it, and one less so. Without any, the labels say what is alike.
  IndexMatrix triplets;
  TrainingOptions training;
};

/// An encoder under which flat or hyperbolic distance reflects similarity.
class Similarity {
 public:
  /// Trains on the triplets of the options, or else on the labels of `data`.
  [[nodiscard]] static std::pair<Similarity, TrainingReport> fit(const io::Data& given,
                                                                 const SimilarityOptions& options = {});

  /// A folder in the format of docs/formats.md.
  [[nodiscard]] static Similarity load(const std::filesystem::path& folder);
  /// Writes such a folder, as a whole or not at all.
  void save(const std::filesystem::path& folder) const;
  /// Throws what `save` would for this name.
  static void require_output(const std::filesystem::path& folder);

  /// The closed form that the codes lie in, such as "poincare:16".
  [[nodiscard]] std::string space() const;
  /// The columns of the data, if it was a table with a header.
  [[nodiscard]] const io::Schema& schema() const { return schema_; }
  /// A point of `space` for each row, (rows, dim).
  [[nodiscard]] Matrix encode(const io::Dataset& given, const Progress& progress = {}) const;

 private:
  Similarity(std::shared_ptr<const net::Network> encoder, bool hyperbolic, io::Schema schema)
      : encoder_(std::move(encoder)), hyperbolic_(hyperbolic), schema_(std::move(schema)) {}

  std::shared_ptr<const net::Network> encoder_;
  bool hyperbolic_;
  io::Schema schema_;
};

/// Row numbers from an array. Throws InputError unless it holds whole numbers in three columns.
[[nodiscard]] IndexMatrix as_triplets(const Matrix& values);

}  // namespace geodesica

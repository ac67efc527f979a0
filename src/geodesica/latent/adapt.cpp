#include "geodesica/latent/adapt.h"

#include <fmt/ranges.h>

#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"
#include "geodesica/io/picture.h"
#include "geodesica/latent/output_range.h"
#include "geodesica/latent/space_access.h"

namespace geodesica::latent {
namespace {

/// From the layout and the units of some pictures to those of a decoder.
struct PictureChange {
  io::FrameLayout from;
  io::FrameLayout to;
  float black = 0;
  float white = 255;

  [[nodiscard]] bool reorders() const { return from.channels == 3 && from.channels_first != to.channels_first; }

  [[nodiscard]] io::Dataset operator()(const io::Dataset& pictures, Shape shape) const {
    const Index pixels = from.height * from.width;
    shape.insert(shape.begin(), pictures.rows());
    FloatArray changed{shape, std::vector<float>(element_count(shape))};
    Eigen::RowVectorXf row(pictures.row_size());
    for (Index i = 0; i < pictures.rows(); ++i) {
      pictures.read(i, row.data());
      FloatMatrix planes = from.channels_first ? FloatMatrix(row.reshaped<Eigen::RowMajor>(from.channels, pixels))
                                               : FloatMatrix(row.reshaped<Eigen::ColMajor>(from.channels, pixels));
      // The luma of ITU-R BT.601.
      if (to.channels < from.channels)
        planes = (0.299F * planes.row(0) + 0.587F * planes.row(1) + 0.114F * planes.row(2)).eval();
      if (black != 0 || white != 255) planes = planes.array() * (white - black) / 255 + black;
      float* const out = &changed.values[i * pixels * to.channels];
      for (Index channel = 0; channel < to.channels; ++channel) {
        for (Index pixel = 0; pixel < pixels; ++pixel)
          out[to.channels_first ? channel * pixels + pixel : pixel * to.channels + channel] =
              planes(channel % planes.rows(), pixel);
      }
    }
    return io::Dataset(std::move(changed));
  }
};

io::Dataset some_rows(const io::Dataset& rows) {
  return rows.select(thin_out(index_range(0, rows.rows()), std::max<Index>(16, (Index{1} << 20) / rows.row_size())));
}

/// Whether any row is further from the box than the box is wide.
bool lies_far(const io::Dataset& sample, const OutputRange& range) {
  for (Index i = 0; i < sample.rows(); ++i) {
    const RowVector row = sample.read_exactly(std::span(&i, 1));
    if ((row - row.cwiseMax(range.low).cwiseMin(range.high)).norm() > range.diameter()) return true;
  }
  return false;
}

/// Pictures from a folder get the decoder's channels; any array of images gets their order.
io::FrameLayout layout_for(const io::Data& data, const io::FrameLayout& own, const Shape& output) {
  std::optional<io::FrameLayout> wanted = io::frame_layout(output);
  if (!wanted || output == data.rows.row_shape()) return own;
  if (wanted->height == own.height && wanted->width == own.width)
    return data.pictures || wanted->channels == own.channels ? *wanted : own;
  // Flat outputs are only guessed to be square.
  const bool flat = std::ranges::max(output) == element_count(output);
  if (!data.pictures || (flat && element_count(output) == data.rows.row_size())) return own;
  throw InputError("the pictures are {} × {}, but the decoder gives {}; {}", own.width, own.height, to_string(output),
                   wanted->height == wanted->width
                       ? "give " + option("image-size", std::to_string(wanted->width))
                       : fmt::format("bring them to {} × {}", wanted->width, wanted->height));
}

/// Gives what it did.
Diagnostics adapt_pictures(io::Data& data, const Shape& output, const OutputRange& range) {
  const Shape shape = data.rows.row_shape();
  std::optional<io::FrameLayout> own = shape.size() > 1 ? io::frame_layout(shape) : std::nullopt;
  if (data.pictures) own = {shape[0], shape[1], shape.size() == 3 ? 3 : 1, false};
  if (!own || data.rows.pattern() != nullptr) return {};
  PictureChange change{*own, layout_for(data, *own, output)};
  if (own->height * own->width * change.to.channels != element_count(output)) return {};

  std::vector<std::string> changes;
  if (change.to.channels != own->channels)
    changes.emplace_back(own->channels == 3 ? "from colour to grey" : "from grey to colour");
  else if (change.reorders())
    changes.push_back(fmt::format("from the shape {} to {}", to_string(shape), to_string(output)));

  const io::NumberType type = data.rows.type();
  const bool bytes = type.kind == io::NumberType::Kind::unsigned_integer && type.bytes == 1;
  if ((data.pictures || bytes) && range.white != 255) {
    // Values that can be right as they are, such as masks of 0 and 1, keep their units. That test is blind to pictures
    // that are all black, or too dark.
    const io::Dataset sample = change(some_rows(data.rows), output);
    const bool too_dark = range.white > 255 || (range.black < 0 && sample.read(0, sample.rows()).isZero(0));
    if (too_dark ? data.pictures : lies_far(sample, range)) {
      std::tie(change.black, change.white) = std::pair(range.black, range.white);
      changes.push_back(fmt::format("from the range 0 to 255 to the range {} to {}", range.black, range.white));
    }
  }
  Diagnostics notes;
  if (data.pictures && own->channels == 3 && change.to.channels == 3 && output.size() == 1)
    notes.push_back({"the decoder's outputs are flat, and are taken to be (height, width, 3)"});
  if (changes.empty()) return notes;
  data.rows = change(data.rows, output);
  notes.push_back({fmt::format("the pictures are converted for the decoder: {}", fmt::join(changes, ", and "))});
  return notes;
}

}  // namespace

Diagnostics adapt(io::Data& data, const Space& space) {
  if (data.rows.rows() == 0) return {};
  // Cells may have any depth, and a batch any shift.
  if (space.parts().depth > 0 || !space.parts().source.covariates.empty()) return {};
  const Shape& output = space.output_shape();
  const OutputRange& range = SpaceAccess::output_range(space);
  Diagnostics notes = adapt_pictures(data, output, range);
  if (data.rows.row_size() != element_count(output)) return notes;
  if (const io::Dataset sample = some_rows(data.rows); lies_far(sample, range)) {
    const FloatMatrix values = sample.read(0, sample.rows());
    notes.push_back(
        {fmt::format("rows with values from {:.4g} to {:.4g} lie far outside the decoder's outputs, which run "
                     "from {:.4g} to {:.4g}; give data in the units that it was trained on",
                     values.minCoeff(), values.maxCoeff(), range.low.minCoeff(), range.high.maxCoeff()),
         Severity::warning});
  }
  return notes;
}

}  // namespace geodesica::latent

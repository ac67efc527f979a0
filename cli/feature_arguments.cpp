#include "cli/feature_arguments.h"

#include "geodesica/core/error.h"
#include "geodesica/io/file.h"
#include "geodesica/models/depth.h"
#include "geodesica/trajectory/trends.h"

namespace geodesica::cli {

FeatureArguments::FeatureArguments(Arguments& arguments) : data_(arguments) {
  arguments.optional("--features", names_, "The features to show, as in A,B; by default those that change most");
  arguments.optional("--data", file_, "The rows of the data, unless the space keeps them");
  data_.offer_cells(arguments, false);
}

io::Data FeatureArguments::read(const Space& space) {
  if (file_.empty()) return {};
  data_.expect(models::reading_for(space));
  const io::Data data = data_.read(file_, space.parts().schema);
  return with_place(file_, [&] { return in_order_of_codes(space, data); });
}

void require_trend_table(const std::string& file) {
  if (file.empty()) return;
  io::require_parent_folder(file);
  if (io::extension(file) != ".csv") throw InputError("{}: the trends are a table; end the name with .csv", file);
}

}  // namespace geodesica::cli

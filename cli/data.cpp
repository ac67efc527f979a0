#include "cli/data.h"

#include "geodesica/core/error.h"
#include "geodesica/core/look_alikes.h"
#include "geodesica/io/array_file.h"
#include "geodesica/io/cells.h"

namespace geodesica::cli {

DataArguments::DataArguments(Arguments& arguments) {
  arguments.optional("--labels", labels_, "A file with one label for each row");
  arguments.optional("--label-column", options_.columns.label,
                     "The table's column of labels, by name or from 1; or an array of the .npz");
  arguments.optional("--ignore-column,--id-column", options_.columns.ignored,
                     "A column that holds no data; repeatable");
  arguments.optional("--classes", classes_, "Keep only the rows with these labels, as in 0,1,7");
  arguments.optional("--image-size", options_.image_size, "Resize a folder's pictures to a square with this side");
}

io::Data DataArguments::read(const std::string& path, bool exact) const {
  io::DataOptions options = options_;
  options.labels = labels_;
  options.exact = exact;
  for (const std::string& list : classes_) {
    io::Record record;
    io::RecordReader(list, ',').next(record);
    options.classes.insert(options.classes.end(), record.cells.begin(), record.cells.end());
  }
  io::Data data = io::read_data(path, options);
  for (const std::string& note : data.notes) fmt::print(stderr, "{}: {}\n", path, note);
  with_place(path, [&] { data.rows.require_finite(); });
  return data;
}

void warn_of_look_alikes(const std::string& file, const std::vector<std::string>& names) {
  if (const std::string note = note_on_look_alikes(names); !note.empty()) fmt::print(stderr, "{}: {}\n", file, note);
}

std::vector<std::string> read_label_file(const std::string& file, Index count) {
  std::vector<std::string> labels = io::read_labels(file, count);
  warn_of_look_alikes(file, labels);
  return labels;
}

}  // namespace geodesica::cli

#include "geodesica/report/report.h"

#include "geodesica/core/error.h"
#include "geodesica/core/spelling.h"
#include "geodesica/io/file.h"
#include "geodesica/report/page.h"

namespace geodesica {
namespace {

const report::Figure& named_figure(const report::Page& page, const std::vector<std::string>& names,
                                   const std::string& name) {
  return page.figures.at(name.empty() ? 0 : find_name(name, names, "figure"));
}

}  // namespace

Report::Report(report::Page page) : page_(std::make_shared<report::Page>(std::move(page))) {}

std::string Report::html() const { return page_->html(); }

std::vector<std::string> Report::figures() const {
  std::vector<std::string> names;
  for (const report::Figure& figure : page_->figures) names.push_back(figure.name);
  return names;
}

std::string Report::svg(const std::string& figure) const { return named_figure(*page_, figures(), figure).svg(); }

std::string Report::png(const std::string& figure) const {
  return named_figure(*page_, figures(), figure).bitmap().png();
}

const std::vector<std::pair<std::string, Status>>& Report::results() const { return page_->results; }

void Report::require_output(const io::Path& file) {
  io::require_parent_folder(file);
  if (!std::set<std::string>{".html", ".htm", ".svg", ".pdf", ".png"}.contains(io::extension(file))) {
    throw InputError("{}: a report is a page or a picture; end the name with .html, .svg, .pdf or .png", file.string());
  }
}

void Report::save(const io::Path& file, const std::string& figure) const {
  require_output(file);
  const std::string kind = io::extension(file);
  if (kind == ".pdf") {
    io::write_file(file, {named_figure(*page_, figures(), figure).pdf()});
    return;
  }
  io::write_file(file, {kind == ".svg" ? svg(figure) : kind == ".png" ? png(figure) : html()});
}

}  // namespace geodesica

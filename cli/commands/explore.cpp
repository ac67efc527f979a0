#include "cli/commands.h"
#include "cli/geometry.h"
#include "cli/page_arguments.h"
#include "cli/server.h"
#include "geodesica/core/error.h"
#include "geodesica/report/explorer.h"

namespace geodesica::cli {

Results run_explore(Arguments& arguments) {
  std::string folder;
  std::string recipe;
  Index port = 0;
  Index seed = 0;
  arguments.required("space", folder, "A space folder");
  arguments.optional("--metric", recipe, "A recipe file or a fitted metric, to which the page adds its own terms");
  const PageArguments page(arguments);
  arguments.optional("--port", port, "The port on 127.0.0.1; by default a free one");
  arguments.optional("--seed", seed, "For all random draws");
  std::optional<double> tether;
  declare_tether(arguments, tether);
  arguments.parse("space");

  if (port < 0 || port > 65535) throw InputError("--port is {}; choose from 1 to 65535", port);
  const Space space = Space::load(folder);
  Explorer explorer(tether ? space.with_tether(*tether) : space, recipe, page.options(folder, seed));
  serve(static_cast<int>(port), explorer.html(),
        {{"/connect", [&](const std::string& request) { return explorer.connect(request); }},
         {"/steer", [&](const std::string& request) { return explorer.steer(request); }}});
  return Results();
}

}  // namespace geodesica::cli

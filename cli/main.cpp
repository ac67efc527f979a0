#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <system_error>

#include "cli/commands.h"
#include "cli/interruption.h"
#include "geodesica/core/error.h"
#include "geodesica/core/spelling.h"
#include "geodesica/core/watchdog.h"

namespace geodesica::cli {
namespace {

struct Command {
  const char* name;
  Results (*run)(Arguments&);
  const char* summary;
};

constexpr auto commands = std::to_array<Command>({
    {"import", run_import, "Make a space from trained ONNX decoders, or from a table of points"},
    {"fit", run_fit, "Train a generator on data, and make its space"},
    {"info", run_info, "Describe a space"},
    {"encode", run_encode, "Map data to latent points"},
    {"decode", run_decode, "Map latent points to data space"},
    {"tensor", run_tensor, "The metric tensor at latent points"},
    {"path", run_path, "Shortest paths between pairs of latent points"},
    {"pseudotime", run_pseudotime, "Each code's distance from a root, along the data"},
    {"fates", run_fates, "Each code's probability of reaching each end of a branching process"},
    {"trends", run_trends, "How features change along paths through the data"},
    {"metric", run_metric, "Fit a metric on data space, and save it for reuse"},
    {"exp", run_exp, "Follow geodesics from points along vectors"},
    {"log", run_log, "The first velocity of shortest paths"},
    {"transport", run_transport, "Carry vectors parallel along shortest paths"},
    {"log-volume", run_log_volume, "The logarithm of the metric's volume at latent points"},
    {"curvature", run_curvature, "The Gaussian curvature of a two-dimensional space"},
    {"distances", run_distances, "The matrix of geodesic distances"},
    {"merge", run_merge, "Put the shards of a distance matrix together"},
    {"neighbors", run_neighbors, "Each point's nearest others by geodesic distance"},
    {"mean", run_mean, "The Fréchet mean of points"},
    {"pga", run_pga, "Principal geodesic analysis"},
    {"cluster", run_cluster, "Geodesic k-means, k-medoids, or a mixture of LANDs"},
    {"density", run_density, "A geodesic kernel density estimate"},
    {"sample", run_sample, "Draw latent points from the prior, or by the metric"},
    {"score", run_score, "Precision and recall of generated data"},
    {"hierarchy fit", run_hierarchy_fit, "Embed a hierarchy in hyperbolic or flat space"},
    {"hierarchy split", run_hierarchy_split, "Hold pairs out for link prediction"},
    {"hierarchy embed", run_hierarchy_embed, "Place data or distances in the Poincaré disk, where branches show"},
    {"hierarchy score", run_hierarchy_score, "The mean rank and precision of an embedding"},
    {"hierarchy query", run_hierarchy_query, "A node's depth, nearest nodes and likely ancestors"},
    {"hierarchy export", run_hierarchy_export, "Write an embedding's vectors"},
    {"flow fit", run_flow_fit, "Train an invertible network: a density, or a posterior from simulations"},
    {"flow sample", run_flow_sample, "Draw from a flow"},
    {"flow log-prob", run_flow_log_prob, "A flow's log density at points"},
    {"flow probabilities", run_flow_probabilities, "The probability of each category or whole number, as of models"},
    {"flow encode", run_flow_encode, "Map data to a flow's codes"},
    {"flow decode", run_flow_decode, "Map a flow's codes to data"},
    {"flow check", run_flow_check, "Test a flow's calibration"},
    {"flow abc", run_flow_abc, "Rejection ABC, the baseline for a posterior"},
    {"flow export", run_flow_export, "Write a flow as an ONNX decoder"},
    {"disentangle", run_disentangle, "Find independent latents from labelled data, ranked by spread"},
    {"classifier fit", run_classifier_fit, "Train a generative classifier"},
    {"classifier predict", run_classifier_predict, "Classes, outlier scores and heat maps"},
    {"concept list", run_concept_list, "Concept axes from labels, and the concepts active at points"},
    {"concept move", run_concept_move, "Move points along a concept's axis"},
    {"similarity fit", run_similarity_fit, "Train an encoder whose distances reflect labels or triplets"},
    {"similarity encode", run_similarity_encode, "Map data with such an encoder"},
    {"counterfactual", run_counterfactual, "The least that must change for a classifier to decide otherwise"},
    {"fairness", run_fairness, "Near pairs of rows that a classifier treats most differently"},
    {"report", run_report, "Write a page or a picture of a space, a hierarchy, a flow or a classifier"},
    {"explore", run_explore, "Serve a space's page, on which clicks solve and steer paths"},
});

void print_help() {
  fmt::print("The geometry of learned representations.\n\nUsage: geodesica COMMAND [OPTIONS]\n\nCommands:\n");
  for (const Command& command : commands) fmt::print("  {:<20}{}\n", command.name, command.summary);
  fmt::print(
      "\nExample:\n"
      "  geodesica import decoder.onnx --codes codes.npy -o space\n"
      "  geodesica path space --from 0 --to 1 --strip path.png\n\n"
      "'geodesica COMMAND --help' lists a command's options; 'geodesica --version' prints the version.\n"
      "Exit status: 0 done, 1 failed, 2 bad usage or input, 3 written but not all results converged.\n");
}

int run(const std::vector<std::string>& words) {
  // Some commands have two words.
  const bool grouped = !words.empty() && std::ranges::any_of(commands, [&](const Command& command) {
    return std::string_view(command.name).starts_with(words[0] + ' ');
  });
  const Index length = grouped ? 2 : 1;
  if (std::ssize(words) < length || words[length - 1] == "--help" || words[length - 1] == "-h") {
    print_help();
    return std::ssize(words) < length ? 2 : 0;
  }
  if (words[0] == "--version") {
    fmt::print("geodesica {}\n", GEODESICA_VERSION);
    return 0;
  }
  std::vector<std::string> names(commands.size());
  std::ranges::transform(commands, names.begin(), &Command::name);
  const Command& command = commands.at(find_name(grouped ? words[0] + ' ' + words[1] : words[0], names, "command"));
  Arguments arguments(command.name, command.summary, {words.begin() + length, words.end()});
  const Results results = command.run(arguments);
  results.print(arguments.json());
  if (std::fflush(stdout) != 0) throw std::system_error(errno, std::generic_category(), "cannot print the results");
  if (const auto& rows = results.not_finite(); !rows.empty()) {
    fmt::print(stderr, "geodesica: the network gives NaN or infinity for {} row(s), the first of which is row {}\n",
               rows.size(), rows[0]);
    return 3;
  }
  for (const std::string& flag : results.flags()) fmt::print(stderr, "geodesica: {}\n", flag);
  if (results.unconverged() == 0) return results.flags().empty() ? 0 : 3;
  fmt::print(stderr, "geodesica: {} result(s) did not converge; see the status column\n", results.unconverged());
  return 3;
}

/// Names from a user's file may hold line breaks or terminal codes.
int fail(std::string message, int status) {
  std::ranges::replace_if(message, [](unsigned char c) { return c < ' '; }, ' ');
  std::fprintf(stderr, "geodesica: %s\n", message.c_str());
  return status;
}

}  // namespace
}  // namespace geodesica::cli

int main(int argc, char** argv) {
  using namespace geodesica::cli;
  // A write past the limit on a file's size then fails as on a full disk, and its temporary file is removed.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    return run({argv + 1, argv + argc});
  } catch (const HelpShown&) {
    return 0;
  } catch (const Interrupted& stop) {
    return fail("stopped; run the same command to go on", 128 + stop.signal);
  } catch (const geodesica::TimeIsUp&) {
    return fail("the time ran out before there was any result; raise --time-limit", 1);
  } catch (const geodesica::InputError& error) {
    return fail(error.what(), 2);
  } catch (const std::bad_alloc&) {
    return fail("out of memory; split the input into smaller jobs", 1);
  } catch (const std::exception& error) {
    return fail(error.what(), 1);
  }
}

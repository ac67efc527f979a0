#pragma once

#include "cli/arguments.h"
#include "cli/results.h"

// Each command is one file in commands/ and one line in the table in main.cpp.
namespace geodesica::cli {

Results run_import(Arguments& arguments);
Results run_fit(Arguments& arguments);
Results run_info(Arguments& arguments);
Results run_encode(Arguments& arguments);
Results run_decode(Arguments& arguments);
Results run_tensor(Arguments& arguments);
Results run_path(Arguments& arguments);
Results run_pseudotime(Arguments& arguments);
Results run_fates(Arguments& arguments);
Results run_trends(Arguments& arguments);
Results run_metric(Arguments& arguments);
Results run_exp(Arguments& arguments);
Results run_log(Arguments& arguments);
Results run_transport(Arguments& arguments);
Results run_log_volume(Arguments& arguments);
Results run_curvature(Arguments& arguments);
Results run_distances(Arguments& arguments);
Results run_merge(Arguments& arguments);
Results run_neighbors(Arguments& arguments);
Results run_mean(Arguments& arguments);
Results run_pga(Arguments& arguments);
Results run_cluster(Arguments& arguments);
Results run_density(Arguments& arguments);
Results run_sample(Arguments& arguments);
Results run_score(Arguments& arguments);
Results run_hierarchy_fit(Arguments& arguments);
Results run_hierarchy_split(Arguments& arguments);
Results run_hierarchy_embed(Arguments& arguments);
Results run_hierarchy_score(Arguments& arguments);
Results run_hierarchy_query(Arguments& arguments);
Results run_hierarchy_export(Arguments& arguments);
Results run_flow_fit(Arguments& arguments);
Results run_flow_sample(Arguments& arguments);
Results run_flow_log_prob(Arguments& arguments);
Results run_flow_probabilities(Arguments& arguments);
Results run_flow_encode(Arguments& arguments);
Results run_flow_decode(Arguments& arguments);
Results run_flow_check(Arguments& arguments);
Results run_flow_abc(Arguments& arguments);
Results run_flow_export(Arguments& arguments);
Results run_disentangle(Arguments& arguments);
Results run_classifier_fit(Arguments& arguments);
Results run_classifier_predict(Arguments& arguments);
Results run_concept_list(Arguments& arguments);
Results run_concept_move(Arguments& arguments);
Results run_similarity_fit(Arguments& arguments);
Results run_similarity_encode(Arguments& arguments);
Results run_counterfactual(Arguments& arguments);
Results run_fairness(Arguments& arguments);
Results run_report(Arguments& arguments);
Results run_explore(Arguments& arguments);

}  // namespace geodesica::cli

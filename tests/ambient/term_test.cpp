#include "geodesica/ambient/term.h"

#include <set>

#include "geodesica/core/points.h"
#include "geodesica/latent/embed.h"
#include "tests/support.h"

namespace geodesica::testing {
namespace {

using io::Settings;

/// Along a random direction, for a decoder with noise and data near its image.
void expect_true_gradient(Settings recipe, Index size) {
  const net::Value z = net::input({2});
  const net::Value mean = curved(z, size);
  const net::Graph decoder{{z}, {mean, net::map(net::Function::sigmoid, mean) * net::scalar(0.2)}};
  const FloatMatrix codes = normal_matrix(200, 2, 4).cast<float>();
  Examples examples{{size},
                    2,
                    io::Dataset::of(as_rows(net::evaluate(decoder, {codes.data()}, 200)[0]) +
                                    normal_matrix(200, size, 5).cast<float>() / 10)};
  for (const float value : codes.col(0)) examples.labels.emplace_back(value > 0 ? "right" : "left");
  for (const char* noise : {"relaxed", "exact", "sampled"}) {
    recipe.set("noise", noise);
    const PullBack metric(embed({decoder}, {}, {AmbientMetric::fit(recipe, examples), size}));
    std::vector<Polyline> lines(3,
                                {straight_line(RowVector{{-1, 0.5}}, RowVector{{1, -0.3}}, 8), Vector::Ones(8), true});
    const Matrix direction = normal_matrix(9, 2, 3);
    lines[1].nodes += 1e-3 * direction;
    lines[2].nodes -= 1e-3 * direction;
    measure_all(metric, lines);
    EXPECT_NEAR(lines[0].gradient.cwiseProduct(direction).sum(), (lines[1].energies - lines[2].energies).sum() / 2e-3,
                3e-3 * lines[0].gradient.norm())
        << noise;
  }
}

TEST(Terms, EveryKindsGradientMatchesFiniteDifferences) {
  Settings::List terms{{{"kind", "support"}, {"model", "gmm"}}};
  for (const ambient::TermKind& kind : ambient::term_kinds()) {
    if (kind.name == "features" || kind.name == "contrast") continue;  // They need a network or pictures.
    Settings& term = terms.emplace_back(Settings{{"kind", kind.name}});
    if (kind.name == "cost" || kind.name == "likeness" || kind.name == "class") term.set("label", "left");
    if (kind.name != "keep_out") continue;
    term.set("columns", Settings::List{0.0});
    term.set("centers", Matrix{{9.0}});
    term.set("radius", 1.0);
  }
  for (const Settings& term : terms) {
    SCOPED_TRACE(term.text("kind"));
    expect_true_gradient({{"term", term}}, 3);
    expect_true_gradient({{"term", term}}, 40);
  }
  expect_true_gradient({{"term", terms}, {"projection", Settings()}}, 40);
  expect_true_gradient({{"term", {{"kind", "contrast"}, {"weight", 2.0}}}}, 36);
}

}  // namespace
}  // namespace geodesica::testing

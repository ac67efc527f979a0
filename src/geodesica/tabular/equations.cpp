// Sparse regressions by forward selection, in the manner of Friedman's adaptive regression splines (1991).

#include <algorithm>
#include <optional>

#include "geodesica/core/algebra.h"
#include "geodesica/core/parallel.h"
#include "geodesica/core/quantile.h"
#include "geodesica/tabular/laws.h"

namespace geodesica::tabular {
namespace {

constexpr Index max_fitted_rows = 768;
constexpr size_t max_terms = 24;
/// An equation leaves at most this share of its column's variance.
constexpr double most_unexplained = 0.25;
/// This share of the rows lies beyond each end of an equation's interval.
constexpr double tail_share = 0.025;

/// A function of one column.
struct Factor {
  enum class Kind : std::uint8_t { one, number, logarithm, hinge, category };

  [[nodiscard]] double operator()(const double* row) const {
    switch (kind) {
      case Kind::number: return row[column] - knot;
      case Kind::logarithm: return std::log(row[column] / knot);
      case Kind::hinge: return std::max(row[column] - knot, 0.0);
      case Kind::category: return std::isnan(row[column]) ? row[column] : row[column] == knot ? 1 : 0;
      case Kind::one: break;
    }
    return 1;
  }

  Kind kind = Kind::one;
  Index column = -1;
  double knot = 0;
};

/// The product of two factors.
using Term = std::pair<Factor, Factor>;

struct Regression {
  [[nodiscard]] double operator()(const double* row) const {
    double sum = 0;
    for (Index k = 0; const auto& [first, second] : terms) sum += weights[k++] * first(row) * second(row);
    return sum;
  }

  std::vector<Term> terms;
  Vector weights;
  double unexplained = 1;  ///< As a share of the variance.
};

Vector term_values(const Term& term, const Matrix& rows) {
  Vector values(rows.rows());
  for (Index i = 0; i < rows.rows(); ++i) values[i] = term.first(&rows(i, 0)) * term.second(&rows(i, 0));
  return values;
}

/// Adds, one at a time, the term that explains most of what is left.
class Selection {
 public:
  Selection(const Sample& sample, const Matrix& rows, Index target, const Vector& y)
      : sample_(sample),
        rows_(rows),
        seen_(sample.size()),
        left_((y.array() - y.mean()).matrix().normalized().cast<float>()) {
    for (Index j = 0; j < sample.size(); ++j) {
      const ColumnProfile& column = sample.columns[j];
      if (j == target) continue;
      for (size_t k = 0; column.is_category && k < std::min(column.trials.size(), max_terms); ++k)
        plain_.push_back({Factor::Kind::category, j, column.trials[k]});
      if (!column.is_category) plain_.push_back({Factor::Kind::number, j, rows.col(j).mean()});
      if (!column.is_category && column.low > 0) offer({{Factor::Kind::logarithm, j, rows.col(j).mean()}, {}});
    }
    for (const Factor& factor : plain_) offer({factor, {}});
  }

  /// The best of p useless terms explains about 2·ln p rows' worth. A twentieth keeps equations short.
  [[nodiscard]] double least_gain() const {
    return std::max(0.05, (2 * std::log(offered_.size() + 1) + 6) / static_cast<double>(rows_.rows()));
  }

  std::vector<Term> run() {
    std::vector<Term> terms{{}};
    while (terms.size() <= max_terms && left_.squaredNorm() > 1e-9F) {
      const Offer* best = nullptr;
      double most = least_gain() * left_.squaredNorm();
      for (const Offer& each : offered_) {
        const float square = each.rest.squaredNorm();
        const double gain = square > 1e-6F ? std::pow(each.rest.dot(left_), 2) / square : 0;
        if (gain > most) std::tie(best, most) = std::pair(&each, gain);
      }
      if (best == nullptr) break;
      const Eigen::VectorXf& axis = axes_.emplace_back(best->rest.normalized());
      terms.push_back(best->term);
      left_ -= axis.dot(left_) * axis;
      for (Offer& each : offered_) each.rest -= axis.dot(each.rest) * axis;
      widen(terms.back().first.column);
    }
    return terms;
  }

 private:
  struct Offer {
    Term term;
    Eigen::VectorXf rest;  ///< What the chosen terms leave of it.
  };

  void offer(const Term& term) {
    const Vector values = term_values(term, rows_);
    Eigen::VectorXf rest = (values.array() - values.mean()).matrix().normalized().cast<float>();
    for (const Eigen::VectorXf& axis : axes_) rest -= axis.dot(rest) * axis;
    offered_.push_back({term, std::move(rest)});
  }

  /// A column of numbers that matters may also bend, and multiply any other.
  void widen(Index column) {
    if (sample_.columns[column].is_category || seen_[column]) return;
    for (const double share : {0.1, 0.25, 0.4, 0.55, 0.7, 0.85, 0.95})
      offer({{Factor::Kind::hinge, column, quantile(rows_.col(column), share)}, {}});
    for (const Factor& other : plain_) {
      if (!seen_[other.column]) offer({other, {Factor::Kind::number, column, rows_.col(column).mean()}});
    }
    seen_[column] = true;
  }

  const Sample& sample_;
  const Matrix& rows_;
  std::vector<bool> seen_;
  Eigen::VectorXf left_;
  std::vector<Factor> plain_;
  std::vector<Offer> offered_;
  std::vector<Eigen::VectorXf> axes_;
};

/// Least squares, without the terms that later ones have made useless.
Regression regress(const Sample& sample, const Matrix& rows, Index target, const Vector& y) {
  Selection selection(sample, rows, target, y);
  Regression fit{selection.run()};
  const double variance = (y.array() - y.mean()).square().sum();
  for (;;) {
    Matrix design(fit.terms.size(), rows.rows());
    for (Index k = 0; const Term& term : fit.terms) design.row(k++) = term_values(term, rows);
    const Vector scales = design.rowwise().norm().cwiseInverse();
    design = scales.asDiagonal() * design;
    const Matrix inverse = symmetric_power(product(design, design.transpose()), -1, 1e-13);
    const Vector weights = inverse * (design * y);
    fit.weights = weights.cwiseProduct(scales);
    fit.unexplained = (y - design.transpose() * weights).squaredNorm() / variance;
    if (fit.terms.size() == 1) return fit;
    // Without term k, the squared error grows by wₖ² / inverseₖₖ.
    Index weakest = 0;
    const double loss =
        weights.cwiseAbs2().cwiseQuotient(inverse.diagonal()).tail(weights.size() - 1).minCoeff(&weakest);
    if (!(loss < (selection.least_gain() * fit.unexplained + 1e-9) * variance)) return fit;
    fit.terms.erase(fit.terms.begin() + 1 + weakest);
  }
}

struct Equation {
  Regression fit;
  bool in_logs;
  double low;  ///< Of the errors that are usual.
  double high;
};

std::optional<Equation> equation_for(const Sample& sample, const Matrix& rows, Index target) {
  const ColumnProfile& column = sample.columns[target];
  const Vector y = rows.col(target);
  if (column.is_category || y.minCoeff() == y.maxCoeff()) return {};
  Regression fit = regress(sample, rows, target, y);
  // Products and ratios are sums of logarithms. The likelier fit has the smaller error in the column's own units.
  bool in_logs = false;
  if (column.low > 0) {
    const Vector logs = y.array().log();
    Regression other = regress(sample, rows, target, logs);
    in_logs = other.unexplained * (logs.array() - logs.mean()).square().sum() * std::exp(2 * logs.mean()) <
              fit.unexplained * (y.array() - y.mean()).square().sum();
    if (in_logs) fit = std::move(other);
  }
  if (!(fit.unexplained <= most_unexplained)) return {};

  std::vector<double> errors;
  for (const auto& row : sample.examples.rowwise()) {
    const double error = (in_logs ? std::log(row[target]) : row[target]) - fit(row.data());
    if (std::isfinite(error)) errors.push_back(error);
  }
  const Eigen::Map<const Vector> all(errors.data(), std::ssize(errors));
  return Equation{std::move(fit), in_logs, quantile(all, tail_share), quantile(all, 1 - tail_share)};
}

Law law_of(const Equation& equation, Index target, Index columns, double slack) {
  Law law{{target}};
  std::vector<Regression> parts(columns);
  for (Index k = 0; const Term& term : equation.fit.terms) {
    for (const Index j : {term.first.column, term.second.column != term.first.column ? term.second.column : -1}) {
      if (j < 0) continue;
      if (std::ranges::count(law.columns, j) == 0) law.columns.push_back(j);
      parts[j].terms.push_back(term);
      parts[j].weights.conservativeResize(std::ssize(parts[j].terms));
      parts[j].weights.tail(1) << equation.fit.weights[k];
    }
    ++k;
  }
  law.terms = [whole = equation.fit, parts](const double* row, Index column) {
    return (column == Law::all_columns ? whole : parts[column])(row);
  };
  Eigen::Array3d errors(equation.low, (equation.low + equation.high) / 2, equation.high);
  if (equation.in_logs) errors = errors.exp();
  law.miss_given = [errors, in_logs = equation.in_logs, target, slack](const double* row, double guess) {
    const Eigen::Array3d ends = in_logs ? (errors * std::exp(guess)).eval() : (errors + guess).eval();
    // Some value with the column's digits always lies within.
    return beyond(row[target], std::min(ends[0], ends[1] - slack), std::max(ends[2], ends[1] + slack));
  };
  return law;
}

}  // namespace

void find_equations(const Sample& sample, io::Settings& summary) {
  std::vector<Index> whole;
  for (Index i = 0; i < sample.examples.rows() && std::ssize(whole) < max_fitted_rows; ++i) {
    if (!sample.examples.row(i).hasNaN()) whole.push_back(i);
  }
  if (whole.size() < 2 * max_terms) return;
  const Matrix rows = sample.examples(whole, Eigen::all);
  std::vector<std::optional<Equation>> found(sample.size());
  parallel_for(sample.size(), [&](Index target) { found[target] = equation_for(sample, rows, target); });
  Records equations(4);
  Records terms(8);
  const auto number = [](auto value) { return static_cast<double>(value); };
  for (double target = -1; const std::optional<Equation>& equation : found) {
    ++target;
    if (!equation || !std::isfinite(equation->fit.weights.sum() + equation->low + equation->high)) continue;
    equations.add({target, number(equation->in_logs), equation->low, equation->high});
    for (Index k = 0; const auto& [a, b] : equation->fit.terms) {
      terms.add({target, equation->fit.weights[k++], number(a.kind), number(a.column), a.knot, number(b.kind),
                 number(b.column), b.knot});
    }
  }
  equations.store(summary, "equations");
  terms.store(summary, "terms");
}

std::vector<Law> stored_equations(const Sample& sample, const io::Settings& summary) {
  const Matrix equations = stored_records(summary, "equations", 4);
  const Matrix terms = stored_records(summary, "terms", 8);
  const auto factor = [&](const double* numbers) {
    const auto kind = static_cast<Factor::Kind>(stored_index(numbers[0], 5));
    return kind == Factor::Kind::one ? Factor() : Factor{kind, stored_index(numbers[1], sample.size()), numbers[2]};
  };
  std::vector<Law> laws;
  for (const auto& row : equations.rowwise()) {
    Equation equation{{}, row[1] != 0, row[2], row[3]};
    std::vector<double> weights;
    for (const auto& term : terms.rowwise()) {
      if (term[0] != row[0]) continue;
      weights.push_back(term[1]);
      equation.fit.terms.emplace_back(factor(term.data() + 2), factor(term.data() + 5));
    }
    equation.fit.weights = Vector::Map(weights.data(), std::ssize(weights));
    const Index target = stored_index(row[0], sample.size());
    laws.push_back(law_of(equation, target, sample.size(), sample.columns[target].step / 2));
  }
  return laws;
}

}  // namespace geodesica::tabular

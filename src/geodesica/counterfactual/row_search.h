#pragma once

#include <unordered_map>

#include "geodesica/counterfactual/freedom.h"

namespace geodesica::counterfactual {

/// A row that the search has thought of.
struct Candidate {
  Cells cells;
  ColumnSet changed;
  Index broken = 0;
  double distance = 0;
  double cost = 0;
  double gain = 0;  ///< In log odds, over the row that the search starts from.
  bool is_accepted = false;
  bool is_trimmed = false;   ///< Whether its smaller variants have been proposed.
  bool is_needless = false;  ///< Whether one of its changes can be undone.
  bool must_be_asked = false;
  Index move = -1;  ///< The single move that it came from, in the first round.
};

/// The search for one row's answers. In each round it proposes rows, learns their costs, and then what the classifier
/// makes of those that could still win. Promising rows that are refused get one more change; the best that are accepted
/// are trimmed.
class RowSearch {
 public:
  /// `probability` is that of the origin.
  RowSearch(const Rules& rules, Cells origin, double probability, const CounterfactualOptions& options,
            bool is_steered);

  /// Whether the next `propose` will read its donors.
  [[nodiscard]] bool wants_donors() const;
  /// Fills `proposals`. `donors` are the accepted rows of the data.
  void propose(const Matrix& donors);
  /// Takes each proposal's stretch, and how much odder than the origin it is. Drops those that cannot win.
  void price(const double* stretches, const double* oddness);
  void learn(const double* probabilities);

  [[nodiscard]] bool is_done() const { return is_done_; }
  [[nodiscard]] const Freedom& freedom() const { return freedom_; }
  /// The best so far.
  [[nodiscard]] std::vector<const Candidate*> answers() const;

  std::vector<Candidate> proposals;

 private:
  enum class Offer : std::uint8_t { plain, lawful, must_be_asked };

  struct Move {
    Index column;
    double value;
    double worth = 0;  ///< Its gain for a unit of cost, when it is made alone.
  };

  [[nodiscard]] bool has_lawful_answer() const { return !chosen_.empty() && known_[chosen_[0]].broken == 0; }
  /// The cost that a row with these changes has to beat.
  [[nodiscard]] double bound(const ColumnSet& changed) const;
  void offer(const Cells& row, Index move = -1, Offer kind = Offer::plain);
  /// Offers the rows of `Freedom::mended` that could be cheap enough, or else the row as it is.
  void offer_mended(const Checked& near, const Cells& row, ColumnSet held, Index move = -1);
  void offer_change(const Checked& from, Index column, double value, Index move = -1);
  void extend(const Candidate& from);
  void trim(const Candidate& from);
  void borrow(const Matrix& donors);
  [[nodiscard]] std::vector<size_t> beam() const;
  void choose();

  Freedom freedom_;
  double level_;
  double first_odds_;
  size_t count_;
  bool is_steered_;
  bool is_done_ = false;
  int round_ = 0;
  int borrowings_ = 0;
  std::vector<Move> moves_;
  std::vector<Candidate> known_;
  size_t fresh_ = 0;                            ///< The first of `known_` that the last round has added.
  std::unordered_map<size_t, size_t> places_;   ///< From the hash of a row to its place in `known_`.
  std::unordered_map<size_t, size_t> offered_;  ///< The same for `proposals`.
  std::vector<size_t> chosen_;
};

}  // namespace geodesica::counterfactual

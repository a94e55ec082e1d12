// Finds the cheapest chain of steps that brings an op to one rule of a unit.
//
// The first limit that the op breaks says which steps to try. Each is applied
// to a copy without weights, and each piece of arithmetic that results is
// searched in turn. Answers are remembered by the op's signature, so a model
// costs time in step with its distinct layers.

#ifndef TOSAC_LIB_REWRITE_SEARCH_SEARCH_H
#define TOSAC_LIB_REWRITE_SEARCH_SEARCH_H

#include "lib/Rewrite/OptionalRewrite.h"
#include "lib/Rewrite/Search/Workbench.h"
#include "lib/Target/Legality/Goal.h"

#include <map>

namespace tosac {

class Roofline;

/// One step of a chain, and why it was taken.
struct ChainLink {
  const RewriteInfo *rewrite;
  DecisionReason cause;
  int64_t count = 1;
};

class Search {
public:
  /// A step in one of its forms, with the best that can follow it.
  struct Move {
    const OptionalRewrite *step;
    unsigned form;
    /// Estimated, for the op and its epilogue.
    double cycles;
    int64_t ops;
    /// What moves are ranked by.
    double score;
  };

  /// The move that came nearest to being chosen, anywhere in a chain.
  struct RunnerUp {
    const RewriteInfo *chosen, *other;
    double moreCycles, moreScore;
  };

  struct Chain {
    std::vector<ChainLink> links;
    std::optional<RunnerUp> runnerUp;

    void consider(const Move &chosen, const Move &other);
  };

  struct Answer {
    /// The limit that `moves` mend or, if there are none, that no chain meets.
    std::optional<FailedLimit> limit;
    /// The op that breaks it, and why the last step that was tried declined.
    std::string op, excuse;
    /// Cheapest first.
    llvm::SmallVector<Move, 2> moves;
  };

  /// `steps` outlive the search. Those that are also `lastResorts` leave alone
  /// a piece that any unit takes. With `keepsAllOnUnits`, a chain that leaves
  /// the CPU an op counts as none.
  Search(const Profile &profile, llvm::ArrayRef<const OptionalRewrite *> steps,
         llvm::ArrayRef<const OptionalRewrite *> lastResorts,
         bool keepsAllOnUnits);

  /// Has no `limit` if `op` meets the goal as it is.
  const Answer &find(mlir::Operation *op, const Goal &goal);

  /// Applies `first` to `op` on `bench`, and then the best moves to each piece.
  /// Where the real weights rule them all out, it spoils the bench and fails
  /// with an `excuse`.
  mlir::LogicalResult apply(Workbench &bench, mlir::Operation *op,
                            const Goal &goal, const Move &first, Chain &chain,
                            std::string &excuse);

  /// The estimate of `op` and its epilogue as they are, on the moves' scale.
  double estimateUnchanged(mlir::Operation *op);

private:
  using Pieces = llvm::SmallVector<mlir::Operation *>;
  struct Price {
    double cycles = 0;
    int64_t ops = 0;
  };

  const Answer &solve(mlir::Operation *op, const Goal &goal,
                      llvm::ArrayRef<FailedLimit> obstacles, int depth);
  bool tryMoves(mlir::Operation *op, const Goal &goal, const FailedLimit &limit,
                int depth, Answer &answer);
  mlir::FailureOr<Pieces> takeStep(const OptionalRewrite &step, unsigned form,
                                   mlir::Operation *op, const Goal &goal,
                                   std::vector<ChainLink> *chain,
                                   std::string &excuse);
  std::optional<Price> price(const Workbench &bench, const Pieces &pieces,
                             const Goal &goal, int depth, Answer &answer);
  std::optional<double> estimate(llvm::ArrayRef<mlir::Operation *> ops,
                                 Roofline &roofline, bool mustBeOnUnits);

  const Profile &profile;
  llvm::SmallVector<const OptionalRewrite *> steps, lastResorts;
  bool keepsAllOnUnits;
  std::map<std::vector<const void *>, Answer> answers;
  /// Those that a bound cut short, which must not speak for a later op.
  std::vector<decltype(answers)::iterator> unfinished;
  int64_t budget = 0;
};

/// Whether the step says that it mends `limit` on the way to `goal`.
bool mends(const RewriteInfo &step, const FailedLimit &limit, const Goal &goal);

} // namespace tosac

#endif // TOSAC_LIB_REWRITE_SEARCH_SEARCH_H

"""Print the best of a few timings of AUROC and AUPR on saved arrays, by one library. Loading is not timed."""

import sys
import timeit

import numpy as np

library, repeats, truth, scores = sys.argv[1], int(sys.argv[2]), np.load(sys.argv[3]), np.load(sys.argv[4])

if library == "reportgen":
    from reportgen.metrics import score_binary

    def work():
        return score_binary(truth, scores, ["auroc", "aupr"])

elif library == "scors":
    import scors

    def work():
        return scors.roc_auc(truth, scores), scors.average_precision(truth, scores)

else:
    import rapidstats
    import rapidstats.metrics

    source = rapidstats.Bootstrap(1000) if library == "bootstrap" else rapidstats.metrics

    def work():
        return source.roc_auc(truth, scores), source.average_precision(truth, scores)


print(min(timeit.repeat(work, number=1, repeat=repeats)))

"""Run every benchmark, or those named, and print Markdown tables."""

import importlib
import os
import sys

from benchmarks.timing import print_row, table_head

# As in the app, and so that a ratio does not depend on how many cores happen to be free.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

NAMES = (
    *(
        "fits",
        "models",
        "mixtures",
        "curve",
        "regression",
        "subjects",
        "reading",
        "commands",
        "learning_rate",
    ),
    *("elicitation", "lessons", "scaling", "classroom", "matrix"),
)
if unknown := set(sys.argv[1:]) - set(NAMES):
    sys.exit(f"There is no benchmark {', '.join(sorted(unknown))}. Choose from: {', '.join(NAMES)}.")
shown = None
for name in sys.argv[1:] or NAMES:
    benchmark = importlib.import_module(f"benchmarks.{name}")
    if (titles := getattr(benchmark, "TITLES", ("Work", "Measured", "Target"))) != shown:
        print("\n" * bool(shown) + table_head(*(shown := titles)))
    for row in benchmark.run():
        print_row(*row)

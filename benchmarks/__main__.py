"""Run every benchmark, or those named, and print one Markdown table."""

import importlib
import os
import sys

# As in the app, and so that a ratio does not depend on how many cores happen to be free.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

NAMES = ("fits", "models", "reading", "commands", "learning_rate", "elicitation", "lessons")

if unknown := set(sys.argv[1:]) - set(NAMES):
    sys.exit(f"There is no benchmark {', '.join(sorted(unknown))}. Choose from: {', '.join(NAMES)}.")
print("| Work | Measured | Target |\n| --- | --- | --- |")
for name in sys.argv[1:] or NAMES:
    for row in importlib.import_module(f"benchmarks.{name}").run():
        print("| " + " | ".join(row) + " |", flush=True)

"""Run the benchmarks: `python -m tests.benchmarks [NAME | NAME.PART ...]`, all by default.

NAME is a `bench_NAME.py` in this folder, and PART one of the functions in its `PARTS`.
"""

import importlib
import sys
from pathlib import Path

names = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*"))
for request in sys.argv[1:] or names:
    name, _, wanted = request.partition(".")
    module = importlib.import_module(f"tests.benchmarks.bench_{name}")
    for part in [getattr(module, wanted)] if wanted else module.PARTS:
        print(f"\n## {name}.{part.__name__}: {part.__doc__}", flush=True)
        part()

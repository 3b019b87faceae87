"""Print the best of a few timings of loading one CSV file: bare, by pandas, or parsed and checked, by reportgen."""

import sys
import timeit

import pandas as pd

from reportgen.config.job import load_job
from reportgen.inputs.roles.opening import Files
from reportgen.parallel import unwatched
from reportgen.tasks.start import start_task

library, path = sys.argv[1:]
work = (lambda: pd.read_csv(path)) if library == "pandas" else (lambda: start_task(Files(load_job([path]), unwatched)))
print(min(timeit.repeat(work, number=1, repeat=15)))

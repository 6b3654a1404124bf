#!/bin/bash
#SBATCH --job-name=cohorts -c3 --mem=700M
# One table lacks a column. The pool ends its workers, and the plot then fails for want of input.
# outcome: failed
# cause: program-error
# says: KeyError
# says: age_at_onset
# says: summarise\.py
# never: --mem=
cat >summarise.py <<'END'
import multiprocessing, numpy, pandas

def mean_age(site):
    columns = ["AgeAtOnset" if site == 5 else "age_at_onset", "dose"]
    table = pandas.DataFrame(numpy.random.rand(500_000, 2), columns=columns)
    return table.sort_values("dose")["age_at_onset"].mean()

with multiprocessing.Pool(3) as pool:
    pandas.Series(pool.map(mean_age, range(8))).to_csv("means.csv")
END
python3 -c "import polars" 2>/dev/null || echo "no polars, using pandas"
python3 summarise.py
Rscript -e 'pdf("means.pdf"); plot(read.csv("means.csv"))'

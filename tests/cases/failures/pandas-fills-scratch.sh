#!/bin/bash
#SBATCH --job-name=export --mem=500M
# The output filesystem fills up while a table is written, and the script goes on.
# lab: truncate -s 12M disk && mkfs.ext4 -q disk && mkdir project && mount -o loop disk project && chmod 1777 project
# outcome: failed
# cause: disk-full
# says: project/
# says: tracks_\d\.csv
# never: --mem=
cat >export_tracks.py <<'END'
import numpy, pandas
for day in range(8):
    tracks = pandas.DataFrame(numpy.random.rand(40_000, 5), columns=list("xyzuv"))
    tracks.to_csv(f"project/tracks_{day}.csv")
    print("wrote day", day, flush=True)
END
python3 export_tracks.py
du -sh project/*.csv
echo "done"

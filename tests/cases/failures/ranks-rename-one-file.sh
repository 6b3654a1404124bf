#!/bin/bash
#SBATCH --job-name=save -n2 --mem=400M
# Both tasks write the same temporary file and rename it. The slower one finds it gone.
# outcome: failed
# cause: unlink-race
# says: state\.json\.tmp
cat >save_state.py <<'END'
import json, os, time
rank = int(os.environ["SLURM_PROCID"])
with open("state.json.tmp", "w") as out:
    json.dump({"epoch": 1}, out)
    time.sleep(1.5 + 1.5 * rank)
os.replace("state.json.tmp", "state.json")
END
srun python3 save_state.py

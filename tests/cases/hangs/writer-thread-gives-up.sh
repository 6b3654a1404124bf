#!/bin/bash
#SBATCH --mem=150M -p spare
# The writer thread reports that it cannot open its file and returns, so the main thread blocks on a full queue.
# cancel: hung
# outcome: cancelled
# cause: hang
# says: frames/traj\.xyz
cat > md.py <<'END'
import logging, queue, threading
frames = queue.Queue(maxsize=8)
def writer():
    try:
        with open("frames/traj.xyz", "w") as out:
            for frame in iter(frames.get, None):
                out.write(frame)
    except OSError as e:
        logging.error("cannot write the trajectory: %s", e)
threading.Thread(target=writer).start()
for step in range(1000):
    frames.put(f"1\nstep {step}\nAr 0 0 {step * 0.01}\n")
frames.put(None)
END
srun python3 md.py

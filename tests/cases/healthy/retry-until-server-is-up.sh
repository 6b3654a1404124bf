#!/bin/bash
#SBATCH --job-name=lookup --mem=400M -c2
# The client dies on a refused connection until the job's own server is up. Then it works, and the server is stopped.
# outcome: completed
# cause: none
seq 200000 >catalogue.txt
cat >crossmatch.py <<'END'
from urllib.request import ProxyHandler, build_opener
ids = build_opener(ProxyHandler({})).open("http://127.0.0.1:8765/catalogue.txt").read().split()
print(sum(int(n) ** 2 % 7 for _ in range(10) for n in ids))
END
(sleep 2; exec python3 -m http.server --bind 127.0.0.1 8765) &
server=$!
trap 'kill "$server"' EXIT
for attempt in 1 2 3 4 5 6 7 8; do
	python3 crossmatch.py && exit 0
	echo "attempt $attempt failed, trying again" >&2
	sleep 1
done
exit 1

#!/bin/bash
#SBATCH --mem=150M
# The parameter server dies of a KeyError at its start, and the script keeps waiting for its port to open.
# cancel: hung
# outcome: failed
# cause: program-error
# says: KeyError
# says: idle
port=$((20000 + 10 * SLURM_JOB_ID))
echo '{"learning_rate": 0.01}' > config.json
cat > server.py <<'END'
import http.server, json, sys
rate = json.load(open("config.json"))["lr"]
http.server.HTTPServer(("127.0.0.1", int(sys.argv[1])), http.server.SimpleHTTPRequestHandler).serve_forever()
END
python3 server.py "$port" &
server=$!
until curl -s --noproxy '*' -o /dev/null "http://127.0.0.1:$port/"; do
    sleep 5
done
echo "the server is up"
kill "$server"

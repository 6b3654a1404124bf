#!/bin/bash
#SBATCH --mem=100M -p spare
# A server outside the job sends a byte every 3 s. The program uses no CPU and writes nothing.
# lab: python3 -c 'import socket, time; c, _ = socket.create_server(("", 19999)).accept(); [c.send(b"x") and time.sleep(3) for _ in range(99)]' 2>/dev/null &
# cancel: 45
# outcome: cancelled
# cause: none
# says: still working
python3 - <<'END'
import socket
connection = socket.create_connection(("node1", 19999), timeout=600)
data = b""
while piece := connection.recv(4096):
    data += piece
END

#!/bin/bash
#SBATCH --mem=900M
# Long type names make the stack trace longer than what is kept.
# outcome: failed
# cause: program-error
# says: negative pressure
cat >flow.jl <<'END'
step(state, n) = n == 0 ? error("negative pressure") : step((state, Dict(n => [1.0])), n - 1)
step(1, 25)
END
julia --startup-file=no flow.jl

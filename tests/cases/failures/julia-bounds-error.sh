#!/bin/bash
#SBATCH --job-name=heat --mem=900M
# A stencil reads one cell past the end of the grid, and the script goes on to its last line.
# outcome: failed
# cause: program-error
# says: BoundsError
# says: heat\.jl
# never: --mem=
cat >heat.jl <<'END'
function diffuse!(u, last)
    for i in 2:last
        u[i] += 0.1 * (u[i-1] - 2u[i] + u[i+1])
    end
end
u = rand(5000)
@info "warming up" cells = length(u)
foreach(_ -> diffuse!(u, length(u) - 1), 1:20_000)
diffuse!(u, length(u))
println(sum(u))
END
echo "started on $(hostname)"
julia --startup-file=no heat.jl
echo "done"

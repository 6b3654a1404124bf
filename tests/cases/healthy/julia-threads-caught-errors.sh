#!/bin/bash
#SBATCH --job-name=sweep -c2 --mem=900M
# Julia's threads stop for garbage collection by a handled SIGSEGV. Bad parameters are logged and skipped.
# outcome: completed
# cause: none
cat >sweep.jl <<'END'
rate(p) = sum(sum(sqrt(p) .* rand(2000)) for _ in 1:15_000)
params = [4.0, -1.0, 9.0, 2.0, -3.0, 7.0, 1.0, 5.0]
results = fill(NaN, length(params))
Threads.@threads for i in eachindex(params)
    try
        results[i] = rate(params[i])
    catch e
        println(stderr, "ERROR: skipping point $i: ", sprint(showerror, e))
    end
end
println(count(!isnan, results), " points finished")
END
julia --startup-file=no -e 'using CUDA' || echo "no CUDA.jl, running on the CPU"
julia --startup-file=no --heap-size-hint=400M -t "$SLURM_CPUS_PER_TASK" sweep.jl

# not_shared.jl srun|local [pids]
# By default a SharedArray leaves out workers that srun started, even on the master's node, and
# they throw a BoundsError. Local workers get it, and so do those that are named in `pids`.
include("srun_manager.jl")
addprocs(ARGS[1] == "srun" ? StepManager(2) : 2)
@everywhere using SharedArrays

owners = "pids" in ARGS ? SharedVector{Int}(nworkers(); pids=workers()) : SharedVector{Int}(nworkers())
for (slot, worker) in enumerate(workers())
    remotecall_fetch((array, index) -> array[index] = myid(), worker, owners, slot)
end
@assert owners == workers()

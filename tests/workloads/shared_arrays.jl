# A few SharedArrays that two workers fill, and that are then collected.
using Distributed
addprocs(2)
@everywhere using SharedArrays

for n in (10, 100_000, 1_000_000)
    values = SharedArray{Float64}(n)
    @sync @distributed for i in 1:n
        values[i] = i
    end
    finalize(values)
    @everywhere GC.gc()
end

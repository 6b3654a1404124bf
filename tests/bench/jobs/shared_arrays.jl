# SPDX-License-Identifier: GPL-2.0-only
# shared_arrays.jl COUNT: two workers fill that many SharedArrays, after one that compiles the code.
using Distributed
addprocs(2)
@everywhere using SharedArrays

function fill_arrays(count)
    for _ in 1:count
        values = SharedArray{Float64}(2^20)
        @sync @distributed for i in eachindex(values)
            values[i] = i
        end
        finalize(values)
        @everywhere GC.gc(false)
    end
end

fill_arrays(1)
println("seconds=", @elapsed fill_arrays(parse(Int, ARGS[1])))

# A cluster manager whose workers are the tasks of one job step.
using Distributed

struct StepManager <: ClusterManager
    tasks::Int
end

function Distributed.launch(manager::StepManager, options::Dict, configs::Array, added::Condition)
    step = open(`srun --ntasks=$(manager.tasks) $(options[:exename]) --worker`, "r+")
    # srun copies its input to every task.
    println(step, cluster_cookie())
    for announcement in Iterators.take(eachline(step), manager.tasks)
        port, host = split(chopprefix(announcement, "julia_worker:"), '#')
        worker = WorkerConfig()
        worker.host = host
        worker.port = parse(Int, port)
        worker.userdata = step
        push!(configs, worker)
    end
    notify(added)
end

function Distributed.manage(::StepManager, id::Integer, ::WorkerConfig, operation::Symbol) end

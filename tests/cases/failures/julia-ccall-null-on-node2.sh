#!/bin/bash
#SBATCH --job-name=forces -p both -N2 --ntasks-per-node=1 --mem=480M
# The second task passes a null pointer to a C library. Julia catches the signal to print a trace.
# outcome: failed
# cause: crash
# says: SIGSEGV
# says: libforces\.so
# says: pair_energy
# says: node2
# never: --mem=
cat >forces.c <<'END'
double pair_energy(const double *r, long n)
{
	double sum = 0;
	for (long i = 0; i < n; i++)
		sum += 1 / r[i];
	return sum;
}
END
gcc -g -shared -fPIC forces.c -o libforces.so
cat >md.jl <<'END'
r = ENV["SLURM_PROCID"] == "0" ? rand(1000) : C_NULL
println(ccall((:pair_energy, "./libforces.so"), Cdouble, (Ptr{Cdouble}, Clong), r, 1000))
END
srun julia --startup-file=no md.jl 2>&1 | tee md.log | grep -i 'signal\|pair_energy\|srun'
echo "done"

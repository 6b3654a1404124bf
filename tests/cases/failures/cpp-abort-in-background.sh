#!/bin/bash
#SBATCH --job-name=replicas --mem=500M -c3
# One of three background replicas aborts on an uncaught exception. A bare wait hides it.
# outcome: failed
# cause: crash
# says: SIGABRT
# says: out_of_range|_M_range_check
# never: --mem=
cat >anneal.cpp <<'END'
#include <cmath>
#include <iostream>
#include <string>
#include <vector>
int main(int, char **argv)
{
	std::vector<double> acceptance(3);
	double energy = 0;
	for (long step = 1; step < 60000000; step++)
		energy += std::sin(step);
	acceptance.at(std::stoi(argv[1])) = energy;
	std::cout << energy << '\n';
}
END
g++ -g -O1 anneal.cpp -o anneal
for replica in 1 2 3; do
	./anneal "$replica" >"replica$replica.out" 2>"replica$replica.err" &
done
wait
cat replica?.out >energies.txt

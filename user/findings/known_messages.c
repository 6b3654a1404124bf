// SPDX-License-Identifier: GPL-2.0-only
#include "findings/known_messages.h"

#include "findings/patterns.h"

#include <errno.h>
#include <stddef.h>

/* The first that matches counts. */
static const struct known_message messages[] = {
	{"CUDA out of memory|CUDA error: out of memory|CUDA_ERROR_OUT_OF_MEMORY|"
	 "cudaErrorMemoryAllocation|CUBLAS_STATUS_ALLOC_FAILED|HIP out of memory|"
	 "OOM when allocating tensor|Out of GPU memory|cuda.OutOfMemoryError",
	 .advice =
		 "The GPU's own memory ran out, which more memory for the job will not change. Use "
		 "a smaller batch or model, or ask for a GPU with more memory."},
	{"no CUDA-capable device|No CUDA GPUs are available|Found no NVIDIA driver|"
	 "CUDA_ERROR_NO_DEVICE|not compiled with CUDA",
	 .advice = "The program found no GPU. Ask for one, as with `--gpus=1`, and use a build of "
		   "the program that supports it."},
	{"no kernel image is available|CUDA driver version is insufficient|NVIDIA driver on your "
	 "system is too old",
	 .advice = "The program was built for another GPU or a newer driver than this node has. "
		   "Use a build for this GPU, or ask for another type."},
	{"collective operation timeout|NCCL timeout|NCCL operation timed out",
	 .advice = "This rank waited too long for the others. One of them is slow or stuck, or the "
		   "ranks do not make the same calls. Set `NCCL_DEBUG=INFO`, and check that every "
		   "rank gets the same number of batches."},
	{"Java heap space|GC overhead limit exceeded",
	 .advice = "Java reached its own limit, not the job's. Raise it with `-Xmx`, and keep it "
		   "about a fifth below the job's memory."},
	{"KilledWorker", MEANS_CHILD_KILLED,
	 .advice = "Dask kills a worker that passes its `memory_limit`, which may be far below the "
		   "job's memory. Raise that, use fewer workers, or use smaller chunks."},

	{"error while loading shared libraries|symbol lookup error", MEANS_CANNOT_START,
	 .advice =
		 "Load the modules that the program was built with, or add the library's directory "
		 "to `LD_LIBRARY_PATH`. `ldd` on the program lists what is missing."},
	{"version `GLIBC_", MEANS_CANNOT_START,
	 .advice =
		 "It was built on a newer system than this node's. Build it on the cluster, or run "
		 "it in a container. Do not try to replace the C library."},
	{"version `GLIBCXX_|version `CXXABI_|version `GFORTRAN_", MEANS_CANNOT_START,
	 .advice =
		 "It needs the libraries of a newer compiler. Load the module of the compiler that "
		 "built it."},
	{"bad interpreter|required file not found|^/usr/bin/env: ", MEANS_CANNOT_START,
	 .advice = "The interpreter in that file's first line (#!) is not on this node. Correct "
		   "that line. If the file was written on Windows, run `dos2unix` on it."},
	{"Exec format error|cannot execute binary file", MEANS_CANNOT_START,
	 .advice = "It was built for another kind of machine, or is no program. Build it on the "
		   "cluster."},
	{"command not found|execve(): |execvp error|failed to run command|unable to find the "
	 "specified "
	 "executable|could not access",
	 MEANS_CANNOT_START,
	 .advice = "Check the name and the path, and that the file may be run (`chmod +x`). If it "
		   "comes from a module or an environment, load that in the job's script."},

	{"cannot open shared object file",
	 .advice = "A library is missing. Load the module that has it, or add its directory to "
		   "`LD_LIBRARY_PATH`."},
	{"No module named",
	 .advice = "This Python does not have that module. Activate your environment in the job's "
		   "script, or install the module for this Python."},
	{"there is no package called",
	 .advice = "This R does not have that package. Install it with the same version of R, and "
		   "check `R_LIBS_USER`."},
	{"not found in current path|is required but does not seem to be installed",
	 .advice =
		 "This Julia project does not have that package. Start Julia with `--project`, and "
		 "run `Pkg.instantiate()` once on a login node."},
	{"in @INC",
	 .advice = "This Perl does not have that module. Install it, or set `PERL5LIB`."},
	{"ClassNotFoundException|NoClassDefFoundError|Could not find or load main class",
	 .advice = "Java did not find that class. Check the class path (`-cp`)."},
	{"UnsupportedClassVersionError",
	 .advice = "The program needs a newer Java. Load the module of one."},
	{"Name or service not known|failure in name resolution|Could not resolve host|"
	 "UnknownHostException|unable to resolve host|getaddrinfo|DNSError",
	 .advice =
		 "The host's name could not be looked up. Check its spelling. Compute nodes often "
		 "cannot reach the internet, so download on a login node first."},
	{"not enough slots|More processors requested than permitted|Unable to create step",
	 .advice = "The launcher was asked for more than the job has. Make its options agree with "
		   "the #SBATCH lines."},
	{"srun: First task exited",
	 .advice = "One task ended, and srun stopped the others after its `--wait`. If tasks may "
		   "end at different times, use `--wait=0`."},
	{"RecursionError|StackOverflowError|C stack usage|infinite recursion",
	 .advice = "A function called itself too many times. Look for a recursion that does not "
		   "end."},
	{"unable to lock file",
	 .advice =
		 "Another process has that HDF5 file open, or the filesystem has no locks. If only "
		 "one process writes to it, set `HDF5_USE_FILE_LOCKING=FALSE`."},
	{"cannot connect to X server|couldn't connect to display|no display name|unable to open "
	 "connection to X11",
	 .advice = "A job has no screen. Write pictures to files; for Matplotlib, set "
		   "`MPLBACKEND=Agg`."},

	{"Too many open files|received 0 items of ancdata", .error = EMFILE,
	 .advice = "Close files when they are no longer needed, or raise the limit with `ulimit -n "
		   "hard`."},
	{"can't start new thread|unable to create native thread|unable to create new native thread|"
	 "thread creation failed|pthread_create|failed to spawn thread|cannot fork|can't fork",
	 .error = EAGAIN, .advice = "Start fewer threads or processes at once."},
	{"MemoryError|bad_alloc|cannot allocate|unable to allocate|can't allocate|failed to "
	 "allocate|"
	 "out of memory|Error allocating|memory exhausted|memory allocation|malloc failed",
	 .error = ENOMEM,
	 .advice =
		 "The program was refused memory, but not by the job's limit, which kills instead. "
		 "Check that the size is what you meant, and check `ulimit -v`."},
	{"No space left on device|Disk quota exceeded",
	 .advice = "Delete files on that filesystem, or write to one with more room."},

	{"by peer|Broken pipe|BrokenPipeError|BrokenProcessPool|exited unexpectedly|is killed by "
	 "signal|"
	 "ChildFailedError|ProcessExitedException|TerminatedWorkerError|CalledProcessError|"
	 "returned non-zero exit status|ProcessFailedException|error reading from connection|"
	 "remote process exited|Socket closed|Connection reset|EOFError: read end of file",
	 .meaning = MEANS_PEER_FAILED},

	{"timed out|timeout", .error = ETIMEDOUT},
	{"No such file or directory|FileNotFound|NoSuchFile|does not exist|cannot open",
	 MEANS_MISSING_FILE,
	 .advice = "Check the name, and that the file is there when the job runs. A job starts in "
		   "the directory from which it was submitted."},
	{.patterns = NULL},
};

const struct known_message *known_message_of(const char *words)
{
	const struct known_message *message = messages;

	while (message->patterns && !has_any(words, message->patterns))
		message++;
	return message;
}

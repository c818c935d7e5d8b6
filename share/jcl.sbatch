#!/bin/bash
# Runs a program on a grid of all the nodes that Slurm grants:
#     sbatch --nodes=4 jcl.sbatch ./my-program ARGUMENTS
# Ask for GPUs as your cluster does, such as with --gres=gpu:2. `jcl` must be in PATH, at one place on all nodes.
#SBATCH --job-name=jcl
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
#SBATCH --time=00:30:00
# Without this, Slurm ends the whole job when one node fails.
#SBATCH --no-kill

# The program runs once, here. For one that every node should run, see "Replicated programs" in the manual:
#     exec jcl launch --mpi "$SLURM_JOB_NUM_NODES" --replicated -- "$@"
exec jcl launch --slurm -- "$@"

#!/usr/bin/env bash
# One task of the array that `submit` starts: shard.sbatch FOLDER SHARDS (run | ab) ARG...
# It takes the whole node, since a neighbour's work would show in the times.
#SBATCH --job-name=slowdiff
#SBATCH --nodes=1
#SBATCH --exclusive
set -euo pipefail

folder=$1 count=$2 command=$3
shift 3
index=$SLURM_ARRAY_TASK_ID
exec "$SLOWDIFF" "$command" --shard "$index/$count" -o "$folder/$index.json" "$@"

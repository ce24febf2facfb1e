#!/bin/sh
# Workers as an array job. Submit it with BATCH_COORDINATOR set, and the path of worker.key as its argument.
#SBATCH --job-name=batchyard
#SBATCH --array=1-4
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=2
#SBATCH --time=04:00:00
#SBATCH --output=batchyard-%A-%a.log
# Ten minutes before the time is up, the worker alone gets SIGTERM, and drains.
#SBATCH --signal=B:TERM@600

exec batch-worker \
    --key "${1:?give the path of worker.key}" \
    --name "slurm-${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}-${SLURM_ARRAY_TASK_ID:-0}" \
    --slots "${SLURM_CPUS_PER_TASK:-1}" \
    --idle-exit "${BATCH_IDLE_EXIT:-60s}"

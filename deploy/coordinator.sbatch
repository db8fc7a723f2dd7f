#!/usr/bin/env bash
# Runs the coordinator as a Slurm job, where login nodes allow no lasting
# process. Submit it from the folder with site.toml, with reprofarm on PATH:
#
#   sbatch --partition=cpu coordinator.sbatch                               # serve
#   sbatch --partition=cpu coordinator.sbatch run --site site.toml tests/   # one campaign
#
# Jobs of one name run one after another, so a second one takes over at the
# first one's time limit. Give each state folder its own --job-name.
#SBATCH --job-name=reprofarm-coordinator
#SBATCH --dependency=singleton
#SBATCH --time=2-0
#SBATCH --nodes=1
#SBATCH --cpus-per-task=2
#SBATCH --mem=2G
#SBATCH --output=%x-%j.log
# SIGTERM comes two minutes early, which leaves time to cancel the pilots.
#SBATCH --signal=B:TERM@120
set -euo pipefail

(($# > 0)) || set -- serve --site site.toml
exec reprofarm "$@"

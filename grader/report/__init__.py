"""Every output, rendered from Result and from nothing else."""

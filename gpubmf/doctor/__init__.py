"""What `gpubmf doctor` finds out: the machine, the kernels' checks, and times on each device."""

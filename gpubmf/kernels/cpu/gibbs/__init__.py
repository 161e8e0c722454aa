"""The resample kernels: for short lines, for long ones, and for listed cells."""

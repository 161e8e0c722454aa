from gpubmf.kernels.cuda.chains import accept, appraise, relatives
from gpubmf.kernels.cuda.descent import descend
from gpubmf.kernels.cuda.gibbs import resample
from gpubmf.kernels.cuda.refit import refit

__all__ = ["accept", "appraise", "descend", "refit", "relatives", "resample"]

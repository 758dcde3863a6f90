from . import datasets as datasets
from . import get as get
from . import io as io
from . import pl as pl
from . import pp as pp
from . import tl as tl
from .monet.estimator import Monet as Monet
from .monti.decomposition import nonnegative_cp as nonnegative_cp
from .monti.estimator import Monti as Monti
from .report.page import write_report as write_report
from .report.workbook import write_workbook as write_workbook

__version__: str

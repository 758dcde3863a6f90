from ._bundled import digits as digits
from ._bundled import miniacc as miniacc
from ._cells import simulated_cells as simulated_cells
from ._cells import simulated_donors as simulated_donors
from ._cells import simulated_multiome as simulated_multiome
from ._simulations import simulated_nested_modules as simulated_nested_modules
from ._simulations import simulated_partial_modules as simulated_partial_modules

from ._atomic import atomic_write as atomic_write
from ._atomic import require_writable as require_writable
from ._cohort import read_omics as read_omics
from ._gene_lists import read_gene_map as read_gene_map
from ._gene_lists import read_gmt as read_gmt
from ._h5mu import read_h5mu as read_h5mu
from ._writers import write_h5mu as write_h5mu
from ._writers import write_table as write_table

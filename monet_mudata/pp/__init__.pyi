from ._gene_tensor import gene_tensor as gene_tensor
from ._promoters import promoter_map as promoter_map

"""Find and explain groups of samples in multi-omic data: MONET and MONTI on MuData."""

import lazy_loader

__version__ = "0.2.0"

# Names load on first use, so that importing the package and `--help` cost nothing.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

"""TCGA's barcodes: whose sample it is, and of which tissue."""

import re

import numpy as np
import pandas as pd

BARCODE = re.compile(r"TCGA[-._](\w\w)[-._]([A-Z\d]{4})(?:[-._](\d\d).*)?", re.IGNORECASE)
# Normal tissue and controls. Lower sample types are tumours; higher ones relapses, cell lines and xenografts.
NORMAL_TYPES = range(10, 30)


def patient_of(name: str) -> str:
    """TCGA-A1-A0SB for any barcode of that patient, however spelt. Other names stay."""
    barcode = BARCODE.fullmatch(name)
    return f"TCGA-{barcode[1]}-{barcode[2]}".upper() if barcode else name


def tissue_of(name: str) -> str:
    """TCGA-A1-A0SB-01 for any barcode of that tumour."""
    barcode = BARCODE.fullmatch(name)
    return f"{patient_of(name)}-{barcode[3]}" if barcode and barcode[3] else patient_of(name)


def is_normal(name: str) -> bool:
    barcode = BARCODE.fullmatch(name)
    return bool(barcode and barcode[3] and int(barcode[3]) in NORMAL_TYPES)


def are_normal(names: pd.Index) -> np.ndarray:
    # The prefix spares a million cells the pattern.
    found = np.isin(names.to_numpy(dtype=object).astype("U4"), ["TCGA", "Tcga", "tcga"])
    found[found] = [is_normal(name) for name in names[found]]
    return found

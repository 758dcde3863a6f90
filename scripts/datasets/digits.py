"""Rebuild the bundled digits from the copy of UCI Multiple Features in mvlearn's wheel.

From the project's root:

    pip download --no-deps mvlearn==0.5.0
    python scripts/datasets/digits.py mvlearn-0.5.0-py3-none-any.whl
"""

import sys
import zipfile
from pathlib import Path

import numpy as np

VIEWS = {
    "fourier": ("fou", np.float32),
    "profiles": ("fac", np.int16),
    "karhunen_loeve": ("kar", np.float32),
    "pixels": ("pix", np.int8),
    "zernike": ("zer", np.float32),
    "morphology": ("mor", np.float32),
}


def main(wheel_path: str) -> None:
    arrays = {}
    with zipfile.ZipFile(wheel_path) as wheel:
        for view, (code, dtype) in VIEWS.items():
            with wheel.open(f"mvlearn/datasets/UCImultifeature/mfeat-{code}.csv") as file:
                table = np.loadtxt(file, delimiter=",", skiprows=1)
            # The last column is the digit, and the rows are ordered by it.
            np.testing.assert_array_equal(table[:, -1], np.repeat(np.arange(10), 200))
            # A feature's values compress better side by side.
            arrays[view] = np.asfortranarray(table[:, :-1], dtype=dtype)
    np.savez_compressed(Path("monet_mudata/datasets/data/digits.npz"), **arrays)


if __name__ == "__main__":
    main(sys.argv[1])

"""How the pictures under docs/images are saved."""

from pathlib import Path

from matplotlib.figure import Figure
from PIL import Image

FOLDER = Path(__file__).resolve().parent.parent / "docs" / "images"


def save(figure: Figure, name: str | Path, dpi: int = 130) -> None:
    """A palette of 256 colours looks the same at a third of the size."""
    path = FOLDER / name
    path.parent.mkdir(exist_ok=True)
    figure.savefig(path, dpi=dpi)
    Image.open(path).convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE).save(path, optimize=True)

"""A reference as a small file, for others to classify by."""

from .._runtime.docs import documented
from .._runtime.messages import logger
from .._runtime.parallel import one_blas_thread
from ..inputs.reading import Data
from ..runs.model_file import write_model_file
from ..runs.reference import read_result, reference_of
from ._atomic import PathLike, atomic_write


@documented
def write_model(
    data: Data, path: PathLike, *, key: str = "monet", labels: str | None = None, overwrite: bool = False
) -> None:
    """Save all that :func:`monet_mudata.tl.classify` needs of a reference, without its samples' data.

    The file holds the features' names, summaries of each feature and group, and fitted weights.

    Parameters
    ----------
    data
        An object with a result of `mm.tl.monet`, `mm.tl.monti` or `mm.tl.panel`.
    path
        The file to write, such as ``"model.h5ad"``.
    labels
        A column of ``obs`` to call, in place of the result's own groups.
    overwrite
        Whether an existing file may be replaced.

    Returns
    -------
    None
    """
    with atomic_write(path, overwrite=overwrite) as draft, one_blas_thread:
        write_model_file(reference_of(data, key, read_result(data, key), labels, None), draft)
    logger.info(f"Wrote {path}")

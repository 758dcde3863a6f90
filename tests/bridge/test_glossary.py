import pytest

from monet_mudata.bridge.glossary import with_r_names


@pytest.mark.parametrize(
    ("message", "added"),
    [
        ("No uns['a']. Run mm.tl.monti_cv.", "uns is metadata; mm.tl.monti_cv is crossValidateMONTI()"),
        ("Leave it out with `mods`, or set min_size=3.", "mods is experiments; min_size is minSize"),
        ("pass use_rep={'rna': 'X_pca'}.", "use_rep is dimred; X_pca is PCA"),
        ("There is no 'n_genes' in the obs table", "obs is colData"),
    ],
)
def test_a_message_is_followed_by_the_names_in_r(message, added):
    assert with_r_names(message) == f"{message}\nIn R, {added}."


def test_a_message_without_python_names_is_unchanged():
    message = "2 modules (1 on n_rna + min_max); raise `tol`."
    assert with_r_names(message) == message

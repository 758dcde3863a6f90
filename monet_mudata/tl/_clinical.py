"""Clinical columns and mutations against groups."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from .. import results
from .._runtime.docs import documented
from .._runtime.messages import examples, logger, progress
from .._runtime.options import as_list
from .._runtime.seeds import Seed, as_seed
from ..inputs.donors import SampleKey
from ..inputs.mutations import Mutations
from ..inputs.reading import Data, read_variables
from ..results.groupings import compared_groups
from ..runs.design import donor_finder
from ..stats.association import association_test
from ..stats.characteristics import describe_by_group
from ..stats.design import Layout, as_term, has_terms
from ..stats.numerals import ALPHA
from ..stats.permutation import benjamini_hochberg


@documented
def clinical(
    data: Data,
    groupby: str = "monet",
    *,
    columns: str | Sequence[str] | None = None,
    categorical: str | Sequence[str] | None = None,
    mutations: str | None = None,
    min_mutated: int = 3,
    given_burden: bool = True,
    covariates: str | Sequence[str] | None = None,
    sample_key: SampleKey = None,
    n_permutations: int | None = None,
    rng: Seed = 0,
    key_added: str | None = None,
    copy: bool = False,
) -> Data | None:
    """Test whether clinical columns and mutations differ between groups.

    Labels get a chi-square test and numbers a Kruskal-Wallis test, both by permutation: over all
    groups, and for each group against the rest. Benjamini and Hochberg's correction is applied to
    the columns and to the mutations separately. Samples without a group or a value are left out.
    With donors, each counts once, and it is they that are permuted. Given covariates or the mutation burden,
    a variable of two values gets the score test of logistic regression, and others have residuals permuted.

    Parameters
    ----------
    columns
        The `obs` columns to test.
    categorical
        Those of `columns` and `covariates` whose numbers are labels, not amounts.
    mutations
        The name of an omic that holds 0 for no mutation, and 1 or a count for a mutation.
    min_mutated
        Genes mutated in fewer grouped samples are not tested.
    given_burden
        Whether to test each gene given the log of the number of other genes that a sample has mutated.
    covariates
        `obs` columns to adjust for, numbers or labels. None is adjusted for itself.
    n_permutations
        The most permutations to draw for a variable; by default 100,000, more for very many tests and
        fewer above about 5,000 samples. Drawing stops sooner once the p-values are precise.
    key_added
        The key in `uns`; by default `"<groupby>_clinical"`.

    Returns
    -------
    The copy if `copy`, else None. Writes `uns[key_added]`, with the tables `"overall"` and `"groups"`
    (see `mm.get.clinical`) and `"characteristics"` (`mm.get.characteristics`).
    """
    key = results.Clinical.key_for(groupby, key_added)
    data = results.claim(data, key, results.Clinical, copy=copy)
    seed, columns, categorical = as_seed(rng), as_list(columns), as_list(categorical)
    if not columns and mutations is None:
        raise ValueError("Name the `columns` of obs to test, or an omic of `mutations`.")
    groups = compared_groups(data, groupby)
    finder = donor_finder(data, sample_key, groupby)
    covariates = as_list(covariates)
    terms = {str(each.name): as_term(each) for each in read_variables(data, covariates, categorical)}
    complete = has_terms(terms, groups.notna().to_numpy())
    if terms and complete.any():  # refuses a covariate that the groups cannot be told from
        Layout(groups.cat.codes.to_numpy(int), terms)[np.flatnonzero(complete)].estimable()
    families = [("obs", read_variables(data, columns, categorical))]
    if mutations is not None:
        omic = Mutations(data, mutations)
        burden = omic.burden()
        if flags := omic.flags(np.flatnonzero(omic.counts(groups.notna().to_numpy()) >= min_mutated)):
            families += [(mutations, flags), (mutations, [burden])]
        else:
            too_rare = (
                f"No feature of omic {mutations!r} is mutated in {min_mutated} samples (`min_mutated`)."
            )
            if not columns:
                raise ValueError(too_rare)
            logger.warning(too_rare)

    overall: list[pd.DataFrame] = []
    per_group: list[pd.DataFrame] = []
    described: list[pd.DataFrame] = []
    for source, variables in families:
        if not variables:
            continue
        n_tests = len(variables) * len(groups.cat.categories)
        tests = []
        for values in progress(variables, "Clinical tests"):
            donors = finder.donors_for(values, groups)
            column, codes = (donors.column, donors.codes) if donors else ("", None)
            given = [term.toarray() for name, term in terms.items() if source != "obs" or name != values.name]
            if given_burden and source != "obs" and values is not burden:
                given.append(np.log1p((burden - (values == "1")).to_numpy())[:, None])
            adjustments = np.where(complete[:, None], np.hstack(given), np.nan) if given else None
            # Each variable starts from the seed, so that its permutations do not depend on the others.
            test = association_test(
                values, groups, n_permutations, n_tests, np.random.default_rng(seed), codes, adjustments
            )
            tests.append(test.assign(sample_key=column))
            # What varies within a donor can only be described sample by sample.
            by_donor = donors is not None and donors.distinct(values).max() <= 1
            rows = describe_by_group(values, groups, codes if by_donor else None)
            about = {
                "variable": str(values.name),
                "source": source,
                "unit": "donor" if by_donor else "sample",
            }
            described.append(pd.DataFrame(about, rows.index).join(rows))
        table = pd.concat(
            tests, keys=[(str(v.name), source) for v in variables], names=["variable", "source"]
        )
        table = table.reset_index(["variable", "source"])
        for tables, rows in ((overall, table[table.index == 0]), (per_group, table[table.index > 0])):
            tables.append(rows.assign(q_value=benjamini_hochberg(rows["p_value"])))
    summary = pd.concat(overall).drop(columns=["group", "level", "in_group", "in_rest"])
    params = {
        "groupby": groupby,
        "columns": columns,
        "categorical": categorical,
        "mutations": mutations,
        "min_mutated": min_mutated,
        "given_burden": given_burden if mutations else None,
        "covariates": covariates,
        "sample_key": sample_key,
        "n_permutations": n_permutations,
        "rng": seed,
    }
    record = results.Clinical(
        overall=summary,
        groups=pd.concat(per_group),
        characteristics=pd.concat(described),
        params=params,
    )
    results.write(data, key, record)
    logger.info(
        f"{(summary['q_value'] <= ALPHA).sum()} of {summary['p_value'].count()} testable variables "
        f"differ between the groups at q ≤ {ALPHA}."
        + f" Adjusted for {examples(covariates, 10)}, which {complete.sum():,} samples have."
        * bool(covariates)
    )
    return data if copy else None

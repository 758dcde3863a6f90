"""Draw the figures that explain the methods into docs/images/methods: all, or those that are named."""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from mudata import MuData
from pictures import save
from sklearn.cross_decomposition import CCA
from sklearn.decomposition import PCA

import monet_mudata as mm
from monet_mudata.groups.discriminant import fit_each, members_of, score_each
from monet_mudata.groups.splits import measure_splits
from monet_mudata.io.assembly import assemble, named_omic
from monet_mudata.omics.components import noise_edge
from monet_mudata.omics.reduction import fit_components
from monet_mudata.omics.space import Space
from monet_mudata.weighting.adaptive import Adaptive
from monet_mudata.weighting.agreement import agreement_p_value
from monet_mudata.weighting.clusters import RESOLUTION, Clustering, is_real
from monet_mudata.weighting.communities import find_communities

COLOURS = np.array(["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"])
TYPES = np.repeat(range(4), [70, 50, 40, 30])  # by falling size, so that they become M1 to M4
NAMES = [f"patient{number:03}" for number in range(len(TYPES))]
SWAPPED, OUTLIER = 10, 20


def omic(types: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return rng.normal(scale=0.5, size=(types.max() + 1, 200))[types] + rng.normal(size=(len(types), 200))


def cohort() -> dict[str, np.ndarray]:
    """RNA cannot part types 3 and 4, nor protein 1 and 2. The miRNA rows are shuffled."""
    rng = np.random.default_rng(0)
    rna, protein = omic(np.minimum(TYPES, 2), rng), omic(np.maximum(TYPES, 1), rng)
    protein[SWAPPED] = protein[TYPES == 2].mean(axis=0) + rng.normal(size=200)
    rna[OUTLIER], protein[OUTLIER] = rng.normal(scale=3, size=(2, 200))
    return {"RNA": rna, "protein": protein, "miRNA": rng.permutation(omic(TYPES, rng))}


def panels(rows: int, columns: int, height: float, **options: object) -> tuple[Figure, np.ndarray]:
    return plt.subplots(rows, columns, figsize=(9, height), layout="constrained", **options)


def scatter(ax: Axes, points: np.ndarray, labels: np.ndarray, title: str) -> None:
    colours = COLOURS if labels.max() < len(COLOURS) else np.array(plt.get_cmap("tab20").colors)
    ax.scatter(*points.T, c=colours[labels % len(colours)], s=9, linewidths=0)
    ax.set(title=title, xticks=[], yticks=[])


def modules() -> Figure:
    mdata = mm.datasets.simulated_partial_modules()
    mm.tl.monet(mdata, weighting="consensus")
    return mm.pl.graph(mdata, show=False)[0].figure


def components() -> Figure:
    rng = np.random.default_rng(1)
    figure, axes = panels(1, 3, 2.7)
    blocks = {
        "An omic with three types": omic(np.minimum(TYPES, 2), rng),
        "An omic of noise": omic(0 * TYPES, rng),
    }
    stretched = []
    for ax, (title, values) in zip(axes, blocks.items(), strict=False):
        block = ((values - values.mean(axis=0)) / values.std(axis=0)).astype(np.float32)
        centre = np.zeros(block.shape[1], np.float32)
        found = fit_components(block, centre, None, is_embedding=False, is_binary=False)
        sizes = np.linalg.norm(block @ found.loadings, axis=0)
        stretched.append(sizes * found.stretch / np.sqrt(len(block)))
        ax.bar(np.arange(len(sizes)) + 1, sizes, color=COLOURS[0])
        ax.axhline(
            noise_edge(block, centre, block.var(axis=0), rng), color="black", ls="--", label="Noise level"
        )
        ax.set(title=f"{title}\nreliability {found.reliability:.2f}", xlabel="Component", ylim=(0, 70))
    axes[0].set_ylabel("Singular value")
    axes[0].legend(frameon=False)
    axes[2].bar(np.arange(len(stretched[0])) + 1, stretched[0], color=COLOURS[0])
    axes[2].set(title="The first omic,\nas it is clustered", xlabel="Component", ylabel="Standard deviation")
    return figure


def agreement() -> Figure:
    points = {name: table.to_numpy() for name, table in mm.Monet().embed(cohort()).items()}
    figure, axes = panels(1, 3, 3)
    for ax, pair in zip(axes, [("RNA", "protein"), ("RNA", "miRNA"), ("protein", "miRNA")], strict=True):
        first, second = (points[name] for name in pair)
        p_value = agreement_p_value(first, second)
        # As many components as the test takes, and without the outlier, which it tames.
        first, second = (np.delete(x, OUTLIER, axis=0)[:, : len(x) // 10] for x in (first, second))
        best = np.hstack(CCA(1, max_iter=5000).fit_transform(first, second))
        scatter(ax, best, np.delete(TYPES, OUTLIER), "p < 0.001" if p_value < 0.001 else f"p = {p_value:.2f}")
        ax.set(xlabel=pair[0], ylabel=pair[1])
    return figure


def clusters() -> Figure:
    """Two large types, and a small one."""
    rng, types = np.random.default_rng(2), np.repeat(range(3), [300, 240, 14])
    centres, spreads = np.array([[-9, 0], [6, -2], [9, 9]]), np.array([[2], [1.5], [0.7]])
    plane = centres[types] + spreads[types] * rng.normal(size=(len(types), 2))
    values = np.column_stack([plane, rng.normal(size=(len(types), 8))])
    scheme, order = mm.Monet(preprocessing="embedding").weigh({"omic": values})
    assert isinstance(scheme, Adaptive)
    clustering = Clustering.of(scheme.space, scheme.weights, scheme.settings, 1, rng)
    whole = np.zeros(len(plane), int)
    communities = find_communities(clustering.networks.mixed, whole, RESOLUTION, clustering.n_runs, rng, 1)
    steps = {"communities": communities, "clusters": clustering.find(communities)}
    figure, axes = panels(1, 2, 2.7)
    for ax, (name, labels) in zip(axes, steps.items(), strict=True):
        scatter(ax, plane[order], labels, f"{labels.max() + 1} {name}")
    return figure


def _space(*omics: np.ndarray) -> Space:
    shape = len(omics[0]), len(omics)
    return Space([x.astype(np.float32) for x in omics], np.zeros(shape, np.float32), np.ones(shape, bool))


def _log_odds(space: Space, labels: np.ndarray) -> np.ndarray:
    scores = score_each(fit_each(space, labels, 2), space, labels)[0]
    return scores[:, 1] - scores[:, 0]


def separation() -> Figure:
    rng, n = np.random.default_rng(0), 4000
    lines = {
        "One Gaussian, halved": rng.normal(size=n),
        "A flat gradient, halved": rng.uniform(-2, 2, size=n),
        "Two groups": rng.normal(size=n) + rng.choice([-3, 3], size=n),
    }
    figure, axes = panels(1, 3, 2.5)
    for ax, (title, line) in zip(axes, lines.items(), strict=True):
        space, labels = _space(np.column_stack([line, rng.normal(size=(n, 9))])), (line > 0).astype(int)
        odds = _log_odds(space, labels)[0]
        ax.hist([odds[labels == 0], odds[labels == 1]], 40, stacked=True, color=COLOURS[:2])
        found = measure_splits(space, labels).separation[0, 1]
        ax.set(title=f"{title}\nseparation {found:.1f}", xlabel="Held-out log odds", yticks=[])
    axes[0].set_ylabel("Samples")
    return figure


def confirmation() -> Figure:
    rng, n = np.random.default_rng(0), 400
    shared = rng.normal(size=n)
    cases = {
        "Independent omics": rng.normal(size=(2, n)),
        "A gradient that both omics share": 0.85 * shared + 0.53 * rng.normal(size=(2, n)),
    }
    figure, axes = plt.subplots(1, 2, figsize=(6.4, 3.2), layout="constrained")
    for ax, (title, lines) in zip(axes, cases.items(), strict=True):
        space = _space(*(np.column_stack([line, rng.normal(size=(n, 9))]) for line in lines))
        labels = (lines.sum(axis=0) > 0).astype(int)
        odds = _log_odds(space, labels)
        verdict = "kept" if is_real(measure_splits(space, labels))[0, 1] else "undone"
        scatter(
            ax, odds.T, labels, f"{title}\ncorrelation {np.corrcoef(odds)[0, 1]:.2f}: the cut is {verdict}"
        )
        ax.set(xlabel="Log odds in the first omic", ylabel="Log odds in the second")
    return figure


def _cohort_mudata() -> MuData:
    omics = {name: named_omic(x, NAMES, [f"{name}{i}" for i in range(200)]) for name, x in cohort().items()}
    return assemble(omics)


def weights() -> Figure:
    scheme, order = mm.Monet().weigh(cohort())
    assert isinstance(scheme, Adaptive)
    nodes, own = np.argsort(order), members_of(scheme.models, scheme.space, scheme.clusters)
    by_type = [np.bincount(scheme.clusters[nodes][each == TYPES].clip(0)).argmax() for each in range(4)]
    mdata = _cohort_mudata()
    mm.tl.monet(mdata)
    figure, (above, below) = panels(2, 2, 5, height_ratios=(1, 3))
    for ax, name in zip(above, ["RNA", "protein"], strict=True):
        at = scheme.names.index(name)
        probabilities = scheme.models[at].posteriors(scheme.space.points[at], own[at])[by_type][:, nodes]
        image = ax.imshow(probabilities, cmap="Blues", vmin=0, vmax=1, aspect="auto", interpolation="none")
        ax.set(title=name, xlabel="Patients, by type", xticks=[])
        ax.set_yticks(range(4), [f"Cluster {each + 1}" for each in range(4)])
    figure.colorbar(image, ax=above, label="Probability", aspect=6)
    mm.pl.graph(mdata, mods=["RNA", "protein"], ax=below)
    return figure


def placement() -> Figure:
    mdata = _cohort_mudata()
    mm.tl.monet(mdata)
    figure, axes = panels(1, 3, 2.8, sharey=True)
    cases = {"An ordinary patient": 0, "Protein from another patient": SWAPPED, "An outlier": OUTLIER}
    for ax, (title, row) in zip(axes, cases.items(), strict=True):
        for shift, name, colour in [(-0.2, "RNA", COLOURS[0]), (0.2, "protein", COLOURS[1])]:
            sums = mdata.obsm[f"monet_scores_{name}"][row]
            ax.bar(np.arange(len(sums)) + shift, sums, 0.4, color=colour, label=name)
        module, probability, conflict = mdata.obs.iloc[row][["monet", "monet_probability", "monet_conflict"]]
        verdict = "lonely" if np.isnan(probability) else f"{module}, probability {probability:.2f}"
        ax.axhline(0, color="black", lw=0.8)
        ax.set_title(f"{title}\n{verdict}{', conflict' * bool(conflict)}")
        ax.set_xticks(range(len(sums)), mdata.obs["monet"].cat.categories)
    axes[0].set_ylabel("Summed weight to the module")
    axes[0].legend(frameon=False)
    return figure


def weightings() -> Figure:
    mdata = mm.datasets.simulated_nested_modules()
    figure, axes = panels(1, 3, 3)
    for ax, weighting in zip(axes, ["adaptive", "consensus", "gmm"], strict=True):
        mm.tl.monet(mdata, weighting=weighting)
        mm.pl.graph(mdata, mods="omic3", ax=[ax])
        ax.set_title(weighting)
    return figure


def _plane(values: np.ndarray) -> np.ndarray:
    return PCA(2, random_state=0).fit_transform(values)


def _key(ax: Axes, names: list[str]) -> None:
    for colour, name in zip(COLOURS, names, strict=False):
        ax.scatter([], [], color=colour, s=16, label=name)
    ax.legend(frameon=False, loc="center left", bbox_to_anchor=(1, 0.5), handletextpad=0)


def preparation() -> Figure:
    cells = mm.datasets.simulated_cells(600, n_types=3)
    counts, types = cells["adt"].to_df().to_numpy(), cells.obs["cell_type"].cat.codes.to_numpy()
    figure, axes = panels(1, 2, 2.7)
    scatter(axes[0], _plane(counts), types, "Antibody counts as they come")
    scatter(axes[1], mm.Monet().embed({"adt": counts})["adt"].to_numpy()[:, :2], types, "As prepared")
    for ax in axes:
        ax.set(xlabel="Component 1", ylabel="Component 2")
    _key(axes[1], ["Type 1", "Type 2", "Type 3"])
    return figure


def batches() -> Figure:
    """The first plate holds mostly tumours, and the second mostly normal tissue."""
    rng, kinds = np.random.default_rng(0), np.repeat(range(4), [85, 15, 15, 85])
    plate, tissue = np.divmod(kinds, 2)
    effects = rng.normal(scale=0.5, size=(2, 200))
    values = np.column_stack([tissue, plate]) @ effects + rng.normal(size=(len(kinds), 200))
    data = named_omic(values, [f"s{i}" for i in range(len(kinds))], [f"g{i}" for i in range(200)])
    data.obs["plate"] = pd.Categorical(plate)
    mm.tl.monet(data, batch_key="plate")
    steps = {
        "As measured": values,
        "Each plate's mean subtracted": values - pd.DataFrame(values).groupby(plate).transform("mean").values,
        'With batch_key="plate"': mm.get.corrected(data).X,
    }
    figure, axes = panels(1, 3, 2.6, sharex=True, sharey=True)
    for ax, (title, each) in zip(axes, steps.items(), strict=True):
        scatter(ax, (each - each.mean(axis=0)) @ np.linalg.pinv(effects), kinds, title)
        ax.set_xlabel("Tumour to normal")
    axes[0].set_ylabel("The plates' effect")
    _key(axes[2], [f"Plate {number}, {kind}" for number in (1, 2) for kind in ("tumour", "normal")])
    return figure


def donors() -> Figure:
    """Donors differ from each other, and the disease changes nothing."""
    rng, donor = np.random.default_rng(0), np.repeat(range(8), 200)
    values = rng.normal(scale=0.4, size=(8, 1000))[donor] + rng.normal(size=(len(donor), 1000))
    data = named_omic(values, [f"c{i}" for i in range(len(donor))], [f"g{i}" for i in range(1000)])
    data.obs["donor"] = pd.Categorical(donor)
    data.obs["condition"] = np.where(donor < 4, "control", "disease")
    figure, axes = panels(1, 3, 2.5)
    scatter(
        axes[0], np.c_[donor + rng.uniform(-0.25, 0.25, len(donor)), values[:, 0]], donor // 4, "One gene"
    )
    axes[0].plot(values[:, 0].reshape(8, -1).mean(axis=1), "k_", markersize=18)
    axes[0].set(xticks=[1.5, 5.5], xticklabels=["Four controls", "Four patients"], ylabel="Expression")
    for ax, unit, name in zip(axes[1:], [False, "donor"], ["cells", "donors"], strict=True):
        mm.tl.markers(data, "condition", sample_key=unit)
        table = mm.get.markers(data, "condition", groups="disease")
        ax.hist(table["p_value"], 20, range=(0, 1), color=COLOURS[2])
        title = f"Counting {name}: {(table['q_value'] <= 0.05).sum()} false genes"
        ax.set(title=title, xlabel="P-value", ylabel="Genes", ylim=(0, 800))
    return figure


def levels() -> Figure:
    digits = mm.datasets.digits()[::4].copy()
    mm.tl.monet(digits)
    mm.tl.levels(digits)
    figure, ax = panels(1, 1, 3.6)
    mm.pl.levels(digits, ax=ax)
    return figure


def mapping() -> Figure:
    """The query is shifted, and holds a type that the reference lacks."""
    rng, types = (
        np.random.default_rng(0),
        np.r_[np.repeat(range(3), 80), np.repeat(range(4), [60, 40, 30, 20])],
    )
    values, is_new = omic(types, rng), np.arange(len(types)) >= 240
    values[is_new] += rng.normal(scale=0.5, size=200) + (values[0] - values[80]) / 4
    data = named_omic(values, [f"s{i}" for i in range(len(types))], [f"g{i}" for i in range(200)])
    reference, query = data[~is_new].copy(), data[is_new].copy()
    mm.tl.monet(reference)
    mm.tl.classify(query, reference)
    figure, axes = panels(1, 2, 2.8)
    calls = query.obs["monet"].cat.codes.to_numpy() % 4  # no call is -1
    spaces = {
        "As measured": (reference.X, query.X),
        "After classify": (reference.obsm["X_monet"], query.obsm["X_monet"]),
    }
    for ax, (title, (known, new)) in zip(axes, spaces.items(), strict=True):
        plane = PCA(2, random_state=0).fit(known)
        ax.scatter(*plane.transform(known).T, color="0.8", s=9, linewidths=0, label="Reference")
        scatter(ax, plane.transform(new), calls, title)
    _key(axes[1], ["Called M1", "Called M2", "Called M3", "Unknown"])
    return figure


def regions() -> Figure:
    rng, cells = np.random.default_rng(0), mm.datasets.simulated_cells(3000, n_types=6)
    types = cells.obs["cell_type"].cat.codes.to_numpy()
    layer = np.where(rng.random(len(types)) < 0.5, rng.permutation(types), types) % 3
    edges = np.r_[0, np.bincount(layer).cumsum()] / len(types)
    along, depth = rng.uniform(0, 2, len(types)), rng.uniform(edges[layer], edges[layer + 1])
    cells.obsm["spatial"] = np.c_[along, depth + 0.15 * np.sin(3 * along)]
    figure, axes = panels(1, 2, 2.7)
    for ax, title, key in zip(
        axes, ["Without coordinates", "With spatial_key"], [None, "spatial"], strict=True
    ):
        mm.tl.monet(cells, spatial_key=key)
        scatter(ax, cells.obsm["spatial"], cells.obs["monet"].cat.codes.to_numpy(), title)
    return figure


def monti() -> Figure:
    mdata = mm.datasets.miniacc()
    mm.tl.monti(mdata, "c1a_c1b", mods=["rna", "cnv"])
    return np.ravel(mm.pl.monti_factors(mdata, show=False))[0].figure


def findings() -> Figure:
    mdata = mm.datasets.miniacc()
    mm.tl.monet(mdata)
    mm.tl.survival(mdata, time="os_time", event="os_event", covariates=["age", "stage"])
    return np.ravel(mm.pl.survival(mdata, time_unit="days", axis_unit="years", figsize=(6, 3.6), show=False))[
        0
    ].figure


FIGURES = (modules, components, agreement, clusters, separation, confirmation, weights, placement, weightings)
FIGURES += (preparation, batches, donors, levels, mapping, regions, monti, findings)


def main() -> None:
    plt.rcParams.update({"axes.spines.top": False, "axes.spines.right": False, "axes.titlesize": "medium"})
    for draw in FIGURES:
        if draw.__name__ in sys.argv or len(sys.argv) == 1:
            save(draw(), Path("methods") / f"{draw.__name__}.png", dpi=110)


if __name__ == "__main__":
    main()

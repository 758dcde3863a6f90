"""Draw the figures of docs/methods.md into docs/images/methods, from the package's own steps."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from mudata import MuData
from pictures import save
from sklearn.cross_decomposition import CCA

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


def main() -> None:
    plt.rcParams.update({"axes.spines.top": False, "axes.spines.right": False, "axes.titlesize": "medium"})
    for draw in (
        modules,
        components,
        agreement,
        clusters,
        separation,
        confirmation,
        weights,
        placement,
        weightings,
    ):
        save(draw(), Path("methods") / f"{draw.__name__}.png")


if __name__ == "__main__":
    main()

"""Draw docs/images/miniacc.png: three modules in the bundled cohort."""

import matplotlib.pyplot as plt
from pictures import save

import monet_mudata as mm


def main() -> None:
    mdata = mm.datasets.miniacc()
    mm.tl.monet(mdata, n_modules=3)
    mm.tl.survival(mdata, time="os_time", event="os_event")

    figure, (left, middle, right) = plt.subplots(
        1, 3, figsize=(10.5, 3.4), width_ratios=(1.15, 0.85, 1.15), layout="constrained"
    )
    figure.get_layout_engine().set(wspace=0.06)
    mm.pl.coverage(mdata, ax=left)
    left.tick_params(axis="x", labelrotation=0)
    mm.pl.embedding(mdata, basis="X_monet", legend=False, ax=middle)
    middle.set_title("Patients by all omics", fontsize="medium")
    mm.pl.survival(mdata, time_unit="days", axis_unit="years", interval=False, ylabel="Share alive", ax=right)
    save(figure, "miniacc.png", dpi=160)


if __name__ == "__main__":
    main()

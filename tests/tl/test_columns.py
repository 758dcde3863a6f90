import numpy as np
import pandas as pd
import pytest

from monet_mudata.inputs.columns import as_events, as_follow_up, as_numbers, as_variable


@pytest.mark.parametrize(
    "values",
    [
        [1, 0, np.nan],
        pd.array([1, 0, None], dtype="Int64"),
        pd.array([True, False, None], dtype="boolean"),
        [True, False, None],
        ["Dead", "Alive", "Not Reported"],
        [" dead", "ALIVE ", ""],
        ["1:DECEASED", "0:LIVING", "NA"],
        ["1:Recurred/Progressed", "0:DiseaseFree", "[Not Available]"],
        ["1.0", "0", "nan"],
        pd.Categorical(["yes", "no", None], ["no", "yes", "unused"]),
    ],
)
def test_event_codings_agree(values):
    np.testing.assert_array_equal(as_events(pd.Series(values, name="status")), [1, 0, np.nan])


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("status", [1, 2]),
        ("status", [0, 1, 2]),
        ("status", ["A", "D"]),
        ("censored", [0, 1]),
        ("alive", [True]),
        ("disease_free", ["yes", "no"]),
        ("EventFree", [0, 1]),
        ("overall_survival", [0, 1]),
        ("Survival status", [0, 1]),
        ("no_relapse", [0, 1]),
        ("relapse", ["+", "-"]),
    ],
)
def test_ambiguous_events_are_refused(name, values):
    with pytest.raises(ValueError, match=f"{name}.*event_value"):
        as_events(pd.Series(values, name=name))


def test_event_value_settles_a_coding():
    column = pd.Series([1.0, 2.0, 3.0, np.nan], name="status")
    np.testing.assert_array_equal(as_events(column, "2"), [0, 1, 0, np.nan])
    np.testing.assert_array_equal(as_events(column, [2, 3]), [0, 1, 1, np.nan])
    with pytest.raises(ValueError, match="not the `event_value` 'dead'"):
        as_events(column, "Dead")


def test_words_need_no_help_whatever_the_name():
    assert list(as_events(pd.Series(["alive", "dead"], name="censoring"))) == [0, 1]


def test_numbers_from_text_and_durations():
    np.testing.assert_array_equal(as_numbers(pd.Series(["3", " 4.5", "'--"])), [3, 4.5, np.nan])
    np.testing.assert_array_equal(as_numbers(pd.Series(pd.to_timedelta([36, None], unit="h"))), [1.5, np.nan])
    with pytest.raises(ValueError, match="'time' should hold numbers, but also has '>5'"):
        as_numbers(pd.Series(["3", ">5"], name="time"))
    with pytest.raises(ValueError, match="infinite"):
        as_numbers(pd.Series([1, np.inf]))


def test_measurements_are_told_from_labels():
    ages = [str(age) for age in range(40, 70)]
    assert as_variable(pd.Series([*ages, "[Not Available]"])).dtype == float
    assert as_variable(pd.Series([1, 2, 3])).dtype == float
    for labels in ([0, 1, 1], [str(cluster) for cluster in range(15)] * 3, ["I", "II", "None"]):
        assert as_variable(pd.Series(labels)).cat.categories.size == len(set(labels))
    assert as_variable(pd.Series([1, 2, 3]), categorical=True).dtype == "category"
    with pytest.raises(ValueError, match="'>89'"):
        as_variable(pd.Series([*ages, ">89"]))
    with pytest.raises(ValueError, match="names samples"):
        as_variable(pd.Series([f"patient {age}" for age in ages]))


def test_days_to_death_alone_is_refused():
    event = pd.Series([1, 1, 1, 0, 0, 0], name="dead")
    with pytest.raises(ValueError, match="missing for 3 of the 3 censored"):
        as_follow_up(pd.Series([5, 6, 7, None, None, None], name="days_to_death"), event)
    with pytest.raises(ValueError, match="negative for '1'"):
        as_follow_up(pd.Series([5, -6, 7, 1, 1, 1], name="days"), event)


@pytest.mark.parametrize("name", ["os_event", "survival_event", "event_free_survival_event", "vital_status"])
def test_a_name_that_leaves_no_doubt_needs_no_event_value(name):
    assert list(as_events(pd.Series([0, 1], name=name))) == [0, 1]


@pytest.mark.parametrize(
    ("values", "kept"),
    [
        (["-", "+", "++", "NA"], {"-", "+", "++"}),
        (["--", "-", "1+"], {"--", "-", "1+"}),
        (["-", "pos", "'--"], {"-", "pos"}),
        (["I", "II", "-", "--"], {"I", "II"}),
    ],
)
def test_a_dash_is_a_result_among_signs_and_a_blank_among_stages(values, kept):
    assert set(as_variable(pd.Series(values)).dropna()) == kept

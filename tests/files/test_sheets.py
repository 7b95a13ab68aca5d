"""Plain tables: their numbers, which columns are features, and rows that stand alone."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import texfeat
from texfeat.files.cells import as_cells, read_numbers
from texfeat.files.footers import rows_without_data
from texfeat.learn import train

from ..learn.studies import RNG, dataset, evaluate, texture
from ..support import save

WARD = pd.DataFrame(
    {
        "name": [f"Smith {k}" for k in range(40)],
        "crp": (RNG(0).normal(20, 2, 40) + np.arange(40) % 2 * 30).round(2),
        "age": RNG(1).integers(20, 60, 40),
        "label": ["well", "ill"] * 20,
    }
)


def features_for(model, text):
    Path("new.csv").write_text(text)
    return model.predict("new.csv").features[:, 0].tolist()


@given(st.lists(st.integers(-(10**9), 10**9), min_size=1), st.integers(0, 5), st.booleans())
def test_numbers_come_back_in_either_notation(integers, digits, grouped):
    texts = [format(each / 10**digits, f"{',' * grouped}.{digits}f") for each in integers]
    expected = [float(text.replace(",", "")) for text in texts]
    for mark, marks in (".", ".,"), (",", ",."):
        cells = as_cells(text.translate(str.maketrans(".,", marks)) for text in texts)
        assert read_numbers(cells).under(mark).tolist() == expected


def test_typed_numbers_are_never_text():
    crp = (RNG(0).integers(100, 999, 60) / 100 + 0.001).round(3)
    frame = pd.DataFrame({"crp": crp, "bmi": ["22,5", "31,0", "27,4"] * 20, "label": crp > 5})
    frame.to_excel("t.xlsx", index=False)
    for source in frame, "t.xlsx":
        np.testing.assert_array_equal(dataset(source).features[:, 0], crp)


def test_a_model_keeps_its_tables_decimal_mark():
    Path("t.csv").write_text("dose;label\n" + "1,25;low\n1,5;low\n1.300;high\n1.100;high\n" * 5)
    model = train("t.csv", classifier="nb")
    assert features_for(model, "dose;who\n1.200;a\n") == [1200]
    assert features_for(model, "dose;who\n1.200;a\n1,25;b\n") == [1200, 1.25]
    assert features_for(model, "dose\n1,200\n") == [1.2]
    assert features_for(model, "dose,who\n1.200,a\n") == [1.2]
    with pytest.raises(ValueError, match=r"'1\.200'.*--decimal"):
        features_for(model, "dose;who\n1.200;a\n1.25;b\n")


def test_a_given_decimal_mark_settles_the_doubt():
    frame = pd.DataFrame({"dose": ["1.200", "950"] * 6, "label": [0, 1] * 6})
    assert [dataset(frame, decimal=mark).features[0, 0] for mark in ".,"] == [1.2, 1200]


def test_a_header_of_numbers_is_not_a_row():
    spectra = pd.DataFrame(RNG(0).normal(size=(60, 6)).round(3), columns=range(400, 460, 10))
    spectra.assign(kind=["a", "b"] * 30).to_csv("t.csv", index=False)
    spectra[:3].to_csv("new.csv", index=False)
    found = train("t.csv", "last", classifier="nb").predict("new.csv")
    np.testing.assert_array_equal(found.features, spectra[:3])


@pytest.mark.parametrize(
    ("place", "row"),
    [
        (1, ",mg/L,years,"),
        (1, "(text),mg/L,years,(class)"),
        (41, "Mean,35.2,40,"),
        (41, f"Insgesamt,{WARD['crp'].sum():.1f},{WARD['age'].sum()},"),
        (41, f",{WARD['crp'].sum():.1f},{WARD['age'].sum()},"),
        (41, f',"{WARD["crp"].sum():,.0f}","{WARD["age"].sum():,}",'),
        (1, f",{WARD['crp'].sum():.1f},{WARD['age'].sum()},"),
        (41, f",,{WARD['age'].sum()},"),
        (20, f",{WARD['crp'][:19].sum():.1f},{WARD['age'][:19].sum()},"),
        (20, "Subtotal,700,800,"),
        (20, "Mean,35,40,ill"),
        (20, "Total (n=19),700,800,"),
        (20, "TOTAL patients,700,800,"),
        (41, "Std. Dev.,3,9,"),
        (41, "Max,53,59,"),
        (41, "Checked by the ward,,,"),
        (9, "Jones,,NA,ill"),
    ],
)
def test_a_row_that_describes_no_case_gets_no_class(place, row):
    lines = WARD.to_csv(index=False).splitlines()
    Path("t.csv").write_text("\n".join([*lines[:place], row, *lines[place:]]))
    data = dataset("t.csv")
    np.testing.assert_array_equal(data.features, WARD[["crp", "age"]])
    assert data.notes[-1].startswith("1 of 41 rows")
    expected = list(WARD["label"])
    expected.insert(place - 1, None)
    assert train(WARD, classifier="nb").predict("t.csv").labels == expected


def test_a_last_row_of_sums_is_left_out_unless_chance_could_explain_it():
    counts = pd.DataFrame(RNG(0).poisson(2, (60, 2)), columns=["x", "y"]).assign(label=[0, 1] * 30)
    model = train(pd.concat([counts, counts.sum().to_frame().T], ignore_index=True))
    assert model.classes == ["0", "1"]
    summed = pd.concat([counts, counts.sum().to_frame().T])[["x", "y"]]
    assert model.predict(summed).labels == [*model.predict(counts).labels, None]
    new = pd.DataFrame({"x": [1, 1, 1, 3], "y": [1, 2, 1, 4]})
    assert model.predict(new).labels[3:] == model.predict(new[3:]).labels != [None]
    assert model.predict(new[:0]).labels == []


@pytest.mark.parametrize("name", ["Max", "Min", "SD-12", "Total knee"])
def test_a_case_may_be_named_like_a_total(name):
    frame = WARD.replace("Smith 3", name)
    model = train(frame, classifier="nb")
    assert model.row_count == 40
    assert model.predict(frame).labels[3] == "ill"
    if name != "Total knee":
        assert model.predict(frame.drop(columns="label")).labels[3] == "ill"


def test_a_new_category_named_like_a_total_is_data():
    frame = WARD.drop(columns="name").assign(sex=["f"] * 20 + ["m"] * 20)
    frame.insert(0, "surgery", ["partial", "none", "none", "partial"] * 10)
    new = frame[:2].drop(columns="label").assign(surgery="Total")
    assert train(frame, classifier="nb").predict(new).labels == ["well", "ill"]


def test_a_category_or_class_named_like_a_total_is_data():
    frame = WARD.assign(name=["Total", "Subtotal"] * 20, label=["average", "good"] * 20)
    for each in frame.rename(columns={"name": "resection"}), frame[["label", "crp"]]:
        assert train(each, classifier="nb").predict(each).labels == list(frame["label"])


def test_one_bad_cell_costs_only_its_own_row():
    Path("new.csv").write_text("crp,age\n<5,30\n50,30\n")
    found = train(WARD, classifier="nb").predict("new.csv")
    assert found.labels == [None, "ill"]
    assert "'<5'" in found.rows[0]["note"]


def test_a_sheet_is_chosen_by_name_and_remembered(run):
    with pd.ExcelWriter("t.xlsx") as book:
        WARD[:4].to_excel(book, sheet_name="Example", index=False)
        WARD.to_excel(book, sheet_name="Ward 7", index=False, startrow=2)
    assert (
        "Rows: 40" in run("evaluate", "t.xlsx", "--sheet", "ward 7", "--classifiers", "nb").stdout
    )
    model = train("t.xlsx", sheet="Ward 7", classifier="nb")
    WARD[:3].to_excel("new.xlsx", index=False)
    assert [len(model.predict(name).labels) for name in ("t.xlsx", "new.xlsx")] == [40, 3]
    with pytest.raises(ValueError, match="choose from Example, Ward 7"):
        dataset("t.xlsx", sheet="Ward 8")


def test_a_manifests_sheet_is_remembered():
    paths = [f"{k}.png" for k in range(8)]
    for k, path in enumerate(paths):
        save(path, texture(k))
    listed = pd.DataFrame({"path": paths, "label": ["a", "b"] * 4})
    with pd.ExcelWriter("t.xlsx") as book:
        listed[:2].to_excel(book, sheet_name="Example", index=False)
        listed.to_excel(book, sheet_name="Batch 7", index=False)
    listed[:3].to_excel("new.xlsx", index=False)
    train("t.xlsx", sheet="Batch 7", classifier="nb").save("m.texfeat")
    model = texfeat.learn.load_model("m.texfeat")
    assert [len(model.predict(name).labels) for name in ("t.xlsx", "new.xlsx")] == [8, 3]


def test_only_texfeats_columns_are_features_unless_others_are_named():
    table = texfeat.extract([texture(k) for k in range(12)], ["glrlm", "focus_lapv"])
    table.save("t.csv")
    frame = pd.read_csv("t.csv").assign(label=["a", "b"] * 6, dose=[0.5, 3] * 6, focus_site=1.5)
    frame.to_csv("t.csv", index=False)
    for source in frame, "t.csv":
        assert len(dataset(source).names) == 8
        assert sorted(dataset(source, columns="dose,focus_l*").names) == ["dose", "focus_lapv"]
    model = train("t.csv", columns=["dose", "focus_lapv"], classifier="nb")
    assert model.predict("t.csv").labels == ["a", "b"] * 6


def test_a_saved_index_is_no_feature():
    frame = pd.DataFrame({"a": RNG(0).normal(size=200), "label": [0] * 100 + [1] * 100})
    frame = frame.sample(120, random_state=0)
    frame.to_parquet("t.parquet")
    frame.to_csv("t.csv")
    again = [pd.read_csv("t.csv"), frame.reset_index(names="X"), frame[:20].rename_axis("n")]
    for source in "t.parquet", "t.csv", *again:
        assert dataset(source).names == ["a"]


@pytest.mark.parametrize("name", ["original_glcm_Id", "NO", "index", "PID", "path"])
def test_a_measurement_is_not_an_identifier(name):
    assert dataset(WARD.rename(columns={"crp": name})).names == [name, "age"]


def test_a_report_names_a_tables_rows_by_number():
    evaluate(WARD.drop(columns="crp")).save("out")
    page = Path("out/report.html").read_text("utf-8")
    assert "<small>row " in page and "Smith" not in page


def test_a_sheet_of_remarks_before_the_table_is_passed_over():
    with pd.ExcelWriter("t.xlsx") as book:
        pd.DataFrame({"Ward": ["Exported"], "7": ["today"]}).to_excel(book, sheet_name="About")
        WARD.to_excel(book, sheet_name="Data", index=False)
    assert dataset("t.xlsx").features.shape == (40, 2)


def test_a_saved_table_with_a_total_of_every_column_is_refused():
    texfeat.extract([texture(k) for k in range(4)], "glrlm").save("t.csv")
    frame = pd.read_csv("t.csv")
    pd.concat([frame, frame.sum().to_frame().T]).to_csv("t.csv", index=False)
    with pytest.raises(ValueError, match="row 6: it describes no image"):
        texfeat.load("t.csv")


@pytest.mark.parametrize("name", ["object", "page", "Height"])
def test_a_saved_table_may_gain_a_column_named_like_a_field(name):
    texfeat.extract([texture(k) for k in range(2)], "glrlm").save("t.csv")
    pd.read_csv("t.csv").assign(**{name: ["bolt", "1.5"]}).to_csv("t.csv", index=False)
    assert [row[f"manifest_{name.lower()}"] for row in texfeat.load("t.csv").rows] == [
        "bolt",
        "1.5",
    ]


def test_subtotals_and_a_grand_total_with_no_word_get_no_class():
    values = WARD[["crp", "age"]]
    blocks = [values[:15], values[15:]]
    rows = [part for block in blocks for part in (block, block.sum().to_frame().T)]
    found = train(WARD).predict(pd.concat([*rows, values.sum().to_frame().T]))
    assert [k for k, label in enumerate(found.labels) if label is None] == [15, 41, 42]


@given(st.integers(0, 10_000), st.integers(1, 4), st.sampled_from(["normal", "poisson"]))
def test_ordinary_rows_are_not_sums(seed, width, kind):
    columns = getattr(RNG(seed), kind)(1, size=(width, 300))
    numbers = {str(k): read_numbers(column) for k, column in enumerate(columns)}
    assert not rows_without_data({}, numbers, {})


@pytest.mark.parametrize("name", ["date", "VisitDate", "date_of_birth", "seen", "Datum"])
def test_a_date_as_a_serial_number_is_no_feature(name):
    days = 45_000 + RNG(0).integers(0, 900, 40)
    for values in [days] if name == "seen" else [days, days + 0.25, days - 30_000]:
        data = dataset(WARD.assign(**{name: values, "salary": days[::-1] * 9 % 60_000}))
        assert data.names == ["crp", "age", "salary"]
    assert name in dataset(WARD.assign(**{name: days % 30})).names


def test_a_stop_after_a_label_or_a_category_makes_no_new_one():
    clean = WARD.assign(sex=["male"] * 20 + ["female"] * 20)
    typed = clean.copy()
    typed.loc[[1, 5, 24], "label"] = "ill.", "Ill .", "well;"
    typed.loc[3:9, "sex"] = "male."
    found, expected = dataset(typed), dataset(clean)
    assert (found.classes, found.names) == (["ill", "well"], expected.names)
    np.testing.assert_array_equal(found.labels, expected.labels)
    np.testing.assert_array_equal(found.features, expected.features)
    assert train(clean).predict(typed).true_labels == list(clean["label"])
    assert dataset(clean.replace("ill", "inf.")).classes == ["inf.", "well"]

from pathlib import Path

from texfeat import learn

from ...extraction.test_studies_of_volumes import write_cohort
from ...scans import IMAGE, MASK, SHAPE, TUMOUR, Scan


def test_each_lesion_of_a_scan_is_explained_and_never_shown_as_another():
    model = learn.train(write_cohort(), features="firstorder", classifier="logistic")
    labels = TUMOUR.copy()
    labels[7:, 10:, 12:] = 2
    IMAGE.nifti("a.nii"), Scan(labels).nifti("both.nii"), Scan(labels // 2).nifti("2.nii")
    Path("labels.csv").write_text("Image,Mask,Label\na.nii,both.nii,1\na.nii,both.nii,2\n")
    Path("masks.csv").write_text(f"image,mask\na.nii,{MASK.nifti('1.nii')}\na.nii,2.nii\n")
    for name, shapes in {"labels": [(7, 9), (4, 5)], "masks": [SHAPE[1:]] * 2}.items():
        explained = learn.explain(model, f"{name}.csv")
        assert [each.picture.shape[:2] for each in explained.rows] == shapes
    assert len(explained.save("pictures")) == 3

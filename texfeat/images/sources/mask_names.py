"""How masks and label images are named after their images."""

import os
import re
import unicodedata

from ..picture import Role

SUFFIXES: dict[Role, str] = {
    "mask": r"(cp_)?mask[a-z]*(_\d{1,2})?|[a-z]+mask|roi|gt",
    "label image": "(cp_)?masks|seg|segm|segmentation|labels?|lbl|objects?",
}
ANY_SUFFIX = re.compile(rf"[-_. ]({'|'.join(SUFFIXES.values())})$", re.IGNORECASE)


def stem_of(path: str) -> str:
    return re.sub(r"(?i:\.ome|\.nii)\Z", "", os.path.splitext(path)[0])


def loose(name: str) -> str:
    """One spelling for names that differ in letter case, or in how their accents are encoded."""
    return unicodedata.normalize("NFC", name).casefold()

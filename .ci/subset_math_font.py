"""Rebuild exactstat/render/fonts/math.woff2 from latinmodern-math.otf, whose path is the only argument.

Needs `pip install fonttools brotli`. Debian's fonts-lmodern has the source font.
"""

import sys
from pathlib import Path

from fontTools.subset import Options, Subsetter, parse_unicodes
from fontTools.ttLib import TTFont

OUTPUT_PATH = Path(__file__).parent.parent / "exactstat/render/fonts/math.woff2"
POSTSCRIPT_NAME = "ExactstatMath-Regular"
# The licence asks that a derived font have another name. The keys are OpenType name IDs.
NAMES = {1: "Exactstat Math", 4: POSTSCRIPT_NAME, 6: POSTSCRIPT_NAME, 16: "Exactstat Math"}

# Every stretchy glyph must be here. Other characters can come from any font of the reader's machine.
SYMBOLS = "\u00a0¨¬¯°±·×÷ˆˇ˘˙˜‖…′″ℎℓℕℝℤ←→⇒⇔∀∂∃∅∇∈∉∏∑−∓∗∘√∝∞∣∥∩∪∫∼≈≠≡≤≥≻⊂⊆⊕⊗⊤⊥⋅⋮⋯⋱⌈⌉⌊⌋⏞⏟✓⟨⟩⟹⟺⪰"
ALPHABETS = {
    "ASCII": "20-7E",
    "Greek": "391-3C9,3D5,3F5",
    "bold, italic and bold italic Latin": "1D400-1D49B",
    "bold, italic and bold italic Greek": "1D6A8-1D755",
    "bold 0 and 1, and double-struck E": "1D7CE-1D7CF,1D53C",
}


def build_font(source_path: str) -> None:
    font = TTFont(source_path, recalcTimestamp=False)
    # The layout features hold the optical sizes of scripts, which would double the file.
    subsetter = Subsetter(Options(layout_features=[], hinting=False, desubroutinize=True, name_IDs=["*"]))
    subsetter.populate(text=SYMBOLS, unicodes=parse_unicodes(",".join(ALPHABETS.values())))
    subsetter.subset(font)
    for record in font["name"].names:
        record.string = NAMES.get(record.nameID, record.string)
    outlines = font["CFF "].cff
    outlines.fontNames = [POSTSCRIPT_NAME]
    outlines[0].FamilyName, outlines[0].FullName = NAMES[1], POSTSCRIPT_NAME
    font.flavor = "woff2"
    font.save(OUTPUT_PATH)


if __name__ == "__main__":
    build_font(sys.argv[1])

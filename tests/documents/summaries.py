"""Reduce documents to strings that tests can compare."""

from exactstat.documents.model import MathBlock, ParseProblem, RegionEnd, RegionStart, Sentence, SourceHeading
from exactstat.documents.parser import parse_document


def parse_file(path, **options):
    return parse_document(path.read_text(encoding="utf-8"), str(path), path=path, **options)


def get_blocks(document, block_type):
    return [block for block in document.blocks if isinstance(block, block_type)]


def get_displays(document):
    return [" ".join(math.text.split()) for math in document.iterate_math() if math.is_display]


def get_problem_kinds(document):
    return [problem.kind for problem in get_blocks(document, ParseProblem)]


def format_part(part):
    if not isinstance(part, MathBlock):
        return part
    return f"⟦{part.text.strip()}⟧" if part.is_display else f"⟨{part.text}⟩"


def format_block(block):
    match block:
        case Sentence():
            return "".join(map(format_part, block.parts))
        case SourceHeading():
            return f"h{block.level} " + "".join(map(format_part, block.parts))
        case RegionStart():
            return f"<{block.kind} {block.title}".strip() + ">"
        case RegionEnd():
            return "</>"
    return type(block).__name__


def summarize_text(text, name):
    return [format_block(block) for block in parse_document(text, name).blocks]

"""Check files one at a time, so that an error in one does not stop the others."""

import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from os import process_cpu_count
from os.path import basename, getsize, isfile
from pathlib import Path

from exactstat.errors import InputError
from exactstat.inputs import record_inputs, track_inputs
from exactstat.proofs.checker import check_document
from exactstat.proofs.files import DocumentSource, has_givens, remove_included_sources
from exactstat.solutions.reports.check.notes import extract_notes
from exactstat.solutions.reports.check.records import (
    FileError,
    FileRecord,
    RunRecord,
    build_display_records,
    merge_findings,
    remove_duplicates,
)
lazy from exactstat.api.processes import WorkerExit, map_in_processes
lazy from exactstat.printouts.arithmetic_checker.links import check_links
lazy from exactstat.printouts.audit import audit_document
lazy from exactstat.proofs.working.blanks import insert_blanks
lazy from exactstat.solutions.reports.check.givens import suggest_givens

# Below this total size, starting the worker processes costs more than they save.
MIN_PARALLEL_BYTES = 10_000

type ProgressCallback = Callable[[int, int], None]
type _TrackedResult = tuple[FileRecord | FileError | None, set[str]]


@dataclass(frozen=True)
class CheckOptions:
    dropped_labels: tuple[str, ...] = ()
    macro_paths: tuple[Path, ...] = ()
    is_strict: bool = False
    suggests_givens: bool = False
    completes_steps: bool = False
    inserts_blanks: bool = False


def check_sources(
    sources: Sequence[DocumentSource], options: CheckOptions, on_progress: ProgressCallback | None = None
) -> RunRecord:
    """If `sources` is one named file, an error in it is an `InputError`. Otherwise errors are listed."""
    record_inputs(*options.macro_paths, *(source.path for source in sources if source.path))
    selected_sources = remove_included_sources(sources)
    # The largest first, so that no worker starts a long file when the others have finished.
    queue = sorted(selected_sources, key=_get_size, reverse=True)
    check = partial(_check_and_track_source, options=options)
    worker_count = min(process_cpu_count() or 1, len(queue))
    results: dict[DocumentSource, FileRecord | FileError | None] = {}

    def record_result(source: DocumentSource, reply: _TrackedResult | WorkerExit) -> None:
        if isinstance(reply, tuple):
            results[source], input_paths = reply
            record_inputs(*input_paths)
        else:
            message = f"The process that checked it ended with status {reply.status}."
            results[source] = FileError(source.name, message)
        if on_progress:
            on_progress(len(results), len(queue))

    if on_progress:
        on_progress(0, len(queue))
    if worker_count > 1 and sum(map(_get_size, queue)) >= MIN_PARALLEL_BYTES:
        map_in_processes(check, queue, worker_count, record_result)
    else:
        for source in queue:
            record_result(source, check(source))

    ordered_results = [results[source] for source in selected_sources]
    errors = tuple(result for result in ordered_results if isinstance(result, FileError))
    if errors and len(sources) == 1 and sources[0].is_explicit:
        raise InputError(errors[0].error)
    records = remove_duplicates([result for result in ordered_results if isinstance(result, FileRecord)])
    files = tuple(file for file in records if file.displays or file.findings or file.is_explicit)
    reported_paths = {file.path for file in files} | {error.path for error in errors}
    return RunRecord(
        files, errors, tuple(source.name for source in selected_sources if source.name not in reported_paths)
    )


def _check_and_track_source(source: DocumentSource, options: CheckOptions) -> _TrackedResult:
    """Return the result of `check_source` with the paths that it read, which a worker must send back."""
    with track_inputs() as input_paths:
        return check_source(source, options), input_paths


def check_source(source: DocumentSource, options: CheckOptions) -> FileRecord | FileError | None:
    """Check `source`. Return None if it was found in a directory and is skipped."""
    try:
        return _build_file_record(source, options)
    except InputError as error:
        return FileError(source.name, str(error))
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        cause = f"{type(error).__name__} in {basename(frame.filename)}:{frame.lineno}"
        message = f"{source.name} was not checked because of an internal error of exactstat ({cause})."
        return FileError(source.name, message)


def _build_file_record(source: DocumentSource, options: CheckOptions) -> FileRecord | None:
    document = source.parse_document(options.macro_paths)
    directory = source.path.parent if source.path else None
    dropped_labels = options.dropped_labels
    if not source.is_explicit:
        is_context = directory is not None and directory.name == "contexts"
        if is_context and not any(math.is_display for math in document.iterate_math()):
            return None
        if not has_givens(document):
            if options.is_strict:
                return None
            dropped_labels = ()
    check = partial(
        check_document,
        is_strict=options.is_strict,
        directory=directory,
        dropped_labels=dropped_labels,
        check_calculations=check_links,
    )
    checked_document = check(document)
    displays, findings = merge_findings(
        list(build_display_records(checked_document, completes_steps=options.completes_steps)),
        audit_document(document).findings,
    )
    return FileRecord(
        source.name,
        source.is_explicit and source.follows_includes,
        displays,
        findings,
        checked_document.derivation.skipped_count,
        checked_document.derivation.non_claim_count,
        tuple(extract_notes(document, checked_document)),
        suggest_givens(document, checked_document, check) if options.suggests_givens else None,
        insert_blanks(checked_document, source.name, document.format) if options.inserts_blanks else None,
    )


def _get_size(source: DocumentSource) -> int:
    return getsize(source.path) if source.path and isfile(source.path) else len(source.text or "")

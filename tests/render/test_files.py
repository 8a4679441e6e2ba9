import os

import pytest

from exactstat.errors import InputError
from exactstat.render.document import Document
from exactstat.render.files import infer_format, write_atomically


@pytest.mark.parametrize(("name", "format"), [("a.TEX", "latex"), ("a.b.md", "markdown"), ("q.xml", "xml")])
def test_infer_format_uses_file_extension(name, format):
    assert infer_format(name) == format


@pytest.mark.parametrize("name", ["key", "key.doc", "key.json"])
def test_save_rejects_unsupported_extension(tmp_path, name):
    with pytest.raises(InputError, match=r"\.docx"):
        Document("T", []).save(tmp_path / name)
    assert not os.listdir(tmp_path)


def test_write_atomically_preserves_existing_file_on_failure(tmp_path, monkeypatch):
    def raise_disk_full(descriptor):
        raise OSError(28, "No space left on device")

    (path := tmp_path / "key.md").write_text("old")
    monkeypatch.setattr(os, "fsync", raise_disk_full)
    with pytest.raises(InputError, match="no space left"):
        write_atomically(path, b"new")
    assert (path.read_text(), os.listdir(tmp_path)) == ("old", ["key.md"])


def test_save_preserves_permissions_and_symlink(tmp_path):
    (path := tmp_path / "key.md").touch(mode=0o600)
    (link := tmp_path / "link.md").symlink_to(path)
    Document("T", []).save(link)
    assert (link.is_symlink(), path.read_text(), path.stat().st_mode & 0o777) == (True, "# T\n", 0o600)


def test_write_atomically_reports_invalid_path(tmp_path):
    with pytest.raises(InputError, match=r"directory .*missing does not exist"):
        write_atomically(tmp_path / "missing" / "key.md", b"")
    with pytest.raises(InputError, match="is a directory"):
        write_atomically(tmp_path, b"")

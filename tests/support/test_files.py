import os
import stat

import pytest

from gdviz.support.errors import GdvizError
from gdviz.support.files import atomic_write

posix_only = pytest.mark.skipif(os.name != "posix", reason="only POSIX has these modes")


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("mode", [0o444, 0o400, 0o464])
def test_a_write_protected_file_is_not_replaced(tmp_path, mode):
    (path := tmp_path / "kept").write_text("old")
    path.chmod(mode)
    with pytest.raises(GdvizError, match="write-protected"), atomic_write(path) as stream:
        stream.write(b"new")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@posix_only
@pytest.mark.parametrize(
    ("umask", "old", "private", "right"),
    [
        (0o022, None, False, 0o644),
        (0o007, None, False, 0o660),
        (0o022, 0o640, False, 0o640),
        (0o077, 0o664, False, 0o664),
        (0o022, None, True, 0o600),
        (0o022, 0o644, True, 0o600),
    ],
)
def test_a_draft_is_private_and_the_file_gets_its_mode(
    request, tmp_path, umask, old, private, right
):
    before = os.umask(umask)
    request.addfinalizer(lambda: os.umask(before))
    path = tmp_path / "file"
    if old is not None:
        path.touch()
        path.chmod(old)
    with atomic_write(path, private=private) as stream:
        stream.write(b"new")
        assert stat.S_IMODE(os.fstat(stream.fileno()).st_mode) == 0o600
    assert [(file.read_text(), mode_of(file)) for file in tmp_path.iterdir()] == [("new", right)]

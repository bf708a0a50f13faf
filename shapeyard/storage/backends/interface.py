"""The few verbs that a store needs. Nothing is ever renamed, appended to or changed."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol


class Backend(Protocol):
    """Content under keys such as `jobs/ID/plan.json`, each of which is whole or absent.

    Asking for the content of a missing key raises `FileNotFoundError`.
    """

    #: The path or the URL, from which another process can open the same store.
    location: str
    #: Whether each request is a round trip that may be billed, so that few should be made.
    is_metered: bool
    #: Whether what one host has written can take a while to show on another, as with NFS.
    shows_writes_late: bool

    def prepare(self, folders: Sequence[str]) -> None:
        """Make these top-level folders, and raise if the place cannot serve as a store."""

    def create(self, key: str, content: bytes = b"", *, reserved: str | None = None) -> bool:
        """Write a small record unless the key is taken, and say whether this call wrote it.

        The room that was set aside under the key `reserved` is used up.
        """

    def reserve(self, key: str) -> None:
        """Set room aside, so that one small record can be created even on a full disk."""

    def temporary_path(self, key: str) -> Path:
        """Return an unused local path at which to write a file for `create_from`."""

    def create_from(self, key: str, temporary: Path) -> None:
        """Give a key the content of a file, which is consumed.

        All writers of one key must hold the same content, since any one of them may win.
        """

    def read(self, key: str) -> bytes:
        """Return the content of a small record."""

    def local_file(self, key: str) -> Path:
        """Return a local file with the key's content, to be opened at once and only read."""

    def read_ahead(self, keys: Sequence[str]) -> None:
        """Take the hint that `local_file` will soon be asked for these keys."""

    def forget_local_files(self, prefix: str) -> None:
        """Drop any local copies of a key, or of all that is in a folder."""

    def copy_to(self, key: str, path: Path) -> None:
        """Write the key's content into a file that the caller owns."""

    def exists(self, key: str) -> bool:
        """Say whether the key has content."""

    def names(self, folder: str) -> list[str]:
        """Return the names directly in a folder. A missing folder has none."""

    def last_change(self, folder: str) -> float:
        """Return when anything in a folder was last written, or 0 if it holds nothing."""

    def delete(self, key: str) -> None:
        """Delete a key, if it is there."""

    def delete_folder(self, folder: str) -> None:
        """Delete a folder with all that it holds, if it is there."""

    def free_bytes(self) -> float:
        """Return how much more can be written."""

"""Stands in for setuptools while pip downloads a pinned sdist, so that none of the sdist's code runs on the host."""

import email
from pathlib import Path


class _Backend:
    def prepare_metadata_for_build_wheel(self, metadata_directory: str, config_settings: object = None) -> str:
        """Every sdist carries its metadata ready-made."""
        metadata = Path("PKG-INFO").read_bytes()
        fields = email.message_from_bytes(metadata)
        folder = Path(metadata_directory, f"{fields['Name']}-{fields['Version']}.dist-info")
        folder.mkdir()
        (folder / "METADATA").write_bytes(metadata)
        return folder.name


# What pip calls for a project that names no backend.
__legacy__ = _Backend()

"""The file formats. Each lists the shapes of one file, and packs them as payloads."""

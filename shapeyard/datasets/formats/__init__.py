"""Files that hold several shapes: TIFF pages, arrays, COCO and chain codes."""

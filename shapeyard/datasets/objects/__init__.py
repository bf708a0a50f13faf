"""From a scan or a photograph to the masks of the objects on it. Arrays in, arrays out."""

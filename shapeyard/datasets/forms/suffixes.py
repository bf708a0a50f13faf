"""What a file's suffix promises. Files with any other suffix are told by their content."""

TIFF_SUFFIXES = {".tif", ".tiff"}
IMAGE_SUFFIXES = TIFF_SUFFIXES | {
    *(".png", ".gif", ".jpg", ".jpeg", ".jpe", ".jfif", ".bmp", ".webp"),
    *(".pbm", ".pgm", ".ppm", ".pnm"),
}
ARRAY_SUFFIXES = {".npy", ".npz"}
SHAPE_SUFFIXES = IMAGE_SUFFIXES | ARRAY_SUFFIXES
TABLE_SUFFIXES = {".csv", ".tsv", ".tab", ".txt"}
SPREADSHEET_SUFFIXES = {".xlsx", ".xls", ".ods", ".numbers"}

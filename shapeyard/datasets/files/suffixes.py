"""What a file's suffix promises. Files with any other suffix are told by their content."""

TIFF_SUFFIXES = {".tif", ".tiff"}
JPEG_SUFFIXES = {".jpg", ".jpeg", ".jpe", ".jfif"}
IMAGE_SUFFIXES = {
    *TIFF_SUFFIXES,
    *JPEG_SUFFIXES,
    *(".png", ".gif", ".bmp", ".webp", ".pbm", ".pgm", ".ppm", ".pnm"),
}
ARRAY_SUFFIXES = {".npy", ".npz"}
OUTLINE_SUFFIXES = {".tps", ".roi", ".geojson", ".shp"}
#: Files with these suffixes hold shapes and nothing else.
SHAPE_SUFFIXES = IMAGE_SUFFIXES | ARRAY_SUFFIXES | OUTLINE_SUFFIXES
TABLE_SUFFIXES = {".csv", ".tsv", ".tab", ".txt"}
COORDINATE_SUFFIXES = TABLE_SUFFIXES | {".xy", ".dat"}
SPREADSHEET_SUFFIXES = {".xlsx", ".xlsm", ".xls", ".ods"}
#: A table or a list may name files with these suffixes.
NAMEABLE_SUFFIXES = SHAPE_SUFFIXES | COORDINATE_SUFFIXES | {".json", ".zip"}
YAML_SUFFIXES = {".yaml", ".yml"}

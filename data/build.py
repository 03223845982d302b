"""Build the five course files from MNIST's four IDX files.

python data/build.py FOLDER_WITH_IDX_FILES
"""

import gzip
import sys
from pathlib import Path

import numpy as np

PIXEL_TEXT = [f"{byte / 256:.6f}" for byte in range(256)]
LABEL_TEXT = [str(byte) for byte in range(256)]


def read(path: Path, header_bytes: int, width: int) -> np.ndarray:
    return np.frombuffer(gzip.decompress(path.read_bytes()), np.uint8, offset=header_bytes).reshape(-1, width)


def write(name: str, rows: np.ndarray, text: list[str]) -> None:
    with gzip.GzipFile(Path(__file__).parent / name, "wb", mtime=0) as file:
        for row in rows:
            file.write((",".join([text[byte] for byte in row.tolist()]) + "\n").encode())


def main(source: Path) -> None:
    test_images = read(source / "t10k-images-idx3-ubyte.gz", 16, 784)
    write("TrainDigitX.csv.gz", read(source / "train-images-idx3-ubyte.gz", 16, 784)[:50_000], PIXEL_TEXT)
    write("TrainDigitY.csv.gz", read(source / "train-labels-idx1-ubyte.gz", 8, 1)[:50_000], LABEL_TEXT)
    write("TestDigitX.csv.gz", test_images, PIXEL_TEXT)
    write("TestDigitY.csv.gz", read(source / "t10k-labels-idx1-ubyte.gz", 8, 1), LABEL_TEXT)
    write("TestDigitX2.csv.gz", test_images[::2], PIXEL_TEXT)


if __name__ == "__main__":
    main(Path(sys.argv[1]))

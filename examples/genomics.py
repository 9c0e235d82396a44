"""Windows of a FASTA file, from both strands, as batches for a 1-D convolution. Needs PyTorch."""

import tempfile
from pathlib import Path

import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset

import hotgather as hg

WIDTH = 16
# Any case is accepted. N, the other IUPAC codes and the padding are equally likely to be any base.
ENCODER = hg.OneHot(classes=hg.DNA, length=WIDTH, axis=1, fill_value=0.25)
COMPLEMENTS = str.maketrans("ACGTRYKMBVDH", "TGCAYRMKVBHD")


def read_fasta(path: Path) -> list[str]:
    records = ("\n" + path.read_text()).split("\n>")[1:]
    return ["".join(record.splitlines()[1:]) for record in records]


class Windows(Dataset[str]):
    """Each window, and then its reverse complement. The last window of a record may be short."""

    def __init__(self, sequences: list[str]) -> None:
        self.sequences = sequences
        self.starts = [(record, at) for record, bases in enumerate(sequences) for at in range(0, len(bases), WIDTH)]

    def __len__(self) -> int:
        return 2 * len(self.starts)

    def __getitem__(self, index: int) -> str:
        record, start = self.starts[index // 2]
        window = self.sequences[record][start : start + WIDTH]
        return window.upper().translate(COMPLEMENTS)[::-1] if index % 2 else window


def collate(windows: list[str]) -> torch.Tensor:
    """One call encodes the batch, as (batch, 4, WIDTH)."""
    return torch.from_numpy(ENCODER(windows))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "genome.fa"
        path.write_text(">chr1\nACGTNNacgtTTGACC\nGGATCCAAGT\n>chr2\nTTGACCARGGCATTAC\n")
        windows = Windows(read_fasta(path))

    for planes in DataLoader(windows, batch_size=2, collate_fn=collate):
        print(tuple(planes.shape), ENCODER.decode(planes.numpy(), join=True))

    # In the order ACGT, reversing both axes of a full window also gives its reverse complement.
    forward, reverse = ENCODER([windows[0], windows[1]])
    assert np.array_equal(forward[::-1, ::-1], reverse)


if __name__ == "__main__":
    main()

"""Train the appearance embedding: two pictures of one track are one person, and any others are not."""

from collections import defaultdict

import cv2
import numpy as np
import torch
from export import export
from footage import WORK
from pictures import SURE, Picture, load, random_colour_matrix, to_yuv
from scene_net import PIXEL_SCALE, conv
from torch import Tensor, nn
from torch.nn import functional
from training import optimise, options, run_folder

CROP_WIDTH, CROP_HEIGHT, VALUES = 16, 32, 16
CLIPS_IN_BATCH = 16
TEMPERATURE = 0.15

Track = list[tuple[Picture, np.ndarray]]


class AppearanceNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.patches = nn.Sequential(nn.Conv2d(3, 32, 4, 2, 1, bias=False), nn.BatchNorm2d(32), nn.ReLU(), conv(32, 32))
        self.attention = nn.Conv2d(32, 3, 1)
        self.place = nn.Parameter(torch.zeros(3, CROP_HEIGHT * CROP_WIDTH // 4))
        self.embed = nn.Sequential(nn.Linear(3 * 32, 64), nn.ReLU(), nn.Linear(64, VALUES))

    def forward(self, crop: Tensor) -> Tensor:
        """Pools colours under three learned masks, which find the clothes whatever the pose."""
        patches = self.patches(crop)
        masks = (self.attention(patches).flatten(2) + self.place * 10).softmax(2)
        embedded: Tensor = self.embed((masks @ patches.flatten(2).transpose(1, 2)).flatten(1))
        return embedded / (embedded * embedded).sum(1, keepdim=True).add(1e-9).sqrt()


def overlaps(box: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    shared = np.maximum(np.minimum(boxes[:, 2:4], box[2:4]) - np.maximum(boxes[:, :2], box[:2]), 0).prod(1)
    return np.asarray(shared / ((boxes[:, 2:4] - boxes[:, :2]).prod(1) + (box[2:4] - box[:2]).prod() - shared))


def tracks_of(pictures: list[Picture]) -> list[Track]:
    """Links the teacher's boxes through one clip, wherever only one link is possible."""
    tracks: list[Track] = []
    for before, picture in zip([None, *pictures], pictures, strict=False):
        people = picture.people[(picture.people[:, 4] > SURE) & (picture.people[:, 3] - picture.people[:, 1] > 45)]
        live = [track for track in tracks if track[-1][0] is before]
        ends = np.array([track[-1][1] for track in live]).reshape(-1, 5)
        for box in people:
            touching = np.flatnonzero(overlaps(box, ends) > 0.15)
            if len(touching) == 1 and (overlaps(ends[touching[0]], people) > 0.15).sum() == 1:
                live[touching[0]].append((picture, box))
            else:
                tracks.append([(picture, box)])
    return [track for track in tracks if len(track) > 1]


def crop(track: Track, colours: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    picture, box = track[rng.integers(len(track))]
    extent = box[2:4] - box[:2]
    low, high = box[:2] + rng.normal(0, 0.06, 2) * extent, box[2:4] + rng.normal(0, 0.06, 2) * extent
    if rng.random() < 0.3:
        high[1] -= extent[1] * rng.uniform(0, 0.5)  # as behind the table
    step = (high - low) / (CROP_WIDTH, CROP_HEIGHT)
    sampling = np.column_stack([np.diag(step), low + step / 2])
    pixels = cv2.warpAffine(
        picture.pixels, sampling, (CROP_WIDTH, CROP_HEIGHT), flags=cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
    )
    return to_yuv(cv2.transform(pixels, colours * rng.uniform(0.85, 1.15)))[:, :: rng.choice([-1, 1])]


def pairs(clips: list[list[Track]], count: int, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
    """Two crops of each of several people who were in one picture together, for each of several clips."""
    crops = []
    for index in rng.choice(len(clips), count):
        colours, tracks = random_colour_matrix(rng), clips[index]
        anchor = tracks[rng.integers(len(tracks))]
        moment = anchor[rng.integers(len(anchor))][0]
        together = [track for track in tracks if any(picture is moment for picture, _ in track)]
        together.sort(key=lambda track: track[0][1][1] - track[0][1][3])
        crops += [[crop(track, colours, rng), crop(track, colours, rng)] for track in together[:5]]
    first, second = ((torch.from_numpy(np.array(crops)).float() - 128) / PIXEL_SCALE).permute(1, 0, 4, 2, 3)
    return first, second


def by_clip(pictures: list[Picture]) -> list[list[Track]]:
    clips = defaultdict(list)
    for picture in pictures:
        if picture.clip and picture.tables:
            clips[picture.clip].append(picture)
    # The many short clips of one match would otherwise outweigh every other hall.
    return [tracks for group in clips.values() if (tracks := tracks_of(group)) for _ in range(1 + len(group) // 4)]


def main() -> None:
    chosen = options(__doc__, steps=2000).parse_args()
    torch.manual_seed(0)
    rng, net = np.random.default_rng(0), AppearanceNet()
    clips = by_clip(load(WORK / "pictures.jsonl", chosen.leave_out))

    def losses() -> dict[str, Tensor]:
        first, second = net(torch.cat(pairs(clips, CLIPS_IN_BATCH, rng))).chunk(2)
        likeness, same = first @ second.T / TEMPERATURE, torch.arange(len(first))
        return {"contrast": functional.cross_entropy(likeness, same) + functional.cross_entropy(likeness.T, same)}

    folder = run_folder(chosen.leave_out)
    optimise(net, losses, chosen.steps, 4e-3, folder / "appearance.pt")
    export(net, {"crop": torch.zeros(1, 3, CROP_HEIGHT, CROP_WIDTH)}, ["appearance"], folder / "appearance.onnx")
    if chosen.leave_out:
        unseen = by_clip(
            [picture for picture in load(WORK / "pictures.jsonl", None) if picture.fold == chosen.leave_out]
        )
        with torch.no_grad():
            distances = [torch.cdist(*map(net, pairs([clip], 1, rng))) for clip in unseen for _ in range(10)]
        same = torch.cat([each.diag() for each in distances])
        other = torch.cat([each[~torch.eye(len(each), dtype=torch.bool)] for each in distances])
        shares = torch.tensor([0.1, 0.5, 0.9])
        print("left out, deciles 1, 5, 9: one person", same.quantile(shares), "two in one hall", other.quantile(shares))


if __name__ == "__main__":
    main()

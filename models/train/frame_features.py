"""The rally paper's baseline: one ImageNet embedding of each whole frame. Only compare.py uses it."""

import functools

import cv2
import numpy as np
import timm
import torch
from footage import WORK, clip_path
from scene_net import BACKBONE
from teach import MEAN, STD

EVERY_S = 0.2  # the paper takes every fifth frame
SIDE = 224


@torch.inference_mode()
def frame_features(name: str, times_s: np.ndarray) -> np.ndarray:
    """For each time, the embedding of the latest frame that was sampled."""
    cache = WORK / "frames" / f"{name}.npy"
    if not cache.exists():
        video, frames = cv2.VideoCapture(str(clip_path(name))), list[np.ndarray]()
        while video.grab():
            if video.get(cv2.CAP_PROP_POS_MSEC) >= 1000 * EVERY_S * len(frames):
                frames.append(cv2.resize(video.retrieve()[1], (SIDE, SIDE), interpolation=cv2.INTER_AREA))
        pixels = torch.from_numpy((np.array(frames, np.float32)[..., ::-1] / 255 - MEAN) / STD).permute(0, 3, 1, 2)
        cache.parent.mkdir(exist_ok=True)
        np.save(cache, torch.cat([backbone()(part)[-1].mean((2, 3)) for part in pixels.split(16)]).numpy())
    embedded = np.load(cache)
    return np.asarray(embedded[np.minimum(times_s / EVERY_S, len(embedded) - 1).astype(int)])


@functools.cache
def backbone() -> torch.nn.Module:
    return timm.create_model(BACKBONE, pretrained=True, features_only=True).eval()

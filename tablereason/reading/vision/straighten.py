"""A picture to grey pixels whose text runs level, dark on light, at a workable size."""

from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

from tablereason.reading.vision.boxes import Box, morph
from tablereason.tables.table import BBox

DARK_PAGE = 110  # median grey level
SURVEY_SIDE = 1600  # pixels; the shorter side of a larger picture is shrunk to this for measuring
SURVEY_WINDOW = 31  # pixels; wider than a stroke
SURVEY_CONTRAST = 40  # grey levels
SMALLEST_TEXT, LARGEST_TEXT = 14, 26  # pixels; text outside this range is scaled into it
MAX_WORKING_PIXELS = 40_000_000
MAX_SKEW = 15  # degrees
SKEW_SAMPLE = 12_000  # pixels of ink
MIN_SKEW_GAIN = 1.03
SIDEWAYS_MARGIN = 0.8


@dataclass
class View:
    """The working picture, and the way back to the original."""

    grey: np.ndarray
    text_height: float
    """The height of a capital or a digit: the unit of every threshold."""
    to_original: np.ndarray
    original_size: tuple[int, int]

    @property
    def grain(self) -> float:
        """The size of one of the original's pixels."""
        return float(1 / np.hypot(*self.to_original[0, :2]))

    def original_box(self, box: Box) -> BBox:
        points = [(x, y, 1) for x in (box.left, box.right) for y in (box.top, box.bottom)]
        mapped = (np.array(points) @ self.to_original.T)[:, :2].clip(0, self.original_size).round()
        (left, top), (right, bottom) = mapped.min(axis=0).tolist(), mapped.max(axis=0).tolist()
        return left, top, right, bottom

    def upside_down(self) -> "View":
        height, width = self.grey.shape
        turn = np.array([[-1, 0, width], [0, -1, height], [0, 0, 1]])
        grey = cv2.rotate(self.grey, cv2.ROTATE_180)
        return View(grey, self.text_height, self.to_original @ turn, self.original_size)


def straighten(image: Image.Image) -> View | None:
    """None if nothing in the picture could be a letter. The view may be upside down."""
    grey = np.asarray(image.convert("L"))
    if np.median(grey[::4, ::4]) < DARK_PAGE:
        grey = 255 - grey
    shrink = max(1, round(min(grey.shape) / SURVEY_SIDE))
    ink = _rough_ink(_scaled(grey, 1 / shrink))
    letters, sizes = _letters(ink)
    if not len(sizes):
        return None
    sideways = _runs_sideways(letters, float(np.median(sizes.max(axis=1))))
    height = shrink * _text_height(sizes[:, 0 if sideways else 1])
    scale = min(
        float(np.clip(height, SMALLEST_TEXT, LARGEST_TEXT)) / height,
        (MAX_WORKING_PIXELS / grey.size) ** 0.5,
    )
    angle = _skew(np.rot90(ink) if sideways else ink) + (90 if sideways else 0)
    grey, rotation = _rotated(_scaled(grey, scale), angle)
    to_original = np.linalg.inv(rotation @ np.diag([scale, scale, 1]))
    return View(grey, height * scale, to_original, image.size)


def _scaled(grey: np.ndarray, scale: float) -> np.ndarray:
    if scale == 1:
        return grey
    method = cv2.INTER_CUBIC if scale > 1 else cv2.INTER_AREA
    return cv2.resize(grey, None, fx=scale, fy=scale, interpolation=method)


def _rough_ink(grey: np.ndarray) -> np.ndarray:
    ink = morph(grey, cv2.MORPH_BLACKHAT, SURVEY_WINDOW, SURVEY_WINDOW)
    level = cv2.threshold(ink, 0, 1, cv2.THRESH_OTSU)[0]
    return (ink > max(level, SURVEY_CONTRAST)).view(np.uint8)


def _letters(ink: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mask of the parts that are neither specks nor lines, and their widths and heights."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(ink)
    sizes = stats[:, 2:4]
    longer, shorter = sizes.max(axis=1), sizes.min(axis=1)
    is_letter = (longer >= 4) & (shorter >= 2) & (longer < 8 * shorter)
    is_letter &= stats[:, 4] > 0.15 * longer * shorter
    is_letter[0] = False
    return is_letter.view(np.uint8).take(labels), sizes[is_letter]


def _text_height(heights: np.ndarray) -> float:
    """Capitals, digits and tall letters make up the upper part of the usual sizes."""
    usual = np.percentile(heights, 60)
    return max(4.0, float(np.percentile(heights[heights >= usual / 2], 75, method="lower")))


def _runs_sideways(letters: np.ndarray, size: float) -> bool:
    """Letters stand closer to the next in their word than to those of the next line."""
    reach = max(3, size / 2)
    across, down = (
        cv2.connectedComponents(morph(letters, cv2.MORPH_DILATE, *kernel))[0]
        for kernel in ((reach, 1), (1, reach))
    )
    return down < SIDEWAYS_MARGIN * across


def _skew(ink: np.ndarray) -> float:
    """The angle at which the ink falls most sharply into rows and columns."""
    points = cv2.findNonZero(np.ascontiguousarray(ink)).reshape(-1, 2)
    random = np.random.default_rng(0)
    sample = points[random.integers(len(points), size=SKEW_SAMPLE)]
    x, y = (sample + random.random(sample.shape)).T.astype(np.float32)

    def sharpness(angle: float) -> float:
        sine, cosine = float(np.sin(np.radians(angle))), float(np.cos(np.radians(angle)))
        profiles = (
            np.bincount((along - along.min()).astype(np.intp))
            for along in (y * cosine - x * sine, x * cosine + y * sine)
        )
        return sum(float(profile @ profile) for profile in profiles)

    best = 0.0
    for reach, step in ((MAX_SKEW, 0.5), (0.5, 0.1), (0.1, 0.02)):
        best = max(np.arange(best - reach, best + reach + step / 2, step).tolist(), key=sharpness)
    return best if sharpness(best) > MIN_SKEW_GAIN * sharpness(0) else 0.0


def _rotated(grey: np.ndarray, angle: float) -> tuple[np.ndarray, np.ndarray]:
    if not angle:
        return grey, np.eye(3)
    height, width = grey.shape
    matrix = cv2.getRotationMatrix2D((0, 0), angle, 1)
    reached = np.array([(x, y, 1) for x in (0, width - 1) for y in (0, height - 1)]) @ matrix.T
    matrix[:, 2] -= reached.min(axis=0)
    size = (np.ptp(reached, axis=0).round().astype(int) + 1).tolist()
    paper = float(np.median(np.concatenate([grey[0], grey[-1], grey[:, 0], grey[:, -1]])))
    turned = cv2.warpAffine(grey, matrix, size, flags=cv2.INTER_CUBIC, borderValue=paper)
    return turned, np.vstack([matrix, (0, 0, 1)])

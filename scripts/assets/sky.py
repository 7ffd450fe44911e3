"""The gallery's sky: an equirectangular map of radiance with cumulus clouds and no sun disc."""

import re

import numpy as np
from noise import Field, Noise, blur, sample, smoothstep

ZENITH = np.array([0.09, 0.25, 0.58])
HORIZON = np.array([0.56, 0.68, 0.80])
GROUND = np.array([0.10, 0.12, 0.08])
# A run of 3 to 127 equal bytes, or up to 128 bytes before the next run.
RUN_PATTERN = re.compile(rb"(.)\1{2,126}|(?:(?!(.)\2\2).){1,128}", re.DOTALL)


def create_sky(noise: Noise, sun_direction: tuple[float, float, float]) -> Field:
    """The map is twice as wide as `noise`. Its centre is at -Z."""
    rows, columns = np.indices((noise.size, 2 * noise.size)) + 0.5
    elevation = np.pi * (0.5 - rows / noise.size)
    azimuth = np.pi * (columns / noise.size - 1)
    x = np.cos(elevation) * np.sin(azimuth)
    y = np.sin(elevation)
    z = -np.cos(elevation) * np.cos(azimuth)
    sun = np.array(sun_direction) / np.linalg.norm(sun_direction)
    glow = np.exp(4 * (sun[0] * x + sun[1] * y + sun[2] * z - 1))[..., None]
    haze = np.exp(-4 * y.clip(0))[..., None]
    clear_sky = ZENITH + (HORIZON - ZENITH) * haze + glow * [0.24, 0.28, 0.22]

    # Slices of a cloud layer, composited from the top down. Higher slices are smaller and brighter.
    density = noise.fractal(4, 380, 0.72)
    shade = blur(density, 0.006)
    radiance = clear_sky
    for level in np.linspace(1, 0, 14):
        position = np.stack([z, x]) / (y.clip(0) + 0.1) * 0.105 * (1 + 0.06 * level) + 0.31
        value = sample(density, position)
        opacity = 0.5 * smoothstep(0, 0.7, value - 0.45 - 1.3 * (level - 0.2) ** 2)
        towards_sun = sample(density, position + 0.006 * sun[[2, 0], None, None])
        light = 0.62 + 0.7 * level + 0.17 * (value - towards_sun) - 0.3 * (sample(shade, position) - 0.6) * (1 - level)
        color = np.array([0.3, 0.35, 0.46]) + light.clip(0.1, 1.3)[..., None] * [0.72, 0.66, 0.54] * (1 + glow)
        radiance = radiance + (color - radiance) * (opacity * smoothstep(0, 0.2, y))[..., None]
    return radiance + (GROUND - radiance) * smoothstep(0, -0.25, y)[..., None]


def encode_radiance(radiance: Field) -> bytes:
    """Return a Radiance HDR file with run-length encoded rows."""
    exponents = np.frexp(radiance.max(axis=-1, keepdims=True))[1]
    texels = np.concatenate([radiance * 256 / 2.0**exponents, exponents + 128], axis=-1).astype(np.uint8)
    height, width, _ = texels.shape
    data = bytearray(f"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y {height} +X {width}\n".encode())
    for row in texels:
        data += bytes([2, 2, width >> 8, width & 255])
        for channel in row.T:
            data += encode_runs(channel.tobytes())
    return bytes(data)


def encode_runs(values: bytes) -> bytes:
    data = bytearray()
    for match in RUN_PATTERN.finditer(values):
        span = match.group()
        data += bytes([128 + len(span), span[0]]) if match.group(1) else bytes([len(span)]) + span
    return bytes(data)

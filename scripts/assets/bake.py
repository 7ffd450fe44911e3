"""The valley's colours. It is drawn unlit, so sun, shadows and occlusion are painted in."""

import numpy as np
from PIL import Image, ImageDraw

from noise import Field, Noise, blur, gradient, smoothstep
from textures import ramp, screen
from valley import WIDTH, Valley, patch


def mix(a: Field, b: Field, share: Field) -> Field:
    return a + (b - a) * share[..., None]


def sunlight(height: Field) -> Field:
    """Light from a sun to the left and a little upstream, 1 on open level ground."""
    down, right = gradient(height) / WIDTH
    rise, step = 0.85, WIDTH / len(height)
    facing = (rise + 0.93 * right + 0.37 * down) / np.sqrt(1 + down**2 + right**2) / rise
    # Sweep the top of the shadow across the map, a column at a time.
    shadow = height.T.copy()
    for column in range(1, len(shadow)):
        before = 0.6 * shadow[column - 1] + 0.4 * np.roll(shadow[column - 1], 1)
        shadow[column] = np.maximum(shadow[column], before - 1.08 * rise * step)
    return facing.clip(0) * blur(smoothstep(0.035, 0, shadow.T - height), 0.0005)


def skylight(height: Field) -> Field:
    """The share of the sky that hollows of three sizes leave open."""
    return np.exp(-sum((blur(height, s / WIDTH) - height).clip(0) / s for s in (0.02, 0.07, 0.25)) * 0.8)


def pebbles(n: Noise, density: Field) -> tuple[Field, Field]:
    """The height of scattered pebbles, and a 0..1 value for each."""
    height, shade = np.zeros((2, n.size, n.size))
    for down, right, chance, size, turn, value in n.rng.random((70000, 6)):
        if chance < density[int(down * n.size), int(right * n.size)]:
            radius = 0.022 + 0.075 * size**5
            texels, x, z = patch(n.size, (right - 0.5) * WIDTH, (down - 0.5) * WIDTH, 1.4 * radius)
            turned = (x + 1j * z) * np.exp(7j * turn)
            dome = 0.7 * np.sqrt((radius**2 - (0.8 * turned.real) ** 2 - (1.15 * turned.imag) ** 2).clip(0))
            shade[texels][dome > height[texels]] = value
            height[texels] = np.maximum(height[texels], dome)
    return height, shade


def blades(n: Noise, density: Field) -> Field:
    """Tufts of grass, 0 between them and 1 at their tips. They lean upstream, so they seem to stand."""
    picture = Image.new("L", (2 * n.size, 2 * n.size))
    pen = ImageDraw.Draw(picture)
    for down, right, chance, vigour in sorted(n.rng.random((30000, 4)).tolist()):
        if chance < density[int(down * n.size), int(right * n.size)]:
            for lean, length, root in n.rng.normal(size=(7, 3)):
                at = complex(right + 0.0012 * root, down) * 2 * n.size
                step = -1j * np.exp(0.45j * lean) * (4 + 8 * vigour**2 + length)
                for tone in (60, 120, 170):
                    end = at + step
                    pen.line((at.real, at.imag, end.real, end.imag), int(tone * (0.9 + 0.6 * vigour)), 2)
                    at, step = end, step * np.exp(0.2j * lean)
    return np.asarray(picture.reduce(2)) / 255


def meadow(n: Noise, valley: Valley) -> Field:
    soil = valley.rock == 0
    turf = smoothstep(0.45, 0.7, valley.inland + 0.2 * n.fractal(4, 120, 0.8)) * soil
    stones, shade = pebbles(n, (1 - turf) * soil * (0.15 + 0.85 * smoothstep(-1.2, 0.6, n.fractal(4, 14))))
    stones *= soil
    grass = blades(n, turf)
    grain = n.fractal(60, 700, 0.2)

    colour = ramp(n.fractal(5, 60) + 0.6 * grain, {-3: "847254", 0: "ab9872", 3: "c4b592"})
    gravel = ramp(shade, {0: "5c5c5e", 0.3: "8c8880", 0.55: "9c8262", 0.8: "ada594", 1: "d4cdbe"})
    colour = mix(colour, gravel, smoothstep(0, 0.008, stones))
    minerals = 0.8 * n.fractal(14, 300, 0.5) + 0.4 * grain + 4 * (valley.rock - 0.65)
    granite = ramp(minerals, {-4: "605c58", 0: "8e8980", 2: "a39b8c", 5: "c0baac"})
    moss = smoothstep(0.5, 1.5, n.fractal(10, 250, 0.6) + 0.5 * valley.inland.clip(-1, 1))
    colour = mix(colour, mix(granite, ramp(grain, {-2: "48562a", 2: "728038"}), 0.8 * moss), 1.0 - soil)
    green = ramp(n.fractal(3, 50, 0.8), {-2.5: "44602f", -0.5: "5e7838", 1: "7c8a42", 2.8: "a49e5c"})
    colour = mix(colour, green * (0.66 + 0.75 * grass[..., None]), np.maximum(turf, smoothstep(0, 0.25, grass)))
    wet = smoothstep(0.09, 0.03, valley.height + 0.01 * grain) * (0.4 + 0.6 * smoothstep(-0.12, 0, valley.height))

    height = valley.height + stones + 0.0006 * grain * ~soil + 0.012 * turf * n.fractal(25, 70)
    # Ripples scatter the sun, so shadows on the bed are faint.
    sun = sunlight(height)
    sun += (1 - sun) * 0.5 * smoothstep(0, -0.4, valley.height)
    light = sun[..., None] * [0.92, 0.82, 0.64] + skylight(height)[..., None] * [0.34, 0.39, 0.48]
    return colour * (light * (1 - 0.58 * wet[..., None])) ** (1 / 2.2)


def basalt(n: Noise, valley: Valley) -> Field:
    soil = valley.rock == 0
    border, plate = n.cells(n.grid + 0.0018 * n.vectors(12, 200), 900, 0.0006)
    height = valley.height + 0.006 * n.fractal(30, 400, 0.7)
    height += soil * np.tanh(border / 0.002) * (0.02 + 0.04 * plate)
    sky = skylight(height)
    rock = ramp(sky * (0.4 + 0.5 * sunlight(height)), {0: "050405", 0.4: "120f11", 0.9: "282224", 1.4: "484040"})

    # Slopes that face the melt catch its light.
    melt = smoothstep(0.02, -0.02, valley.height)
    near = 0.65 * blur(melt, 0.045) + 0.35 * blur(melt, 0.01)
    towards, slope = gradient(near), gradient(height) / WIDTH
    facing = -(towards * slope).sum(0) / (np.hypot(*towards) + 0.3) / np.sqrt(1 + (slope**2).sum(0))
    heat = 0.36 * near**0.6 * sky**2 * (0.25 + facing).clip(0.04) * (1 + 0.2 * n.fractal(40, 400, 0.4))
    heat += 0.6 * np.exp(-valley.height.clip(0) / 0.028)
    fissures = np.exp(-border / 0.0007) * smoothstep(-0.6, 1.4, n.fractal(5, 20) - 0.5 * valley.inland + 0.7)
    heat += 0.65 * soil * fissures
    return screen(rock, ramp(heat, {0: "000000", 0.2: "4c0d03", 0.45: "b02c05", 0.8: "ff7a10", 1.2: "ffc040"}))

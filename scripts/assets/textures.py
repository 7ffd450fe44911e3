"""One recipe per texture, each returning RGB in 0..1. Surfaces are unlit, so light is baked in."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from noise import Field, Noise, blur, curl, gradient, sample, smoothstep, splat


def ramp(field: Field, stops: dict[float, str]) -> Field:
    colours = np.array([list(bytes.fromhex(colour)) for colour in stops.values()]) / 255
    return np.stack([np.interp(field, list(stops), channel) for channel in colours.T], axis=-1)


def screen(a: Field, b: Field) -> Field:
    """Add light without clipping."""
    return 1 - (1 - a) * (1 - b)


def relief(height: Field) -> Field:
    """Diffuse light from the upper left, 1 on level ground."""
    down, right = gradient(height)
    return ((1 + 0.9 * down + 0.6 * right) / np.sqrt(1 + down**2 + right**2)).clip(0)


def focus(waves: Field, depth: float, size: int) -> Field:
    """Light on a floor under `waves`, one ray per sample. Rays start to cross near depth 1."""
    bend = gradient(waves)
    curvature = gradient(bend[0])[0] + gradient(bend[1])[1]
    return splat(np.indices(waves.shape) / len(waves) + depth * bend / curvature.std(), size)


def lava(n: Noise) -> Field:
    bent = n.grid + 0.02 * n.vectors(2, 7)
    torn = bent + 0.0028 * n.vectors(12, 160)
    border, plate = n.cells(torn, 60, 0.004)
    crack, shard = n.cells(torn, 480, 0.0015)

    # Where the melt wells up, seams widen and plates break into floes, then sink.
    welling = n.fractal(2.5, 6)
    melt = smoothstep(0.5, 2.0, welling)
    broken = smoothstep(-0.2, 1.3, welling - 25 * border + 0.4)
    shore = border - 0.0022 * np.exp(0.6 * n.fractal(5, 20)) - 0.012 * melt
    inland = np.minimum(shore, crack + 0.003 - 0.0045 * broken - 0.03 * melt**2 * shard)
    crust = smoothstep(-0.001, 0.002, inland)

    # Offsetting by `plate` stops the ropy wrinkles from running on across a seam.
    ropes = np.abs(sample(n.fractal(40, 90, stretch=5), bent + 0.025 * n.vectors(3, 7) + plate))
    grain = n.fractal(20, 400, 0.7)
    height = 0.011 * np.tanh(inland.clip(0) / 0.009) + 0.012 * np.tanh(shore.clip(0) / 0.03)
    height += 0.0008 * ropes + 0.0011 * grain
    rock = ramp(relief(height) * (0.8 + 0.3 * plate), {0: "070506", 0.9: "241d1e", 1.6: "574c4b"})

    # Open melt is already growing a skin, in scales that the current pulls out of shape.
    stirred = torn + 0.007 * n.vectors(6, 16)
    veins, scale = n.cells(stirred, 2600, 0.001)
    skin = np.tanh(veins / 0.003) * (0.35 + scale) * smoothstep(0, 0.006, -inland)
    liquid = 0.58 + 0.28 * np.tanh(-inland / 0.004) - 0.24 * skin
    liquid += 0.045 * sample(n.fractal(5, 200, 0.5), stirred) + 0.04 * melt
    embers = 0.27 * np.exp(-inland.clip(0) / 0.005) + 0.7 * blur(1 - crust, 0.015)
    embers *= (1 - 0.22 * grain) * (1.2 - 0.45 * np.tanh(ropes))
    embers = 0.55 * np.tanh(embers / 0.55)
    heat = liquid * (1 - crust) + embers * crust
    fire = {0.03: "000000", 0.2: "4a0602", 0.4: "b41c03", 0.6: "f55a06", 0.8: "ffae1e", 1: "fff0a0"}
    glow = ramp(blur(heat**2, 0.012), {0: "000000", 0.6: "701c00"})
    return screen(screen(rock * crust[..., None], ramp(heat, fire)), glow)


def water(n: Noise) -> Field:
    bent = n.grid + 0.005 * n.vectors(4, 9)
    swell = sample(n.fractal(10, 40, 1.7, stretch=1.3), bent)
    # Folding noise about zero gives wavelets the sharp crests that set water apart from cloud.
    chop = sum(-np.hypot(n.fractal(f, 1.5 * f, stretch=1.5), 0.2) / f**1.3 for f in (10, 18, 34))
    height = 0.003 * swell + 0.065 * sample(chop, bent + 0.002 * swell) + 0.00008 * n.fractal(70, 200)
    depths = {0.2: "14588c", 0.7: "167aa4", 1: "1c96b2", 1.25: "34b2c0", 1.4: "68ccd2", 1.5: "c4ecee"}
    surface = ramp(relief(height), depths)

    floor = blur(focus(n.fractal(16, 24), 1.3, n.size), 0.0011)
    floor = sample(floor, n.grid + 0.009 * gradient(height))
    colour = screen(surface, ramp(floor, {0.5: "000000", 2: "0c302a", 8: "5c9884"}))

    # Foam is the walls between bubbles, thick along a streak's spine and thinning to either side.
    spine = sample(n.fractal(7, 11, stretch=2.5), bent + 0.002 * n.vectors(15, 90))
    streaks = np.exp(-np.abs(spine) / 0.26) * smoothstep(-0.6, 1.2, n.fractal(5, 9, stretch=2))
    walls, _ = n.cells(bent + 0.001 * n.vectors(30, 90), 9000, 0.0008)
    foam = streaks * np.exp(-walls / (0.0005 + 0.0012 * streaks)) * (1 + 0.3 * n.fractal(120, 400))
    foam += 4 * blur(foam**2, 0.004) ** 2
    return screen(0.97 * colour, ramp(foam, {0.03: "000000", 0.3: "406c68", 0.7: "94b0a8", 1.3: "bcc0b4"}))


def caustics(n: Noise) -> Field:
    # 16 rays a pixel, so the histogram is smooth.
    rays = Noise(4 * n.size, int(n.rng.integers(2**32)))
    swell, ripples = rays.fractal(6, 9), rays.fractal(11, 15)
    # Blue bends more than red.
    channels = [blur(focus(swell, depth, n.size), 0.0012) for depth in (1.24, 1.28, 1.32)]
    faint = blur(focus(ripples, 1.3, n.size), 0.002)
    haze = 0.012 * blur(channels[1] ** 2, 0.012) + 0.17 * np.tanh(faint / 4) ** 2
    light = 0.085 * np.stack(channels, axis=-1) ** 1.6 * [0.8, 1, 1.1]
    return 1 - np.exp(-light - haze[..., None] * [0.45, 0.9, 1.15])


def energy(n: Noise) -> Field:
    bent = n.grid + 0.025 * n.vectors(2, 8)
    charge = np.zeros((n.size, n.size))
    for frequency, power in ((2, 1), (3, 0.7), (5, 0.35), (8, 0.15)):
        arcs = sample(n.fractal(frequency, 3 * frequency), bent)
        envelope = power * smoothstep(-1.2, 1.6, n.fractal(3, 6))
        # Strands share an arc's path but stray from it, which frays it into wisps.
        for stray in (0.04, 0.1, 0.16, 0.24):
            strand = arcs + stray * n.fractal(5, 110, 1.1)
            distance = np.abs(strand) / blur(np.hypot(*gradient(strand)), 0.004)
            charge += envelope * 0.04 / stray / (1 + (distance / 0.0016) ** 1.5)
    charge += 0.6 * blur(charge, 0.015)
    blue = ramp(charge, {0.02: "000000", 0.2: "0a1258", 0.5: "2058e0", 0.9: "78c8ff", 1.5: "ffffff"})
    violet = ramp(charge, {0.02: "000000", 0.2: "200a54", 0.5: "7028dc", 0.9: "c898ff", 1.5: "ffffff"})
    return blue + smoothstep(-1, 1.5, n.fractal(2, 4))[..., None] * (violet - blue)


def stone(n: Noise) -> Field:
    border, _ = n.cells(n.grid + 0.014 * n.vectors(3, 100), 16, 0.002)
    cracks = np.exp(-border / 0.0025) * smoothstep(-0.5, 1, n.fractal(3, 8))
    # Terraces read as layers that have flaked away.
    bed = 0.9 * n.fractal(3, 160, 1.1, stretch=1.4)
    flakes = np.floor(bed) + smoothstep(0.7, 1, bed % 1)
    pits = smoothstep(1.8, 3, n.fractal(40, 120) + 0.4 * n.fractal(4, 10))
    height = 0.005 * flakes + 0.004 * n.fractal(4, 14) + 0.0009 * n.fractal(12, 300, 0.7)
    height -= 0.003 * pits + 0.006 * cracks
    hollows = np.exp(70 * (height - blur(height, 0.008)))
    minerals = n.fractal(4, 200, 0.35)
    colour = ramp(minerals, {-3: "3e3c3c", 0: "4c4845", 1.5: "56504a", 3.5: "6c665e"})
    return colour * ((0.35 + 0.7 * relief(height)) * hollows)[..., None]


def distortion(n: Noise) -> Field:
    red, green = n.vectors(3, 8)
    # Few waves fit in a tile, so the channels correlate by chance unless that is removed.
    green -= red * np.mean(red * green)
    return 0.5 + 0.5 * np.stack([red / abs(red).max(), green / abs(green).max(), 0 * red], axis=-1)


def swirl(n: Noise) -> Field:
    """A current winding to the right between three vortices."""
    down, right = 2 * np.pi * n.grid
    # The stream function is `down` plus this periodic part, which gathers it into a meander.
    meander = 0.85 * np.sin(right)
    stream = meander - 0.8 * np.sin(down + meander) + 0.02 * n.fractal(2, 4)
    for y, x, tightness, spin in ((0.72, 0.25, 2.2, 1.4), (0.28, 0.76, 2.2, -1.4), (0.15, 0.33, 3, -1.15)):
        closeness = np.cos(down - 2 * np.pi * y) + np.cos(right - 2 * np.pi * x) - 2
        stream += spin * np.exp(tightness * closeness)
    sinking, drifting = curl(stream)
    # The picture moves along -f, and v runs up.
    f = np.stack([-(drifting + 2 * np.pi), sinking])
    red, green = 0.5 + 0.5 * f / np.hypot(*f).max()
    return np.stack([red, green, 0 * red], axis=-1)


def equalise(field: Field) -> Field:
    """The same order of values, spread evenly over 0..1."""
    return field.argsort(axis=None).argsort().reshape(field.shape) / (field.size - 1)


def river(n: Noise) -> Field:
    """The river material's defaults: a ripple normal in red and green, foam in blue, heat in alpha."""
    swell = n.fractal(7, 24, 1.9)
    # Drawing the surface towards its crests sharpens them, as in a Gerstner wave.
    lean = gradient(blur(swell, 0.006))
    height = sample(swell, n.grid - 0.0035 * lean / lean.std() + 0.004 * n.vectors(3, 8))
    height -= 0.3 * np.hypot(n.fractal(7, 11), 0.3)
    down, right = gradient(height)
    normal = np.stack([-right, down])

    bent = n.grid + 0.007 * n.vectors(3, 10) + 0.0014 * n.vectors(16, 60)
    veins = np.hypot(n.fractal(3, 9), 0.17)
    foam = 0.4 * n.fractal(2, 14, 0.5) - 0.65 * veins / veins.std()
    for count, weight in ((90, 0.65), (500, 0.75), (2500, 0.6), (9000, 0.4)):
        holes = np.tanh(n.cells(bent, count, 0.1 / count**0.5)[0] * 3 * count**0.5)
        foam -= weight * holes / holes.std()

    torn = n.grid + 0.01 * n.vectors(2, 7) + 0.002 * n.vectors(12, 120)
    welling = n.fractal(3, 7)
    seams = np.exp(-n.cells(torn, 70, 0.004)[0] / (0.008 * np.exp(0.55 * welling)))
    cracks = np.exp(-n.cells(torn, 520, 0.0015)[0] / 0.004) * smoothstep(-1.2, 1.5, welling)
    heat = screen(screen(0.8 * seams, 0.5 * cracks), 0.6 * smoothstep(0.6, 2.2, welling))
    heat = (0.88 * heat + 0.12 * blur(heat, 0.015)) * (0.93 + 0.06 * n.fractal(15, 150, 0.4))
    return np.stack([*(0.5 + 0.14 * normal / normal.std()), equalise(foam), heat], axis=-1)


def river_caustics(n: Noise) -> Field:
    """The light under a rippled surface, as an eighth of its ratio to the mean. Alpha is unused."""
    rays = Noise(8 * n.size, int(n.rng.integers(2**32)))
    swell = rays.fractal(5, 8)
    # Blue bends more than red.
    channels = [blur(focus(swell, depth, n.size), 0.0022) for depth in (1.12, 1.2, 1.28)]
    return np.stack([*(channel / 8 for channel in channels), np.ones((n.size, n.size))], axis=-1)


def labels(n: Noise) -> Field:
    """The lesson's captions, one under each fifth of the width."""
    captions = {
        "The flow map": "Red and green say\nwhich way to move.",
        "Endless stretch": "Dragged along the map,\nthe picture smears.",
        "One layer": "Starting over ends the\nsmear, but it jumps.",
        "Two layers": "A cross-fade hides the\njump, but it pulses.",
        "Steady": "The same cross-fade,\nwith its contrast kept.",
    }
    picture = Image.new("RGB", (n.size, n.size // 10))
    pen = ImageDraw.Draw(picture)
    title_font, text_font = (ImageFont.load_default(n.size // share) for share in (46, 70))
    for panel, (title, text) in enumerate(captions.items()):
        middle = (panel + 0.5) * n.size / 5
        pen.text((middle, 0.012 * n.size), title, "white", title_font, "ma")
        pen.text((middle, 0.047 * n.size), text, "#b0b0b0", text_font, "ma", 10, "center")
    return np.asarray(picture) / 255

// The prefiltered environment map: octahedral, with each mip level blurred twice as widely as the one before.
// The last level holds irradiance divided by pi.
#define ENVIRONMENT_SIDE 1024u
#define ENVIRONMENT_LEVEL_COUNT 8u

// The level whose blur matches the reflection lobe of GGX alpha `alpha`.
float select_environment_level(float alpha) {
    // Level n is blurred by about 0.003 * 2^n radians. The core of the lobe is about as wide as alpha.
    return clamp(log2(alpha / 0.003) - 1.5 + 2.0 * alpha, 0.0, float(ENVIRONMENT_LEVEL_COUNT - 1u));
}

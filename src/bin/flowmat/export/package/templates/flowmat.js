// The materials of this package, for three.js. README.md shows their use.
import * as THREE from 'three';
import { EXRLoader } from 'three/addons/loaders/EXRLoader.js';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';
import manifest from './flowmat.json' with { type: 'json' };
import * as shaders from './shaders.js';

export { manifest };

/** FLOWMAT_CYCLE_COUNT and FLOWMAT_SCROLL_PERIOD of the shader. */
const CYCLE_COUNT = 240;
const SCROLL_PERIOD = 2;

const WRAPPING = { repeat: THREE.RepeatWrapping, clamp: THREE.ClampToEdgeWrapping, mirror: THREE.MirroredRepeatWrapping };
const MIPMAP_FILTERS = {
  linear: THREE.LinearMipmapLinearFilter,
  bilinear: THREE.LinearMipmapNearestFilter,
  point: THREE.NearestMipmapNearestFilter,
};
/** The source and destination factors of the colour. */
const BLEND_FACTORS = {
  alpha: [THREE.SrcAlphaFactor, THREE.OneMinusSrcAlphaFactor],
  additive: [THREE.SrcAlphaFactor, THREE.OneFactor],
  multiply: [THREE.DstColorFactor, THREE.ZeroFactor],
};

const VARYINGS = /* glsl */ `
varying vec4 flowmat_mesh_uvs;
varying vec4 flowmat_mesh_color;
varying vec3 flowmat_world_position;
varying vec3 flowmat_world_normal;
`;

const VERTEX_CODE = /* glsl */ `
flowmat_mesh_uvs = uv.xyxy;
#ifdef FLOWMAT_HAS_SECOND_UVS
flowmat_mesh_uvs.zw = uv1;
#endif
flowmat_mesh_color = vec4(1.0);
#ifdef USE_COLOR_ALPHA
flowmat_mesh_color = color;
#elif defined(USE_COLOR)
flowmat_mesh_color.rgb = color;
#endif
flowmat_world_position = (modelMatrix * vec4(transformed, 1.0)).xyz;
flowmat_world_normal = (vec4(normalMatrix * normal, 0.0) * viewMatrix).xyz;
`;

const FRAGMENT_CODE = /* glsl */ `
FlowmatInputs flowmat_inputs = flowmat_default_inputs();
flowmat_inputs.uv = flowmat_mesh_uvs.xy;
flowmat_inputs.second_uv = flowmat_mesh_uvs.zw;
flowmat_inputs.vertex_color = flowmat_mesh_color;
flowmat_inputs.position = flowmat_world_position;
flowmat_inputs.normal = flowmat_world_normal;
#ifdef FLOWMAT_HAS_GLTF_UVS
flowmat_inputs = flowmat_flip_uvs(flowmat_inputs);
#endif
FlowmatTime flowmat_time = FlowmatTime(FlowmatPhases(flowmat_phases.xy, flowmat_phases.z, 0.0), flowmat_scroll);
FlowmatOutputs flowmat_outputs = flowmat_evaluate(flowmat_inputs, flowmat_time);
if (flowmat_outputs.visibility == 0.0) discard;
diffuseColor *= flowmat_outputs.color;
diffuseColor.a = saturate(diffuseColor.a);
`;

const LIT_CODE = /* glsl */ `
normal = normalize((viewMatrix * vec4(flowmat_outputs.normal, 0.0)).xyz);
#ifndef FLOWMAT_IS_TRANSLUCENT
normal *= faceDirection;
#endif
roughnessFactor *= flowmat_outputs.roughness;
totalEmissiveRadiance += flowmat_outputs.emission;
`;

/** Water reflects and emits whatever its opacity, so alpha scales only the light from within it. */
const PREMULTIPLY_CODE = /* glsl */ `
gl_FragColor = vec4(outgoingLight - totalDiffuse * (1.0 - diffuseColor.a), diffuseColor.a);
`;

const resolveUrl = (file) => new URL(file, import.meta.url).href;
const wrapValue = (value, period) => value - period * Math.floor(value / period);

/** Loads a texture with the settings of its entry in the manifest. */
export async function loadTexture({ file, srgb, mips, wrap, filter }) {
  const loader = file.endsWith('.exr') ? new EXRLoader() : new THREE.TextureLoader();
  const texture = await loader.loadAsync(resolveUrl(file));
  texture.colorSpace = srgb ? THREE.SRGBColorSpace : THREE.NoColorSpace;
  [texture.wrapS, texture.wrapT] = wrap.map((name) => WRAPPING[name]);
  texture.generateMipmaps = mips;
  texture.magFilter = filter === 'point' ? THREE.NearestFilter : THREE.LinearFilter;
  texture.minFilter = mips ? MIPMAP_FILTERS[filter] : texture.magFilter;
  texture.anisotropy = filter === 'linear' ? manifest.anisotropy : 1;
  return texture;
}

export async function loadGeometry(file) {
  const gltf = await new GLTFLoader().loadAsync(resolveUrl(file));
  return gltf.scene.children[0].geometry;
}

/**
 * Returns a material with a method `setTime(seconds)`.
 * `hasGltfUvs` is true where v runs down, as in a loaded glTF, and false for three.js's own geometries.
 */
export async function loadMaterial(identifier, { hasGltfUvs = true } = {}) {
  const entry = manifest.materials.find((candidate) => candidate.identifier === identifier);
  if (!entry) throw new RangeError(`flowmat: this package has no material ${JSON.stringify(identifier)}`);
  const uniforms = { flowmat_phases: { value: new THREE.Vector3() }, flowmat_scroll: { value: new THREE.Vector2() } };
  await Promise.all(
    entry.textures.map(async (texture) => {
      uniforms[`flowmat_${texture.input}_texture`] = { value: await loadTexture(texture) };
    }),
  );

  const material = entry.is_lit ? new THREE.MeshStandardMaterial() : new THREE.MeshBasicMaterial();
  material.name = entry.name;
  material.side = entry.double_sided ? THREE.DoubleSide : THREE.FrontSide;
  material.forceSinglePass = true;
  material.vertexColors = entry.parameters.vertex_color !== 'none';
  const isPremultiplied = entry.kind === 'river' && entry.blend === 'alpha';
  if (entry.blend !== 'opaque') {
    material.transparent = true;
    material.depthWrite = false;
    material.blending = THREE.CustomBlending;
    [material.blendSrc, material.blendDst] = BLEND_FACTORS[entry.blend];
    if (isPremultiplied) material.blendSrc = THREE.OneFactor;
    material.blendSrcAlpha = entry.blend === 'alpha' ? THREE.OneFactor : THREE.ZeroFactor;
    material.blendDstAlpha = entry.blend === 'alpha' ? THREE.OneMinusSrcAlphaFactor : THREE.OneFactor;
  }
  material.defines = { ...material.defines };
  if (entry.parameters.translucency > 0) material.defines.FLOWMAT_IS_TRANSLUCENT = '';
  if (hasGltfUvs) material.defines.FLOWMAT_HAS_GLTF_UVS = '';
  if (Object.values(entry.parameters).includes('second')) {
    Object.assign(material.defines, { FLOWMAT_HAS_SECOND_UVS: '', USE_UV1: '' });
  }

  const declarations = 'uniform vec3 flowmat_phases;\nuniform vec2 flowmat_scroll;\n';
  const functions = shaders.library + shaders.materials.get(identifier);
  material.customProgramCacheKey = () => resolveUrl(identifier);
  material.onBeforeCompile = (shader) => {
    Object.assign(shader.uniforms, uniforms);
    shader.vertexShader =
      VARYINGS + shader.vertexShader.replace('#include <project_vertex>', (include) => include + VERTEX_CODE);
    shader.fragmentShader = shader.fragmentShader
      .replace('void main() {', (main) => VARYINGS + declarations + functions + main)
      .replace('#include <color_fragment>', () => FRAGMENT_CODE)
      .replace('#include <normal_fragment_maps>', () => LIT_CODE)
      .replace('#include <opaque_fragment>', (include) => (isPremultiplied ? PREMULTIPLY_CODE : include));
  };

  // Time is wrapped here, in double precision.
  material.setTime = (seconds) => {
    const clocks = entry.clock_rates.map((rate, index) => rate * seconds + entry.start_phases[index]);
    const cycle = wrapValue(Math.floor(clocks[0]), CYCLE_COUNT);
    uniforms.flowmat_phases.value.set(wrapValue(clocks[0], 1), wrapValue(clocks[1], 1), cycle);
    uniforms.flowmat_scroll.value.fromArray(entry.scroll_rate.map((rate) => wrapValue(rate * seconds, SCROLL_PERIOD)));
  };
  material.setTime(0);
  return material;
}

/** Returns a group of every packaged mesh in its material, with a method `setTime(seconds)`. */
export async function loadSurfaces() {
  const meshes = await Promise.all(
    manifest.materials.map(async (entry) => {
      const [geometry, material] = await Promise.all([loadGeometry(entry.mesh), loadMaterial(entry.identifier)]);
      const mesh = new THREE.Mesh(geometry, material);
      mesh.name = entry.name;
      mesh.renderOrder = entry.queue;
      mesh.receiveShadow = entry.is_lit;
      return mesh;
    }),
  );
  const group = new THREE.Group().add(...meshes);
  group.setTime = (seconds) => {
    for (const mesh of meshes) mesh.material.setTime(seconds);
  };
  return group;
}

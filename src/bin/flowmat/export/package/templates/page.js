// Shows the packaged scene. `?time=2.5` in the address shows one still frame.
import * as THREE from 'three';
import { OrbitControls } from 'three/addons/controls/OrbitControls.js';
import { loadGeometry, loadSurfaces, loadTexture, manifest } from './flowmat.js';

const TONE_MAPPINGS = { none: THREE.LinearToneMapping, neutral: THREE.NeutralToneMapping, filmic: THREE.ACESFilmicToneMapping };
/** Cancels the gain that three.js applies before its ACES curve. */
const ACES_EXPOSURE = 0.6;
const SKY_SIZE = [128, 64];

const isLinear = manifest.color_space === 'linear';
const light = manifest.environment;
THREE.ColorManagement.enabled = isLinear;

function createColor([red, green, blue]) {
  return new THREE.Color().setRGB(red, green, blue, THREE.SRGBColorSpace);
}

/** An equirectangular gradient from the horizon's colour to the zenith's. */
function createSky() {
  const [width, height] = SKY_SIZE;
  const texels = new Uint16Array(4 * width * height);
  for (let row = 0; row < height; row++) {
    const elevation = Math.max(-Math.cos((Math.PI * (row + 0.5)) / height), 0);
    const color = createColor(light.horizon_color).lerp(createColor(light.sky_color), Math.sqrt(elevation));
    const texel = [...color.multiplyScalar(light.sky_intensity), 1].map(THREE.DataUtils.toHalfFloat);
    for (let column = 0; column < width; column++) texels.set(texel, 4 * (row * width + column));
  }
  const sky = new THREE.DataTexture(texels, width, height, THREE.RGBAFormat, THREE.HalfFloatType);
  sky.mapping = THREE.EquirectangularReflectionMapping;
  sky.magFilter = sky.minFilter = THREE.LinearFilter;
  sky.needsUpdate = true;
  return sky;
}

async function loadScenery(entry) {
  const geometry = await loadGeometry(entry.mesh);
  const material = new THREE.MeshStandardMaterial({ vertexColors: true, alphaTest: entry.alpha_cutoff });
  material.side = entry.double_sided ? THREE.DoubleSide : THREE.FrontSide;
  if (entry.texture) material.map = Object.assign(await loadTexture(entry.texture), { flipY: false });
  return Object.assign(new THREE.Mesh(geometry, material), { name: entry.name, castShadow: true, receiveShadow: true });
}

function createSun(bounds) {
  const sun = new THREE.DirectionalLight(createColor(light.sun_color), light.sun_intensity);
  const { center, radius } = bounds;
  sun.position.fromArray(light.sun_direction).setLength(2 * radius).add(center);
  sun.target.position.copy(center);
  sun.castShadow = manifest.scenery.length > 0;
  sun.shadow.mapSize.setScalar(4096);
  sun.shadow.normalBias = radius / 1000;
  Object.assign(sun.shadow.camera, { left: -radius, right: radius, bottom: -radius, top: radius, near: radius, far: 3 * radius });
  return sun;
}

function createCamera(bounds) {
  const { world_from_camera, is_orthographic, half_height, distance } = manifest.camera;
  const camera = is_orthographic ? new THREE.OrthographicCamera() : new THREE.PerspectiveCamera();
  camera.applyMatrix4(new THREE.Matrix4().fromArray(world_from_camera));
  camera.near = is_orthographic ? 0 : distance / 200;
  camera.far = 20 * (camera.position.distanceTo(bounds.center) + bounds.radius);
  if (!is_orthographic) camera.fov = THREE.MathUtils.radToDeg(2 * Math.atan(half_height));
  return camera;
}

function resizeView() {
  const { half_height, is_stretched } = manifest.camera;
  camera.aspect = innerWidth / innerHeight;
  const halfWidth = is_stretched ? half_height : half_height * camera.aspect;
  Object.assign(camera, { left: -halfWidth, right: halfWidth, bottom: -half_height, top: half_height });
  camera.updateProjectionMatrix();
  renderer.setPixelRatio(devicePixelRatio);
  renderer.setSize(innerWidth, innerHeight, false);
}

function renderFrame(seconds) {
  surfaces.setTime(seconds);
  renderer.render(scene, camera);
}

const scene = new THREE.Scene();
const [surfaces, ...scenery] = await Promise.all([loadSurfaces(), ...manifest.scenery.map(loadScenery)]);
scene.add(surfaces, ...scenery);
const bounds = new THREE.Box3().setFromObject(scene).getBoundingSphere(new THREE.Sphere());
const sun = createSun(bounds);
scene.add(sun, sun.target, new THREE.AmbientLight(createColor(light.ambient_color), Math.PI));
scene.environment = createSky();
scene.background = manifest.has_sky ? scene.environment : createColor(manifest.background);
if (light.fog_density > 0) scene.fog = new THREE.FogExp2(createColor(light.fog_color), light.fog_density);
const camera = createCamera(bounds);

// With a float buffer, blending is in linear light, as in flowmat.
const renderer = new THREE.WebGLRenderer({ antialias: true, outputBufferType: THREE.HalfFloatType });
renderer.outputColorSpace = isLinear ? THREE.SRGBColorSpace : THREE.LinearSRGBColorSpace;
renderer.toneMapping = TONE_MAPPINGS[manifest.tone_mapping];
renderer.toneMappingExposure = 2 ** manifest.exposure * (manifest.tone_mapping === 'filmic' ? ACES_EXPOSURE : 1);
renderer.shadowMap.enabled = true;
document.title = manifest.name;
document.body.append(renderer.domElement);
resizeView();

const stillTime = new URLSearchParams(location.search).get('time');
if (stillTime === null) {
  const target = camera.getWorldDirection(new THREE.Vector3()).multiplyScalar(manifest.camera.distance).add(camera.position);
  const orientation = camera.quaternion.clone();
  const controls = new OrbitControls(camera, renderer.domElement);
  controls.target.copy(target);
  camera.quaternion.copy(orientation);
  addEventListener('resize', resizeView);
  renderer.setAnimationLoop((milliseconds) => renderFrame(milliseconds / 1000));
} else {
  renderFrame(Number(stillTime));
  document.body.dataset.time = stillTime;
}

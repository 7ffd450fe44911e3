// Usage: node validate_gltf.mjs TOOL_DIRECTORY FILE...
// Fails if the Khronos validator reports an error or a warning.
import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';

const [toolDirectory, ...files] = process.argv.slice(2);
const { validateBytes } = createRequire(`${toolDirectory}/`)('gltf-validator');
for (const file of files) {
  const { issues } = await validateBytes(new Uint8Array(await readFile(file)));
  if (issues.numErrors + issues.numWarnings > 0) throw new Error(`${file}: ${JSON.stringify(issues.messages)}`);
}

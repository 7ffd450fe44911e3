// Usage: node render_page.mjs TOOL_DIRECTORY PACKAGE_DIRECTORY WIDTH HEIGHT TIME...
// Serves a three.js package on the loopback interface, saves a screenshot at each time as frame-INDEX.png in the
// current directory, and prints the page's title. Fails on any error in the page.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { createRequire } from 'node:module';
import { extname, join } from 'node:path';

const CONTENT_TYPES = { '.html': 'text/html', '.js': 'text/javascript', '.json': 'application/json' };

const [toolDirectory, packageDirectory, width, height, ...times] = process.argv.slice(2);
const { chromium } = createRequire(`${toolDirectory}/`)('playwright-core');

const server = createServer(async (request, response) => {
  const { pathname } = new URL(request.url, 'http://localhost');
  const root = pathname.startsWith('/node_modules/') ? toolDirectory : packageDirectory;
  const contents = await readFile(join(root, pathname)).catch(() => null);
  response.writeHead(contents ? 200 : 404, { 'content-type': CONTENT_TYPES[extname(pathname)] ?? 'application/octet-stream' });
  response.end(contents);
});
await once(server.listen(0, '127.0.0.1'), 'listening');

const browser = await chromium.launch({
  executablePath: execFileSync('which', ['chromium'], { encoding: 'utf8' }).trim(),
  args: ['--use-angle=swiftshader', '--enable-unsafe-swiftshader', '--disable-quic'],
});
try {
  const page = await browser.newPage({ viewport: { width: Number(width), height: Number(height) } });
  page.setDefaultTimeout(300_000);
  const { promise: failure, reject } = Promise.withResolvers();
  page.on('pageerror', reject);
  page.on('dialog', () => reject(new Error('the page opened a dialog')));
  page.on('console', (message) => {
    if (message.type() === 'error' || message.text().startsWith('THREE.')) reject(new Error(message.text()));
  });
  const renderFrames = async () => {
    for (const [index, time] of times.entries()) {
      await page.goto(`http://127.0.0.1:${server.address().port}/index.html?time=${time}`);
      await page.waitForSelector('body[data-time]');
      await page.screenshot({ path: `frame-${index}.png` });
    }
  };
  await Promise.race([renderFrames(), failure]);
  console.log(await page.title());
} finally {
  await browser.close();
  server.close();
}

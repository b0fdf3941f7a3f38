import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import test, { after } from 'node:test';
import { chromium } from 'playwright-core';

import { eventually, fill, startServer } from './server.js';

const browser = await chromium.launch({
  executablePath: execFileSync('sh', ['-c', 'command -v chromium']).toString().trim(),
  args: ['--disable-gpu', '--disable-quic', '--disable-background-networking', '--disable-component-update'],
});
after(() => browser.close());

// Opens the page, and notes all that should never happen on it.
async function visit(t, server, options = {}) {
  const address = `http://127.0.0.1:${server.httpPort}/`;
  const page = await browser.newPage(options);
  t.after(() => page.close());
  page.setDefaultTimeout(60_000);
  const faults = [];
  page.on('pageerror', (error) => faults.push(error));
  page.on('dialog', (dialog) => faults.push(dialog.message()));
  page.on('console', (message) => message.type() === 'error' && faults.push(message.text()));
  page.on('request', (request) => request.url().startsWith(address) || faults.push(request.url()));
  await page.goto(address);
  const sees = (id, hasText) => page.locator(`#${id}`, { hasText }).waitFor();
  return { page, faults, sees };
}

test('the page shows a coming storm, and key names as text', async (t) => {
  const password = 'open sesame';
  const server = await startServer(t, [], { password });
  const { page, faults, sees } = await visit(t, server, { httpCredentials: { username: 'default', password } });
  await sees('subline', 'The store is empty');

  await fill(server, 'calm', 500, 'EX', 40_000);
  await sees('headline', 'No storm in the next day');
  await fill(server, 'storm', 5000, 'EXAT', Math.floor(Date.now() / 1000) + 1800);
  await sees('headline', /Storm ahead: 5,000 keys in one second, in (30|2\d) min/);
  await sees('hour-total', /^5,000$/);
  await sees('day-total', /^5,500$/);
  await sees('minute-total', /^0$/);
  const drawn = () => Chart.getChart('hour-chart').data.datasets[1].data.map(({ y }) => y).filter((y) => y > 0);
  assert.deepEqual(await page.evaluate(drawn), [5000]);
  assert.equal(await page.locator('#partitions tr').count(), 3);

  const markup = '<script>alert(1)</script><img src=x onerror=alert(2)>';
  await server.run('FEED.CREATE', `feed${markup}`);
  const names = [
    [markup, markup],
    [Buffer.from([0x62, 0, 0xff, 0xc3, 0x0a, 0x5c]), 'b\\x00\\xff\\xc3\\x0a\\\\'],
    ['größe\u202e', 'größe\\xe2\\x80\\xae'],
    ['k'.repeat(5000), 'k… (5,000 bytes)'],
  ];
  // Again and again, since the tail ends if a busy machine holds the page up.
  const appears = (shown, ...command) => eventually(async () => {
    await server.run(...command);
    await page.waitForTimeout(300);
    return (await page.locator('#events').textContent()).includes(shown);
  });
  for (const [name, shown] of names) await appears(shown, 'SET', name, 'v', 'PX', 1);
  await sees('feeds', `feed${markup}`);
  assert.equal(await page.locator('main script, main img').count(), 0);

  await page.setViewportSize({ width: 360, height: 700 });
  await eventually(() => page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));

  await page.fill('#match', 'wanted');
  await page.selectOption('#kinds', 'all');
  await page.waitForResponse(/match=\*wanted\*&events=all/);
  await appears('a-wanted-key', 'MSET', 'other', 'v', 'a-wanted-key', 'v');
  assert.doesNotMatch(await page.locator('#events').textContent(), /other/);
  assert.ok(!(await page.content()).includes(password));
  assert.deepEqual(faults, []);
  await server.stop();
});

test('the page says when the server is lost, and carries on when it is back', async (t) => {
  const server = await startServer(t);
  const { sees } = await visit(t, server);
  await sees('status', 'Healthy');
  await server.stop();
  await sees('notice', 'The server does not answer');
  const next = await startServer(t, [], { httpPort: server.httpPort });
  await sees('status', 'Healthy');
  await next.stop();
});
